"""The rules for the pixels of a cube, put together.

A pixel is valid if none of its values is missing, it is not fill, and it is *inside*: shown by the
alpha or mask band, and within MASK.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rasterio import DatasetReader
from rasterio.enums import MaskFlags

from ...core.arrays import Mask
from ...core.bands import Band
from ...core.block import Block, Box, take_pixels
from ..band_tags import alpha_bands
from ..header import Header
from ..reader import Reader, window_of
from . import fill
from .gaps import Bridge, is_bridgeable
from .layers import LayerNodata
from .missing import MissingValues


def flagged_bad(bands: Sequence[Band]) -> list[Band]:
    """The bands that their file's bad-band list rules out."""
    return [band for band in bands if band.bad]


def is_raw(header: Header) -> bool:
    """Our own outputs declare all their nodata, and any other value in them is a real one."""
    return not (header.tags.is_computed or any(band.fingerprint for band in header.bands))


def witnesses(header: Header, used: Sequence[Band]) -> list[Band]:
    """Further bands to read, where those in use are too few or too close together to show fill."""
    good = [band for band in header.bands if not band.bad]
    if not is_raw(header) or len(good) < fill.MIN_BANDS:
        return []
    spread = [good[index] for index in np.linspace(0, len(good) - 1, fill.MIN_BANDS, dtype=int)]
    gaps = np.abs(
        np.subtract.outer([band.number for band in spread], [band.number for band in used])
    )
    if len(used) >= fill.MIN_BANDS and gaps.min(axis=1).max() <= len(header.bands) / fill.MIN_BANDS:
        return []
    return [band for band in spread if band not in used]


class Footprint:
    """Where a raster's alpha or mask band shows its pixels."""

    def __init__(self, dataset: DatasetReader, reader: Reader) -> None:
        self._handles = reader.handles
        self._alpha_bands = alpha_bands(dataset)
        self.has_holes = (
            bool(self._alpha_bands) or MaskFlags.per_dataset in dataset.mask_flag_enums[0]
        )

    def __call__(self, box: Box) -> Mask:
        if not self.has_holes:
            return np.ones(box.shape, bool)
        with self._handles.borrow() as dataset:
            if self._alpha_bands:
                return dataset.read(self._alpha_bands[0], window=window_of(box)) > 0
            return dataset.read_masks(1, window=window_of(box)) > 0


class Verdict(NamedTuple):
    """On every pixel of a block."""

    is_fill: Mask  # and inside
    has_data: Mask  # is inside, is no fill, and has a value in some band in use
    is_complete: Mask  # has data in all of them
    missing: Mask | None  # pixels × bands in use
    largest: float  # of the magnitudes of the pixels that have data, where it could be absurd
    extremes: NDArray[Any]  # 2 × bands: the lowest and highest of all stored values


class CubeValidity:
    """For the bands that `reader` reads: those in use, and then their witnesses.

    Surveys of the cube add to what it knows.
    """

    def __init__(
        self,
        dataset: DatasetReader,
        header: Header,
        reader: Reader,
        n_used: int,
        mask: Callable[[Box], Mask] | None,
    ) -> None:
        self.n_used = n_used
        self.is_raw = is_raw(header)
        self.may_have_fill = self.is_raw and reader.n_bands >= fill.MIN_BANDS
        is_gdals = header.nodata == dataset.nodata or header.nodata is None
        by_band = dataset.nodatavals if is_gdals else [header.nodata] * dataset.count
        nodata = [by_band[number - 1] for number in reader.band_numbers]
        self.values = MissingValues(nodata, LayerNodata.of(dataset.name), reader.dtype, self.is_raw)
        self.fill_spectra: list[NDArray[Any]] = []
        self.zero_is_fill = True
        self.bridge: Bridge | None = None
        self.is_all_valid = False  # inside, so that no value needs to be looked at
        self._mask = mask
        self._footprint = Footprint(dataset, reader)

    def judge(self, block: Block, with_largest: bool = False) -> Verdict:
        """`block` has every pixel of its box."""
        pixels = block.stored
        inside = self._inside(block.box).ravel()
        extremes = np.array([pixels.min(axis=0), pixels.max(axis=0)])
        low, high = float(extremes.min()), float(extremes.max())
        missing = self.values.find(pixels, low, high)
        is_fill = np.zeros(len(pixels), bool)
        if self.may_have_fill:
            first = pixels[:, 0]
            is_usual = fill.is_usual_fill(first, self.zero_is_fill)
            is_fill = fill.is_flat(pixels, inside & is_usual & ~self.values.is_declared(first))
            for spectrum in self.fill_spectra:
                is_fill |= inside & fill.has_spectrum(pixels, spectrum)
        has_data = is_complete = inside & ~is_fill
        if missing is not None:
            missing = missing[:, : self.n_used]
            has_data = has_data & ~missing.all(axis=1)
            is_complete = is_complete & ~missing.any(axis=1)
        largest = 0.0
        if with_largest and self.is_raw and pixels.itemsize > 2:
            largest = max(-low, high)
            if not is_complete.all() or self.n_used < pixels.shape[1]:
                counts = has_data[:, None] if missing is None else has_data[:, None] & ~missing
                largest = float(np.abs(pixels[:, : self.n_used]).max(where=counts, initial=0))
        return Verdict(is_fill, has_data, is_complete, missing, largest, extremes)

    def valid_pixels(self, block: Block) -> tuple[Mask, NDArray[Any]]:
        """Which pixels of such a block are valid, and their values in the bands in use."""
        pixels = block.stored[:, : self.n_used]
        if self.is_all_valid:
            valid = self._inside(block.box).ravel()
            return valid, pixels if valid.all() else take_pixels(pixels, valid)
        _, has_data, valid, missing, *_ = self.judge(block)
        if self.bridge is None or missing is None:
            return valid, pixels if valid.all() else take_pixels(pixels, valid)
        valid = valid | (has_data & is_bridgeable(missing.sum(axis=1), self.n_used))
        mended = take_pixels(pixels, valid)
        self.bridge.mend(mended, take_pixels(missing, valid))
        return valid, mended

    def _inside(self, box: Box) -> Mask:
        footprint = self._footprint(box)
        return footprint if self._mask is None else footprint & self._mask(box)
