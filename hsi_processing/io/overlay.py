"""A raster of few bands (labels, a mask, a second map), seen on another raster's grid."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from affine import Affine
from rasterio import DatasetReader
from rasterio.enums import Resampling
from rasterio.vrt import WarpedVRT

from ..core.arrays import Image, Vector
from ..core.bands import Band
from ..core.block import Box
from ..core.errors import HsiError
from .dataset import open_raster, title_of
from .describing import describe
from .grid import ANY_CRS, Grid
from .reader import Handles, window_of
from .tags import read_legend
from .validity.overlays import OverlayValidity
from .virtual_maps import tags_of_map

Masked = np.ma.MaskedArray[Any, Any]

WARP_TOLERANCE = 1e-4  # pixels; GDAL's default of an eighth would move labels across pixel borders
PROBES = 5  # a side, at which a pixel's labelled share is measured; odd, to include the centre
FINER_RATIO = 2  # with more of its pixels in one of ours, the one at the centre may be untypical


class Overlay:
    """Reads the first band of `source` on `grid`, or on its own grid if none is given."""

    def __init__(self, source: Any, grid: Grid | None = None) -> None:
        with open_raster(source) as dataset:
            self.name = dataset.name
            header = describe(dataset)
            self.own_grid = header.grid
            self.tags = tags_of_map(dataset)
            self.n_bands = dataset.count
            self._header = header
            self.has_own_legend = read_legend(dataset.tags(1)) is not None
            self.validity = OverlayValidity(dataset, header)
        self.grid = grid or self.own_grid
        self.title = title_of(self.name)
        self.nodata = self.validity.nodata
        self.has_nodata = self.validity.has_nodata
        # Among fractions, 0 is a value. As nodata, it can only mean 0 in every band.
        self._has_zero_as_value = self.nodata == 0 and self.n_bands > 1
        self._handles = Handles(self.name)
        self._aligned = self.grid.aligns_with(self.own_grid)
        if (
            not self._aligned
            and self.grid.shape == self.own_grid.shape
            and not (self.grid.transform and self.own_grid.transform)
        ):
            raise HsiError(
                f"{self.title} is as large as the input, but its georeferencing puts it elsewhere: "
                "give a raster of this scene, or warp both to a map grid."
            )
        if not self._aligned and not (self.grid.transform and self.own_grid.transform):
            raise HsiError(
                f"{self.title} has {self.own_grid.width} × {self.own_grid.height} pixels and the "
                f"input {self.grid.width} × {self.grid.height}, and they are not both on a map "
                "grid: give rasters of the same size, or georeference and warp both."
            )

    @property
    def bands(self) -> Sequence[Band]:
        return self._header.bands

    def read(self, box: Box) -> Masked:
        """The values in a box of `grid`, as height × width, masked where there are none.

        Each pixel takes the value at its centre, or from a finer raster its commonest one.
        """
        with self._handles.borrow() as dataset:
            if self._aligned:
                stored = dataset.read(1, window=window_of(box), masked=self.validity.uses_declared)
                return self.validity.masked(np.ma.asarray(stored))
            values = self._warped(dataset, box, Resampling.nearest)
            if self.is_finer and not values.mask.all():
                commonest = self._warped(dataset, box, Resampling.mode)
                values = np.ma.masked_array(commonest, values.mask | commonest.mask)
        return values

    def read_values(self, box: Box, bands: Sequence[Band]) -> Image:
        """Height × width × bands, scaled, with NaN for nodata. Finer pixels are averaged."""
        numbers = [band.number for band in bands]
        with self._handles.borrow() as dataset:
            if self._has_zero_as_value:
                stored = self._without_empty_pixels(dataset, box)[np.array(numbers) - 1]
            else:
                stored = self._stored(dataset, box, numbers)
        values = np.ma.filled(stored.astype(np.float32), np.nan).transpose(1, 2, 0)
        scale, offset = self._header.scaling(bands)
        if scale is not None:
            values *= scale
        return values if offset is None else values + offset

    def _stored(self, dataset: DatasetReader, box: Box, numbers: list[int]) -> Masked:
        if not self._aligned:
            resampling = Resampling.average if self.is_finer else Resampling.nearest
            with self._view(dataset, box, resampling, self.nodata) as view:
                return self.validity.masked(np.ma.masked_invalid(view.read(numbers)))
        stored = dataset.read(numbers, window=window_of(box), masked=self.validity.uses_declared)
        return self.validity.masked(np.ma.asarray(stored))

    def _without_empty_pixels(self, dataset: DatasetReader, box: Box) -> Masked:
        if self._aligned:
            stored = dataset.read(window=window_of(box))
        else:
            resampling = Resampling.average if self.is_finer else Resampling.nearest
            with self._view(dataset, box, resampling, 0, UNIFIED_SRC_NODATA="YES") as view:
                stored = view.read()
        is_empty = np.broadcast_to(~np.nan_to_num(stored).any(axis=0), stored.shape)
        return np.ma.masked_array(stored, is_empty)

    def read_classes(self, box: Box, background: list[int]) -> tuple[Masked, Vector | None]:
        """Like `read`, but from a finer raster the commonest class of whatever is labelled.

        For that there is also each pixel's share that is labelled, or 1 if its centre is.
        """
        if not self.is_finer:
            return self._labelled(self.read(box), background), None
        with self._handles.borrow() as dataset:
            warped = self._warped(dataset, box, Resampling.mode, background)
        commonest = self._labelled(warped, background)
        if commonest.mask.all():
            return commonest, np.zeros(box.shape)
        return commonest, self.labelled_shares(box, background)

    def labelled_shares(self, box: Box, background: list[int]) -> Vector:
        """How much of each pixel a finer raster labels, or 1 if it labels the centre."""
        if self._has_zero_as_value:
            return np.ones(box.shape)  # one band does not tell
        with self._handles.borrow() as dataset:
            warped = self._warped(dataset, box, Resampling.nearest, background, PROBES)
        probes = ~np.ma.getmaskarray(self._labelled(warped, background))
        shares = probes.reshape(box.height, PROBES, box.width, PROBES).mean(axis=(1, 3))
        shares[probes[PROBES // 2 :: PROBES, PROBES // 2 :: PROBES]] = 1
        return shares

    def _labelled(self, values: Masked, background: list[int]) -> Masked:
        no_labels = background if self.nodata is None else [*background, self.nodata]
        return np.ma.masked_array(values.data, values.mask | np.isin(values.data, no_labels))

    def _warped(
        self,
        dataset: DatasetReader,
        box: Box,
        resampling: Resampling,
        background: Sequence[int] = (),
        zoom: int = 1,
    ) -> Masked:
        """The first band."""
        nodata = background[0] if background else self.nodata  # a warp can pass over only one
        with self._view(dataset, box, resampling, nodata, zoom) as view:
            return self.validity.masked(np.ma.masked_invalid(view.read(1)))

    def _view(
        self,
        dataset: DatasetReader,
        box: Box,
        resampling: Resampling,
        nodata: float | None,
        zoom: int = 1,
        **options: str,
    ) -> WarpedVRT:
        corner = Affine.translation(box.column, box.row)
        return WarpedVRT(
            dataset,
            src_crs=self.own_grid.crs or self.grid.crs or ANY_CRS,
            src_transform=self.own_grid.transform,
            src_nodata=nodata,
            crs=self.grid.crs or self.own_grid.crs or ANY_CRS,
            transform=self.grid.transform * corner * Affine.scale(1 / zoom),
            width=box.width * zoom,
            height=box.height * zoom,
            dtype="float64",
            nodata=np.nan,
            resampling=resampling,
            tolerance=WARP_TOLERANCE,
            **options,
        )

    @cached_property
    def is_finer(self) -> bool:
        return not self._aligned and self.grid.pixel_area_on(self.own_grid) > FINER_RATIO
