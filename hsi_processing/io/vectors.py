"""Points and polygons, brought onto a raster's grid."""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import rasterio.features
from affine import Affine
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.block import Box
from ..core.errors import HsiError
from ..core.runtime import log
from .dataset import can_open, raster_name
from .grid import Grid

VECTOR_SUFFIXES = (".gpkg", ".shp", ".geojson", ".json", ".csv", ".fgb", ".kml", ".gml", ".sqlite")
CSV_OPTIONS = {
    "X_POSSIBLE_NAMES": "x,lon,long,longitude,east,easting",
    "Y_POSSIBLE_NAMES": "y,lat,latitude,north,northing",
    "encoding": "utf-8",
}


def is_vector(source: Any) -> bool:
    if not isinstance(source, str | os.PathLike):
        return hasattr(source, "geometry")
    path = Path(os.fspath(source).split("|")[0])
    return path.suffix.lower() in VECTOR_SUFFIXES and not can_open(raster_name(path))


def read_features(source: Any, grid: Grid) -> Any:
    """A GeoDataFrame with valid geometries in the grid's pixel coordinates: x is the column."""
    import shapely

    frame = source if hasattr(source, "geometry") else _read_file(os.fspath(source))
    if frame.crs and grid.crs:
        frame = frame.to_crs(grid.crs)
    elif grid.crs:
        log.warning("The layer has no CRS: its coordinates are taken to be in the raster's.")
    shapes = np.asarray(frame.geometry.values)
    # QGIS draws a raster without georeferencing below the x axis, and features drawn on it too.
    flipped = not grid.is_placed and frame.total_bounds[[1, 3]].mean() < 0

    def to_pixels(xy: NDArray[np.float64]) -> NDArray[np.float64]:
        rows, columns = grid.to_pixels(xy[:, 0], -xy[:, 1] if flipped else xy[:, 1])
        return np.nan_to_num(np.column_stack([columns, rows]), nan=-1e9, posinf=-1e9, neginf=-1e9)

    if len(shapely.get_coordinates(shapes)):
        shapes = shapely.transform(shapes, to_pixels)
    # Parts are repaired one by one: where two overlap, both still count.
    parts, owners = shapely.get_parts(shapes, return_index=True)
    present = ~shapely.is_empty(parts)
    if lacking := len(frame) - len(np.unique(owners[present])):
        log.warning("Dropped %d features with no geometry, or no readable coordinates.", lacking)
    table = frame.drop(columns=frame.geometry.name).iloc[owners[present]]
    return table.assign(_shape=shapely.make_valid(parts[present]), _feature=owners[present])


def _read_file(source: str) -> Any:
    import geopandas
    import pyogrio

    name, *rest = source.split("|")
    layer = dict(part.split("=", 1) for part in rest if "=" in part).get("layername")
    is_csv = name.lower().endswith(".csv")
    if not Path(name).exists() and not name.startswith("/vsi"):
        raise HsiError(f"{name} does not exist: check the path.")
    try:
        spatial = [title for title, geometry in pyogrio.list_layers(name) if geometry]
        if not layer and len(spatial) > 1:
            raise HsiError(
                f"{Path(name).name} has the layers {', '.join(spatial)}: name one, as in "
                f"{Path(name).name}|layername={spatial[0]}."
            )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about ring order and the like, which we repair
            options = CSV_OPTIONS if is_csv else {}
            frame = geopandas.read_file(name, layer=layer or next(iter(spatial), 0), **options)
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, UnicodeError) as error:
        raise HsiError(f"{Path(name).name} cannot be read as a vector layer: {error}") from None
    if not isinstance(frame, geopandas.GeoDataFrame):
        raise HsiError(
            f"{Path(name).name} has no geometry: a table of points needs a first row that names "
            "its columns, among them x and y, or longitude and latitude."
        )
    if is_csv and not frame.crs and {"lat", "latitude"} & set(frame.columns.str.lower()):
        return frame.set_crs(4326)
    return frame


def covered(shapes: Any, box: Box) -> Mask:
    """The pixels of a box whose centres lie in any of some shapes."""
    import shapely

    left, top, right, bottom = shapely.bounds(shapes).T
    near = (left <= box.column + box.width) & (right >= box.column)
    near &= (top <= box.row + box.height) & (bottom >= box.row)
    if not near.any():
        return np.zeros(box.shape, bool)
    corner = Affine.translation(box.column, box.row)
    return rasterio.features.rasterize(shapes[near], box.shape, transform=corner, dtype="uint8") > 0


def positions_of(shapes: Any, grid: Grid) -> Indices:
    """The pixels that some points or polygons label, ascending."""
    import shapely

    is_point = shapely.get_dimensions(shapes) == 0
    columns, rows = shapely.get_coordinates(shapes[is_point]).T
    found = [grid.positions_at(rows, columns)]
    if len(areas := shapes[~is_point]):
        for row in range(0, grid.height, 512):
            inside = covered(areas, Box(row, 0, min(512, grid.height - row), grid.width))
            found.append(np.flatnonzero(inside) + row * grid.width)
    positions = np.unique(np.concatenate(found))
    return positions[positions >= 0]
