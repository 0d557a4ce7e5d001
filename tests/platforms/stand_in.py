"""Enough of QGIS for the plugin's set-up and its link to the engine, where no QGIS can be had."""

import sys
from unittest.mock import MagicMock


class Feedback:
    def __init__(self, cancels=lambda: False):
        self._cancels = cancels
        self._is_cancelled = False
        self.warnings = []
        self.pushWarning = self.warnings.append
        self.setProgressText = self.pushDebugInfo = print
        self.pushInfo = self.pushConsoleInfo = self.setProgress = lambda _: None
        self.progress = lambda: 0

    def isCanceled(self):
        self._is_cancelled = self._is_cancelled or self._cancels()
        return self._is_cancelled


def install(plugins, profile, application):
    qgis = MagicMock()
    qgis.core.QgsProcessingException = RuntimeError
    qgis.core.QgsApplication.qgisSettingsDirPath.return_value = str(profile)
    qgis.core.QgsApplication.applicationDirPath.return_value = str(application)
    qgis.core.QgsSettings().value = lambda name, default: default
    sys.modules.update({"qgis": qgis, "qgis.core": qgis.core, "qgis.PyQt.QtCore": qgis})
    sys.path.insert(0, str(plugins))


def set_up(feedback, **choices):
    from hsi_toolbox.algorithms.setup import set_up

    defaults = {"torch": "cpu", "dask": False, "wheels": None, "base_python": None}
    return set_up(defaults | choices, feedback)["python"]


def run_step(step, feedback, is_in_model=False, **arguments):
    """As an algorithm does, once it has its arguments."""
    from hsi_toolbox.algorithms import engine

    outputs = [MagicMock(**{"name.return_value": "OUTPUT"})]
    algorithm = MagicMock(**{"destinationParameterDefinitions.return_value": outputs})
    request = engine.Request(algorithm, {}, None, arguments, is_in_model=is_in_model)
    return engine.run_step(step, request, feedback)
