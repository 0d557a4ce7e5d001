"""Copies of layers that the engine cannot open as they are.

An export takes a snapshot, on the main thread, and returns the slow part for the background.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis import core
from qgis.PyQt.QtCore import Qt, QThread

Export = Callable[[Any], None]  # takes the feedback


def export_features(layer: Any, selected: bool, path: str, context: Any) -> Export:
    """As QGIS has them now: filtered, with unsaved edits, joined fields and the layer's CRS."""
    source = core.QgsVectorLayerFeatureSource(layer)
    request = core.QgsFeatureRequest()
    if selected:
        request.setFilterFids(layer.selectedFeatureIds())
    layout = layer.fields(), layer.wkbType(), layer.crs(), context.transformContext()
    name = layer.name()

    def export(feedback: Any) -> None:
        choices = core.QgsVectorFileWriter.SaveVectorOptions()
        choices.driverName = "GPKG"
        # Under another name, because a layer's own field called fid need not be unique.
        choices.layerOptions = ["FID=hsi_row", "SPATIAL_INDEX=NO"]
        writer = core.QgsVectorFileWriter.create(path, *layout, choices)
        no_error = core.QgsVectorFileWriter.WriterError.NoError
        for feature in source.getFeatures(request) if writer.hasError() == no_error else []:
            if feedback.isCanceled() or not writer.addFeature(feature):
                break
        message = writer.errorMessage() if writer.hasError() != no_error else None
        del writer  # which closes the file
        if message is not None:
            raise core.QgsProcessingException(f"The layer {name} could not be read: {message}")

    return export


def export_pixels(layer: Any, path: str, context: Any) -> Export:
    name = layer.name()
    if not layer.width():
        raise core.QgsProcessingException(
            f"{name} is a map service with no pixel grid: save it as a GeoTIFF."
        )
    provider = layer.dataProvider().clone()
    provider.moveToThread(None)  # so that the background thread may take it
    grid = layer.width(), layer.height(), layer.extent(), layer.crs(), context.transformContext()

    def export(feedback: Any) -> None:
        provider.moveToThread(QThread.currentThread())
        pipe = core.QgsRasterPipe()
        pipe.set(provider)
        watcher = core.QgsRasterBlockFeedback()
        feedback.canceled.connect(watcher.cancel, Qt.ConnectionType.DirectConnection)
        failed = core.QgsRasterFileWriter(path).writeRaster(pipe, *grid, watcher)
        if failed and not feedback.isCanceled():
            raise core.QgsProcessingException(f"The layer {name} could not be read: save it first.")

    return export


def copy_with_gdal(source: str, feedback: Any) -> str | None:
    """A GeoTIFF of a raster that only QGIS's own GDAL can open. None if that cannot either."""
    from osgeo import gdal

    path = core.QgsProcessingUtils.generateTempFilename("raster.tif")
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        original = gdal.Open(source)
        copy = original and gdal.Translate(
            path, original, callback=lambda *_: not feedback.isCanceled()
        )
    except RuntimeError:  # GDAL raises or returns None, as whoever used it last has chosen
        return None
    finally:
        gdal.PopErrorHandler()
    if not copy:
        return None
    copy.SetMetadata(original.GetMetadata("ENVI") or {}, "ENVI")
    copy.FlushCache()
    return str(path)
