"""Reads boxes of some bands of a raster, from any thread or worker, in the file's own layout."""

from collections.abc import Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.enums import ColorInterp, Interleaving, MaskFlags
from rasterio.env import set_gdal_config
from rasterio.errors import RasterioIOError
from rasterio.windows import Window

from ..core.arrays import Mask
from ..core.block import Box
from ..core.errors import HsiError
from ..core.runtime import current
from .dataset import can_open, unreadable
from .layout import TILE
from .validity import LARGEST, _comparable, layer_nodata, within

# Straight into our arrays: GDAL's block cache would only copy each block once more.
DIRECT_READS = {"GTIFF_DIRECT_IO": True, "GDAL_ONE_BIG_READ": True}
# GDAL's cache, as a share of the memory budget. A VRT is read band by band, so the cache must
# hold all that lies under a box, or an interleaved source is decoded again for every band.
CACHE_SHARE, VRT_CACHE_SHARE = 0.06, 0.4


def window_of(box: Box) -> Window:
    return Window(box.column, box.row, box.width, box.height)


class Handles:
    """Open datasets of one raster, lent to one thread at a time. GDAL allows no more."""

    def __init__(self, name: str, direct: bool = False) -> None:
        self.name, self.direct = name, direct
        self._idle: list[Any] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Handles, (self.name, self.direct)

    @contextmanager
    def borrow(self) -> Any:
        dataset = None
        with suppress(IndexError):
            dataset = self._idle.pop()
        try:
            with rasterio.Env(**DIRECT_READS if self.direct else {}):
                dataset = dataset or rasterio.open(self.name, sharing=False)
                yield dataset
        except RasterioIOError as error:
            raise unreadable(self.name, error) from None
        self._idle.append(dataset)


class Reader:
    def __init__(self, dataset: Any, numbers: Sequence[int]) -> None:
        _require_whole(dataset)
        is_vrt = dataset.driver == "VRT"
        self.handles, self.numbers = (
            Handles(dataset.name, _is_safe_to_read_directly(dataset)),
            list(numbers),
        )
        share = VRT_CACHE_SHARE if is_vrt else CACHE_SHARE
        self._cache_bytes = max(int(share * current().memory_mb * 2**20), 2**24)
        self._ranges, declared = layer_nodata(dataset.name)
        types, nodata = dataset.dtypes, dataset.nodatavals if declared else [None] * dataset.count
        self.types = [types[number - 1] for number in numbers]
        if any("complex" in name for name in self.types):
            raise HsiError("The raster holds complex numbers: give one of reflectance or radiance.")
        self.dtype = np.result_type(*set(self.types))
        self.by_pixel = dataset.interleaving == Interleaving.pixel
        self.tile = _source_tile(dataset) if is_vrt else dataset.block_shapes[0]
        is_gzipped = dataset.tags(ns="ENVI").get("file_compression") == "1"
        is_raw = dataset.driver in ("GTiff", "ENVI", "VRT") and not dataset.compression
        self.is_compressed = is_gzipped or not is_raw
        self._nodata = _comparable([nodata[number - 1] for number in numbers], self.dtype)
        colours = list(dataset.colorinterp)
        self._alpha = colours.index(ColorInterp.alpha) + 1 if ColorInterp.alpha in colours else None
        self._has_mask = MaskFlags.per_dataset in dataset.mask_flag_enums[0]
        self._band_total = dataset.count

    def allocate(self, height: int, width: int, bands: int = 0) -> NDArray[Any]:
        """Height × width × bands, with the file's own order in memory."""
        bands = bands or len(self.numbers)
        if self.by_pixel:
            return np.empty((height, width, bands), self.dtype)
        return np.empty((bands, height, width), self.dtype).transpose(1, 2, 0)

    def read(self, box: Box) -> NDArray[Any]:
        # GDAL is quick on interleaved pixels only when it is asked for all of their bands.
        take_after = self.by_pixel and 4 * len(self.numbers) > self._band_total
        numbers = list(range(1, self._band_total + 1)) if take_after else self.numbers
        image = self.allocate(box.height, box.width, len(numbers))
        set_gdal_config("GDAL_CACHEMAX", self._cache_bytes)
        with self.handles.borrow() as dataset:
            if len(set(self.types)) == 1:
                dataset.read(numbers, window=window_of(box), out=image.transpose(2, 0, 1))
            else:  # a VRT can mix types, which rasterio reads only one by one
                for index, number in enumerate(numbers):
                    image[:, :, index] = dataset.read(number, window=window_of(box))
        return image if numbers == self.numbers else image.take(np.subtract(self.numbers, 1), 2)

    def footprint(self, box: Box) -> Mask:
        """Where the raster's alpha or mask band, if it has one, shows data."""
        if not (self._alpha or self._has_mask):
            return np.ones(box.shape, bool)
        with self.handles.borrow() as dataset:
            if self._alpha:
                return dataset.read(self._alpha, window=window_of(box)) > 0
            return dataset.read_masks(1, window=window_of(box)) > 0

    def missing(self, pixels: NDArray[Any]) -> Mask | None:
        """Pixels × bands: which are nodata, not finite or absurdly large. None where none is."""
        low, high = pixels.min(), pixels.max()
        missing = None
        if not max(-float(low), float(high)) <= LARGEST:  # NaN is caught too
            missing = ~(np.abs(pixels) <= LARGEST)
        for value, bands in self._nodata:
            if not (value < low or value > high):
                found = pixels == value if bands.all() else (pixels == value) & bands
                missing = found if missing is None else missing | found
        if self._ranges:
            missing = within(pixels, self._ranges) | (False if missing is None else missing)
        return missing


def _source_tile(vrt: Any) -> tuple[int, int]:
    """The shape in which a VRT's first source is best read."""
    name = next((name for name in vrt.files[1:3] if can_open(name)), vrt.name)
    with rasterio.open(name) as source:
        height, width = source.block_shapes[0]
    return (height, width) if width >= vrt.width else (max(height, TILE), -(-width // TILE) * TILE)


def _is_safe_to_read_directly(dataset: Any) -> bool:
    """Direct reads do not notice that a GeoTIFF is cut short. GDAL's usual way does."""
    path = Path(dataset.name)
    if dataset.driver != "GTiff" or dataset.compression or not path.is_file():
        return dataset.driver == "ENVI"
    rows, columns = dataset.block_shapes[0]
    last = f"{(dataset.width - 1) // columns}_{(dataset.height - 1) // rows}"
    items = (
        dataset.get_tag_item(f"BLOCK_{item}_{last}", "TIFF", dataset.count)
        for item in ("OFFSET", "SIZE")
    )
    return path.stat().st_size >= max(sum(int(item or 0) for item in items), _raw_size(dataset))


def _raw_size(dataset: Any) -> int:
    return dataset.count * dataset.height * dataset.width * np.dtype(dataset.dtypes[0]).itemsize


def _require_whole(dataset: Any) -> None:
    """GDAL reads the missing end of an ENVI file as zeros, without a word."""
    path, header = Path(dataset.name), dataset.tags(ns="ENVI")
    if dataset.driver != "ENVI" or not path.is_file():
        return
    size = _raw_size(dataset) + int(header.get("header_offset", 0))
    if header.get("file_compression") == "1":
        with path.open("rb") as file:
            file.seek(-4, 2)  # gzip ends with the unpacked length, modulo 4 GB
            whole = (int.from_bytes(file.read(), "little") - size) % 2**32 < 2**16
    else:
        whole = path.stat().st_size >= size
    if not whole:
        raise unreadable(dataset.name, ValueError(f"its header promises {size:,} bytes"))
