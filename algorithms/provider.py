"""The Processing provider `hsi`."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..hsi_processing.core.version import VERSION
from . import PLUGIN_FOLDER
from .algorithm import Algorithm
from .catalogue import declarations
from .workflow import Workflow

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
            self.addAlgorithm(Workflow(path))

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[tuple[str, str]]:
        """What QGIS 4 asks instead."""
        return [("GTiff", "tif"), ("GTiff", "tiff")]

    def defaultRasterFileExtension(self) -> str:
        return "tif"

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return ["gpkg", "shp", "geojson", "fgb"]

    def defaultVectorFileExtension(self, hasGeometry: bool = True) -> str:
        return "gpkg"

    def supportsNonFileBasedOutput(self) -> bool:
        return False
