"""Layer parameters, and how a layer is handed over to the engine, which can only open files."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis import core

from .exports import export_features, export_pixels
from .parameters import File, Parameter, Request, Switch, is_empty
from .titles import title_and_origin

SOURCE = core.QgsProcessing.SourceType
WKT = core.QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED


class _RasterDefinition(core.QgsProcessingParameterRasterLayer):
    """Takes a file unopened. QGIS would decode a cube for its statistics, and save those."""

    def clone(self) -> Any:
        copy = _RasterDefinition(self.name(), self.description())
        copy.fromVariantMap(self.toVariantMap())
        return copy

    def checkValueIsAcceptable(self, value: Any, context: Any = None) -> bool:
        is_file = isinstance(value, str) and bool(value) and _is_file(value)
        return is_file or bool(super().checkValueIsAcceptable(value, context))


class Raster(Parameter):
    def create(self) -> Any:
        return _RasterDefinition(self.name, self.label)

    def accepts(self, definition: Any, value: Any, context: Any) -> bool:
        # The engine opens more than QGIS (an ENVI header), and says better why it cannot.
        is_source = isinstance(value, (str, core.QgsProcessingFeatureSourceDefinition))
        return is_source or super().accepts(definition, value, context)

    def value(self, request: Request) -> Any:
        return self.hand_over(request.values[self.name], request)

    def hand_over(self, value: Any, request: Request, use_selection: bool = False) -> str:
        layer = _layer_of(value, request)
        selected = use_selection and _has_selection(layer)
        if getattr(value, "selectedFeaturesOnly", False):
            if not _has_selection(layer):
                raise _nothing_selected([self.name])
            selected = True
        source = str(value) if layer is None else self._file_of(layer, selected, request)
        shown = source if layer is None else layer.source()
        request.titles[source], origin = title_and_origin(shown, layer, self.label)
        if self.name == "INPUT":
            request.origin = origin
        return source

    def _file_of(self, layer: Any, selected: bool, request: Request) -> str:
        if isinstance(layer, core.QgsVectorLayer):
            if not selected and (file := _unplaced_file(layer)):
                return file
            request.originals[self.name.lower()] = layer.publicSource()
            path = core.QgsProcessingUtils.generateTempFilename("features.gpkg")
            request.exports.append(export_features(layer, selected, path, request.context))
            return str(path)
        if not isinstance(layer, core.QgsRasterLayer):
            raise core.QgsProcessingException(f"{self.name} must be a raster or vector layer.")
        if layer.providerType() != "gdal":
            request.originals[self.name.lower()] = layer.publicSource()
            path = core.QgsProcessingUtils.generateTempFilename("raster.tif")
            request.exports.append(export_pixels(layer, path, request.context))
            return str(path)
        if nodata := _layer_nodata(layer):
            request.nodata[layer.source()] = nodata
        if layer.crs().isValid() and layer.crs() != layer.dataProvider().crs():
            request.crs[layer.source()] = layer.crs().toWkt(WKT)
        return str(layer.source())


class Rasters(Raster):
    def create(self) -> Any:
        return core.QgsProcessingParameterMultipleLayers(self.name, self.label, SOURCE.TypeRaster)

    def accepts(self, definition: Any, value: Any, context: Any) -> bool:
        return True

    def value(self, request: Request) -> Any:
        given = request.values[self.name]
        return [
            self.hand_over(one, request) for one in (given if isinstance(given, list) else [given])
        ]


class Mask(Raster):
    layer_types = [SOURCE.TypeRaster, SOURCE.TypeVectorPolygon]

    def create(self) -> Any:
        return core.QgsProcessingParameterMapLayer(self.name, self.label, types=self.layer_types)

    def value(self, request: Request) -> Any:
        use_selection = request.read("Boolean", "SELECTED_ONLY")
        return self.hand_over(request.values[self.name], request, use_selection)


class Polygons(Raster):
    def create(self) -> Any:
        return core.QgsProcessingParameterFeatureSource(
            self.name, self.label, [SOURCE.TypeVectorPolygon]
        )


class Plots(Mask):
    layer_types = [*Mask.layer_types, SOURCE.TypeVectorPoint]


class Labels(Plots):
    def value(self, request: Request) -> Any:
        given = request.values[self.name]
        layer = _layer_of(given, request) or _styled_file(str(given))
        request.arguments["symbology"] = _symbology(layer, request.read("String", "FIELD"))
        return super().value(request)


@dataclass(frozen=True)
class Training(File):
    """A model, a library or a layer. Only a file parameter can offer all, but it takes layers."""

    filter: str = "All files (*)"

    def value(self, request: Request) -> Any:
        return Raster(self.name, self.label, self.help).value(request)


class SelectedOnly(Switch):
    def add_to(self, request: Request) -> None:
        """`Labels` and `Mask` act on it, each if it has a selection."""
        if not request.read("Boolean", self.name):
            return
        names = [name for name in ("LABELS", "MASK") if not is_empty(request.values.get(name))]
        if not any(_has_selection(_layer_of(request.values[name], request)) for name in names):
            raise _nothing_selected(names or ["MASK"])


def _has_selection(layer: Any) -> bool:
    return isinstance(layer, core.QgsVectorLayer) and layer.selectedFeatureCount() > 0


def _nothing_selected(names: list[str]) -> Exception:
    return core.QgsProcessingException(
        f"No feature of {' or '.join(names)} is selected: select some, or untick the switch."
    )


def _layer_of(value: Any, request: Request) -> Any:
    """None for a plain file that is not in the project: QGIS takes long to open a cube."""
    if isinstance(value, core.QgsMapLayer):
        return value
    if isinstance(value, core.QgsProcessingFeatureSourceDefinition):
        value = value.source
    if isinstance(value, core.QgsProperty):
        value = value.valueAsString(request.context.expressionContext())[0]
    is_file = _is_file(str(value))
    return core.QgsProcessingUtils.mapLayerFromString(str(value), request.context, not is_file)


def _is_file(name: str) -> bool:
    try:
        return Path(name).exists()
    except OSError:  # a database's address can be too long for a path
        return False


def _styled_file(name: str) -> Any:
    """The layer of a file that may bring a style of its own."""
    path = Path(name)
    if not _is_file(name) or not (
        path.suffix.lower() == ".gpkg" or path.with_suffix(".qml").exists()
    ):
        return None
    layer = core.QgsVectorLayer(name, "", "ogr")
    return layer if layer.isValid() else core.QgsRasterLayer(name, "", "gdal")


def _symbology(layer: Any, field: str) -> dict[str, list[str]]:
    """Each class's name and colour, where the layer is styled by class."""
    renderer = layer.renderer() if layer else None
    if isinstance(renderer, core.QgsPalettedRasterRenderer):
        return {
            f"{entry.value:.0f}": [entry.label, entry.color.name()] for entry in renderer.classes()
        }
    if not isinstance(renderer, core.QgsCategorizedSymbolRenderer):
        return {}
    if renderer.classAttribute().strip('"').lower() != field.lower():
        return {}
    return {
        str(category.value()): [category.label(), category.symbol().color().name()]
        for category in renderer.categories()
        if category.symbol()
    }


def _layer_nodata(layer: Any) -> dict[str, Any] | None:
    provider, bands = layer.dataProvider(), range(1, layer.bandCount() + 1)
    ranges = {
        (
            -math.inf if math.isnan(span.min()) else span.min(),
            math.inf if math.isnan(span.max()) else span.max(),
        )
        for band in bands
        for span in provider.userNoDataValues(band)
    }
    declared = provider.useSourceNoDataValue(1) or not provider.sourceHasNoDataValue(1)
    return {"ranges": sorted(ranges), "declared": declared} if ranges or not declared else None


def _unplaced_file(layer: Any) -> str | None:
    """The unchanged file of a layer for which QGIS has no geometry or no CRS. The engine may."""
    if layer.providerType() != "ogr" or (layer.isSpatial() and layer.crs().isValid()):
        return None
    has_own_fields = layer.fields().count() == layer.dataProvider().fields().count()
    if layer.isModified() or layer.subsetString() or not has_own_fields:
        return None
    parts = core.QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
    if parts.get("openOptions") or parts.get("layerId"):
        return None
    return f"{parts['path']}|layername={name}" if (name := parts["layerName"]) else parts["path"]
