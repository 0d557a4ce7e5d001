"""A one-band raster (labels, a mask, a second map), seen on another raster's grid."""

from pathlib import Path
from typing import Any

import numpy as np
from affine import Affine
from rasterio import DatasetReader
from rasterio.crs import CRS
from rasterio.enums import Resampling
from rasterio.vrt import WarpedVRT

from ..core.block import Box
from ..core.errors import HsiError
from .dataset import open_raster
from .grid import Grid
from .reader import Handles, window_of
from .tags import Tags
from .validity import OverlayValidity

ANY_CRS = CRS.from_epsg(3857)  # for warping between two grids that have none
WARP_TOLERANCE = 1e-4  # pixels; GDAL's default of an eighth would move labels across pixel borders
FINER_RATIO = 2  # with more of its pixels in one of ours, the one at the centre may be untypical


class Overlay:
    """Reads the first band of `source` on `grid`, or on its own grid if none is given."""

    def __init__(self, source: Any, grid: Grid | None = None) -> None:
        with open_raster(source) as dataset:
            self.name = dataset.name
            self.own_grid = Grid.of(dataset)
            self.tags = Tags.from_gdal(dataset.tags())
            self.n_bands = dataset.count
            self._validity = OverlayValidity(dataset)
        self.grid = grid or self.own_grid
        self.title = Path(self.name).name
        self.has_nodata = self._validity.has_nodata
        self._handles = Handles(self.name)
        self._aligned = self.grid.aligns_with(self.own_grid)
        if not self._aligned and not (self.grid.transform and self.own_grid.transform):
            raise HsiError(
                f"{self.title} has {self.own_grid.width} × {self.own_grid.height} pixels and the "
                f"input {self.grid.width} × {self.grid.height}, and they are not both on a map "
                "grid: give rasters of the same size, or georeference and warp both."
            )

    def read(self, box: Box) -> np.ma.MaskedArray[Any, Any]:
        """The values in a box of `grid`, as height × width, masked where there are none."""
        with self._handles.borrow() as dataset:
            if self._aligned:
                values = dataset.read(1, window=window_of(box), masked=True)
            else:
                values = self._resampled(dataset, box)
        return self._validity.masked(values)

    def _resampled(self, dataset: DatasetReader, box: Box) -> np.ma.MaskedArray[Any, Any]:
        """Each pixel takes the value at its centre, or from a finer raster its commonest one."""
        nearest = self._warped(dataset, box, Resampling.nearest)
        if not self._is_finer() or nearest.mask.all():
            return nearest
        commonest = self._warped(dataset, box, Resampling.mode)
        return np.ma.masked_array(commonest, nearest.mask | commonest.mask)

    def _warped(
        self, dataset: DatasetReader, box: Box, resampling: Resampling
    ) -> np.ma.MaskedArray[Any, Any]:
        with WarpedVRT(
            dataset,
            src_crs=self.own_grid.crs or self.grid.crs or ANY_CRS,
            crs=self.grid.crs or self.own_grid.crs or ANY_CRS,
            transform=self.grid.transform * Affine.translation(box.column, box.row),
            width=box.width,
            height=box.height,
            dtype="float64",
            nodata=np.nan,
            resampling=resampling,
            tolerance=WARP_TOLERANCE,
        ) as warped:
            return np.ma.masked_invalid(warped.read(1))

    def _is_finer(self) -> bool:
        """Whether the pixel in the middle of `grid` covers several of the raster's own."""
        corner_rows = self.grid.height / 2 + np.array([0, 1, 0])
        corner_columns = self.grid.width / 2 + np.array([0, 0, 1])
        rows, columns = self.grid.pixels_on(self.own_grid, corner_rows, corner_columns)
        area = abs(np.linalg.det([rows[1:] - rows[0], columns[1:] - columns[0]]))
        return area > FINER_RATIO
