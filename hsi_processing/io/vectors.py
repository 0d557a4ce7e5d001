"""Points and polygons, brought onto a raster's grid."""

from typing import Any

import numpy as np
import rasterio.features
from affine import Affine
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask, union
from ..core.block import Box
from ..core.errors import HsiError
from ..core.runtime import log
from .grid import Grid
from .point_tables import could_be_degrees
from .vector_files import read_features

MIN_SPAN = 2  # pixels; features that all lie closer were not drawn on the raster
OFF_GRID = -1e9  # the row and column of a point that cannot be transformed: on no raster
STRIP_ROWS = 512  # polygons are rasterized so many rows at a time, to bound the memory


def read_geometries(source: Any, grid: Grid) -> Any:
    """Reads a vector layer, and gives it as `on_grid` does."""
    return on_grid(read_features(source, grid), grid)


def on_grid(frame: Any, grid: Grid) -> Any:
    """A GeoDataFrame as a DataFrame with a row for each part of each feature.

    Beside the layer's fields, `_shape` is the part as a valid geometry in the grid's pixel
    coordinates (x is the column), and `_feature` is the index of the feature that it belongs to.
    Its index is the part's row in `exploded(frame)`.
    """
    import shapely

    if not grid.crs:
        _refuse_degrees(frame, grid)
    elif frame.crs and (frame.crs.is_projected or frame.crs.is_geographic or frame.crs.is_compound):
        frame = frame.to_crs(grid.crs)
    else:
        log.warning("The layer has no CRS: its coordinates are taken to be in the raster's.")
    shapes = _in_pixels(frame, grid)
    # Parts are repaired one by one: where two overlap, both still count.
    parts, owners = shapely.get_parts(shapes, return_index=True)
    present = ~shapely.is_empty(parts)
    n_dropped = len(frame) - len(np.unique(owners[present]))
    if 0 < n_dropped < len(frame):  # a layer with none at all is refused, or is a library
        log.warning("Dropped %d features with no geometry, or no readable coordinates.", n_dropped)
    table = frame.drop(columns=frame.geometry.name).iloc[owners[present]]
    table = table.set_axis(np.flatnonzero(present))
    return table.assign(_shape=shapely.make_valid(parts[present]), _feature=owners[present])


def _refuse_degrees(frame: Any, grid: Grid) -> None:
    """On a raster with no CRS, degrees would pass for columns and rows.

    A layer's CRS alone proves nothing: QGIS gives one to layers that are drawn on such a raster.
    """
    import shapely

    points = shapely.get_coordinates(np.asarray(frame.geometry.values))
    may_be_in_degrees = grid.gcps or (grid.transform and abs(grid.transform.determinant) < 1)
    if may_be_in_degrees or len(points) < 2 or not could_be_degrees(points):
        return
    is_geographic = bool(frame.crs and frame.crs.is_geographic)
    is_where_qgis_draws = points[:, 1].mean() < 0 < points[:, 0].mean()
    is_tiny = np.ptp(points, axis=0).max() < MIN_SPAN and bool((points % 0.5).any())
    if frame.attrs.get("is_in_degrees") or is_tiny or (is_geographic and not is_where_qgis_draws):
        raise HsiError(
            "The features are in degrees, but the raster has no CRS to place them by: georeference "
            "it, or draw them on it. If they are columns and rows, remove the layer's CRS."
        )


def exploded(frame: Any) -> Any:
    """A GeoDataFrame with a row for each part of each feature."""
    import shapely

    parts, owners = shapely.get_parts(np.asarray(frame.geometry.values), return_index=True)
    return frame.iloc[owners].reset_index(drop=True).set_geometry(parts, crs=frame.crs)


def _in_pixels(frame: Any, grid: Grid) -> NDArray[Any]:
    """The geometries of a GeoDataFrame in the grid's CRS, with x as the column and y as the row."""
    import shapely

    shapes = np.asarray(frame.geometry.values)
    if not len(shapely.get_coordinates(shapes)):
        return shapes
    # QGIS draws a raster without georeferencing below the x axis, and features drawn on it too.
    _, y_min, _, y_max = frame.total_bounds
    is_flipped = not grid.is_georeferenced and y_min + y_max < 0

    def to_pixels(xy: NDArray[np.float64]) -> NDArray[np.float64]:
        x, y = xy.T
        rows, columns = grid.to_pixels(x, -y if is_flipped else y)
        points = np.column_stack([columns, rows])
        return np.where(np.isfinite(points), points, OFF_GRID)

    return shapely.transform(shapes, to_pixels)


def covered(shapes: NDArray[Any], box: Box) -> Mask:
    """Which pixels of a box have their centres in any of `shapes`, given in pixel coordinates."""
    import shapely

    left, top, right, bottom = shapely.bounds(shapes).T
    near = (left <= box.column + box.width) & (right >= box.column)
    near &= (top <= box.row + box.height) & (bottom >= box.row)
    if not near.any():
        return np.zeros(box.shape, bool)
    corner = Affine.translation(box.column, box.row)
    return rasterio.features.rasterize(shapes[near], box.shape, transform=corner, dtype="uint8") > 0


def positions_of(shapes: NDArray[Any], grid: Grid) -> Indices:
    """The ascending positions (row × width + column) of the pixels under points or polygons."""
    import shapely

    is_point = shapely.get_dimensions(shapes) == 0
    columns, rows = shapely.get_coordinates(shapes[is_point]).T
    found = [grid.positions_at(rows, columns)]
    polygons = shapes[~is_point]
    if len(polygons):
        for row in range(0, grid.height, STRIP_ROWS):
            height = min(STRIP_ROWS, grid.height - row)
            inside = covered(polygons, Box(row, 0, height, grid.width))
            found.append(np.flatnonzero(inside) + row * grid.width)
    positions = union(found)
    return positions[positions >= 0]
