"""A one-band raster (labels, a mask, a second map), seen on another raster's grid."""

from pathlib import Path
from typing import Any

import numpy as np
from affine import Affine
from rasterio.crs import CRS
from rasterio.enums import Resampling
from rasterio.vrt import WarpedVRT

from ..core.block import Box
from ..core.errors import HsiError
from .dataset import open_raster
from .grid import Grid
from .reader import Handles, window_of
from .tags import Tags
from .validity import layer_nodata, within

ANY_CRS = CRS.from_epsg(3857)  # for warping between two grids that have none


class Overlay:
    def __init__(self, source: Any, grid: Grid | None = None) -> None:
        with open_raster(source) as dataset:
            self.name, self.own_grid = dataset.name, Grid.of(dataset)
            self.tags, self.band_count = Tags.from_gdal(dataset.tags()), dataset.count
            self.has_nodata = dataset.nodata is not None
        self.grid, self.title = grid or self.own_grid, Path(self.name).name
        self._handles = Handles(self.name)
        self._ranges, _ = layer_nodata(self.name)
        self.has_nodata |= bool(self._ranges)
        self._aligned = self.grid.aligns_with(self.own_grid)
        if not self._aligned and not (self.grid.transform and self.own_grid.transform):
            raise HsiError(
                f"{self.title} has {self.own_grid.width} × {self.own_grid.height} pixels and the "
                f"input {self.grid.width} × {self.grid.height}, and they are not both on a map "
                "grid: give rasters of the same size, or georeference and warp both."
            )

    def read(self, box: Box) -> np.ma.MaskedArray[Any, Any]:
        """Masked where there is no value. On a finer raster, a pixel takes its commonest value."""
        with self._handles.borrow() as dataset:
            if self._aligned:
                values = dataset.read(1, window=window_of(box), masked=True)
            else:
                values = self._warped(dataset, box, Resampling.nearest)
                if self._is_finer() and not values.mask.all():
                    commonest = self._warped(dataset, box, Resampling.mode)
                    values = np.ma.masked_array(commonest, values.mask | commonest.mask)
        return np.ma.masked_array(
            values.data,
            np.ma.getmaskarray(values)
            | ~np.isfinite(values.data)
            | within(values.data, self._ranges),
        )

    def _warped(self, dataset: Any, box: Box, how: Resampling) -> np.ma.MaskedArray[Any, Any]:
        ours, theirs = self.grid.crs, self.own_grid.crs
        with WarpedVRT(
            dataset,
            src_crs=theirs or ours or ANY_CRS,
            crs=ours or theirs or ANY_CRS,
            transform=self.grid.transform * Affine.translation(box.column, box.row),
            width=box.width,
            height=box.height,
            dtype="float64",
            nodata=np.nan,
            resampling=how,
            tolerance=1e-4,
        ) as warped:
            return np.ma.masked_invalid(warped.read(1))

    def _is_finer(self) -> bool:
        row, column = self.grid.height / 2, self.grid.width / 2
        places = np.array([row, row + 1, row]), np.array([column, column, column + 1])
        rows, columns = self.grid.pixels_on(self.own_grid, *places)
        return abs(np.linalg.det([rows[1:] - rows[0], columns[1:] - columns[0]])) > 2
