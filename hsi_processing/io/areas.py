"""The ground area of pixels, on projected, geographic and rotated grids."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..core.block import Box
from .grid import Grid

NODES = 49  # a side of the lattice on which true areas are measured
TOLERATED_DISTORTION = 0.01  # within this, a projection's nominal area counts, as in any GIS


def pixel_hectares(grid: Grid) -> Callable[[Box], NDArray[np.float64]] | None:
    """A function that gives the area of each pixel of a box; None where the grid has no CRS."""
    crs = grid.crs
    if not (grid.is_placed and crs and (crs.is_projected or crs.is_geographic)):
        return None
    lattice = _true_areas(grid)
    if crs.is_projected and grid.transform:
        nominal = abs(grid.transform.determinant) * crs.linear_units_factor[1] ** 2
        if not (np.abs(lattice / nominal - 1) > TOLERATED_DISTORTION).any():
            return lambda box: np.full(box.shape, nominal / 1e4)
    lattice = np.where(np.isfinite(lattice), lattice, np.nanmedian(lattice)) / 1e4

    def weights(start: int, length: int, size: int) -> NDArray[np.float64]:
        places = np.arange(start, start + length) * (NODES - 1) / max(size - 1, 1)
        return np.maximum(1 - np.abs(places[:, None] - np.arange(NODES)), 0)

    return lambda box: (
        weights(box.row, box.height, grid.height)
        @ lattice
        @ weights(box.column, box.width, grid.width).T
    )


def _true_areas(grid: Grid) -> NDArray[np.float64]:
    """Square metres on the ellipsoid, of pixels spread evenly from corner to corner."""
    import pyproj

    crs = pyproj.CRS(grid.crs)
    rows, columns = np.meshgrid(*(np.linspace(0, n - 1, NODES) for n in grid.shape), indexing="ij")
    corners = (rows[..., None] + [0, 0, 1, 1]).ravel(), (columns[..., None] + [0, 1, 1, 0]).ravel()
    to_degrees = pyproj.Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True)
    longitudes, latitudes = np.reshape(to_degrees.transform(*grid.to_map(*corners)), (2, -1, 4))
    geod = crs.get_geod() or pyproj.Geod(ellps="WGS84")
    areas = [
        geod.polygon_area_perimeter(*ring)[0] for ring in zip(longitudes, latitudes, strict=True)
    ]
    return np.abs(areas).reshape(NODES, NODES)
