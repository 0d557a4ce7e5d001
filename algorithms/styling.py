"""Results load styled: maps with a legend, cubes in natural colour, components stretched."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from osgeo import gdal
from qgis import core
from qgis.PyQt.QtGui import QColor

from ..hsi_processing.core.display import COMPONENT_NAMES, colour_bands
from ..hsi_processing.io.tags import Tags, read_legend

STRETCH = 0.02, 0.98
STRETCH_SAMPLE = 100_000
MAX_LAYERS = 12  # of one raster of quantities
_alive: list[Styler] = []  # QGIS owns these, but Python must not collect their Python halves


class Styler(core.QgsProcessingLayerPostProcessorInterface):
    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        if isinstance(layer, core.QgsRasterLayer) and layer.isValid():
            style(layer)
            _add_other_quantities(layer, context.project())
        elif isinstance(layer, core.QgsVectorLayer):
            layer.loadDefaultStyle()  # Processing loads layers without it


def style_when_loaded(details: Any, output: Any) -> None:
    # Vectors lie over the main raster, and that over the others. QGIS heeds this from 3.32.
    is_vector = isinstance(output, core.QgsProcessingParameterVectorDestination)
    details.layerSortKey = 2 if is_vector else int(output.name() == "OUTPUT")
    _alive.append(Styler())
    details.setPostProcessor(_alive[-1])


def style(layer: Any) -> None:
    dataset, provider = gdal.Open(layer.source()), layer.dataProvider()
    tags = {n: dataset.GetRasterBand(n).GetMetadata() for n in range(1, dataset.RasterCount + 1)}
    good = [number for number, band in tags.items() if band.get("bbl") != "0"]
    if legend := read_legend(tags[1]):
        entry = core.QgsPalettedRasterRenderer.Class
        classes = [
            entry(value, QColor(legend.colours[at]), legend.names[at])
            for at, value in enumerate(legend.ids)
        ]
        renderer = core.QgsPalettedRasterRenderer(provider, 1, classes)
    elif dataset.GetRasterBand(dataset.RasterCount).GetColorInterpretation() == gdal.GCI_AlphaBand:
        renderer = colour_renderer(provider, [1, 2, 3], [(0, 255)] * 3)  # it is stretched already
        renderer.setAlphaBand(dataset.RasterCount)
    elif len(good) == 1 or _has_quantities(dataset):
        is_share = dataset.GetRasterBand(1).GetDescription() == "Confidence"
        renderer = _ramp(provider, good[0], (0, 1) if is_share else _limits(provider, good[0]))
    else:
        wavelengths = [float(tags[n]["wavelength"]) for n in good if "wavelength" in tags[n]]
        is_cube = not dataset.GetRasterBand(good[0]).GetDescription().startswith(COMPONENT_NAMES)
        bands = [good[at] for at in colour_bands(len(good), wavelengths, is_cube)]
        renderer = colour_renderer(provider, bands, [_limits(provider, band) for band in bands])
    layer.setRenderer(renderer)
    layer.triggerRepaint()


def _has_quantities(dataset: Any) -> bool:
    return Tags.from_gdal(dataset.GetMetadata()).has_quantities


def _add_other_quantities(layer: Any, project: Any) -> None:
    """A layer shows one quantity, so each further band gets a layer of its own."""
    dataset = gdal.Open(layer.source())
    if not (project and dataset.RasterCount > 1 and _has_quantities(dataset)):
        return
    title = layer.name()
    for band in range(1, min(dataset.RasterCount, MAX_LAYERS) + 1):
        shown = layer if band == 1 else layer.clone()
        shown.setName(f"{title}: {dataset.GetRasterBand(band).GetDescription()}")
        if band > 1:
            provider = shown.dataProvider()
            shown.setRenderer(_ramp(provider, band, _limits(provider, band)))
            project.addMapLayer(shown)


def colour_renderer(provider: Any, bands: Sequence[int], limits: Sequence[Sequence[float]]) -> Any:
    """With the band, and its lowest and highest value, for each of red, green and blue."""
    renderer = core.QgsMultiBandColorRenderer(provider, *bands)
    red, green, blue = (_stretch(provider, band, *limits[at]) for at, band in enumerate(bands))
    renderer.setRedContrastEnhancement(red)
    renderer.setGreenContrastEnhancement(green)
    renderer.setBlueContrastEnhancement(blue)
    return renderer


def _limits(provider: Any, band: int) -> tuple[float, float]:
    low, high = provider.cumulativeCut(band, *STRETCH, core.QgsRectangle(), STRETCH_SAMPLE)
    return low, high


def _stretch(provider: Any, band: int, low: float, high: float) -> Any:
    stretch = core.QgsContrastEnhancement(provider.dataType(band))
    stretch.setMinimumValue(low)
    stretch.setMaximumValue(high)
    stretch.setContrastEnhancementAlgorithm(
        core.QgsContrastEnhancement.ContrastEnhancementAlgorithm.StretchToMinimumMaximum
    )
    return stretch


def _ramp(provider: Any, band: int, limits: tuple[float, float]) -> Any:
    renderer = core.QgsSingleBandPseudoColorRenderer(provider, band)
    renderer.setClassificationMin(limits[0])
    renderer.setClassificationMax(limits[1])
    renderer.createShader(core.QgsGradientColorRamp(QColor("#3b1c5c"), QColor("#fbf3b4")))
    return renderer
