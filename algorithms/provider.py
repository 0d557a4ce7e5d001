"""The Processing provider `hsi`."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..hsi_processing.core.version import VERSION
from . import PLUGIN_FOLDER
from .algorithm import Algorithm
from .catalogue import declarations
from .parameters import FIELD_WIDGET

ICON = str(PLUGIN_FOLDER / "icon.svg")


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "hsi"

    def name(self) -> str:
        return "HSI Toolbox"

    def versionInfo(self) -> str:
        return VERSION

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def svgIconPath(self) -> str:
        return ICON

    def loadAlgorithms(self) -> None:
        for declaration in declarations():
            self.addAlgorithm(Algorithm(declaration))
        for path in sorted((Path(__file__).parent / "workflows").glob("*.model3")):
            workflow = QgsProcessingModelAlgorithm()
            if workflow.fromFile(str(path)):
                workflow.parameterDefinition("FIELD").setMetadata(FIELD_WIDGET)
                self.addAlgorithm(workflow)

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]

    def defaultRasterFileExtension(self) -> str:
        return "tif"

    def supportsNonFileBasedOutput(self) -> bool:
        return False
