"""Runs this checkout in a real QGIS, with a throw-away profile and no screen."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]


def profile_variables(folder: Path) -> dict[str, str]:
    """Links the checkout into `folder` as a plugin, and returns what makes QGIS look there."""
    plugins = folder / "plugins"
    plugins.mkdir(parents=True, exist_ok=True)
    if not (plugins / "hsi_toolbox").is_symlink():
        (plugins / "hsi_toolbox").symlink_to(ROOT)
    return {
        "QT_QPA_PLATFORM": "offscreen",
        "QGIS_PLUGINPATH": str(plugins),
        "QGIS_CUSTOM_CONFIG_PATH": str(folder / "profile"),
    }


class QgisProcess:
    def __init__(self, folder: Path) -> None:
        self.environment = os.environ | profile_variables(folder)
        self.call("plugins", "enable", "hsi_toolbox")

    def call(self, *words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["qgis_process", *words], env=self.environment, capture_output=True, text=True
        )

    @staticmethod
    def words(algorithm: object, **values: object) -> list[str]:
        pairs = [
            (name, one)
            for name, value in values.items()
            for one in (value if isinstance(value, list) else [value])
        ]
        return ["run", str(algorithm), "--", *(f"{name}={value}" for name, value in pairs)]

    def run(self, algorithm: object, **values: object) -> dict[str, Any]:
        finished = self.call("--json", *self.words(algorithm, **values))
        if finished.returncode:
            raise RuntimeError(f"{algorithm} failed: {finished.stderr}{finished.stdout}")
        return dict(json.loads(finished.stdout)["results"])


def start_qgis(folder: Path) -> Any:
    """QGIS inside this process, with Processing and the plugin loaded. Keep what it returns."""
    os.environ.update(profile_variables(folder))
    from qgis.core import QgsApplication

    application = QgsApplication([], True)
    application.initQgis()
    sys.path += [
        str(Path(QgsApplication.pkgDataPath()) / "python" / "plugins"),
        str(folder / "plugins"),
    ]
    from processing.core.Processing import Processing

    Processing.initialize()
    application.plugin = __import__("hsi_toolbox").classFactory(None)
    application.plugin.initProcessing()
    return application
