"""Reads whole rows of an uncompressed GeoTIFF or ENVI file straight into an array.

GDAL makes a call for each row of each band, which takes about twice as long. It still reads
every file that is unusual in any way, and every box that is narrower than its raster.
"""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rasterio import DatasetReader
from rasterio.enums import Interleaving

from ..core.arrays import Indices
from .dataset import unreadable
from .side_metadata.envi import GDAL_INTERLEAVES
from .side_metadata.envi_header import header_beside

MIN_RUN_BYTES = 2**14  # on average; Python's own calls cost more than GDAL's for shorter reads
# The first bytes of a little-endian TIFF and BigTIFF, with the types of their number of tags and
# of their offsets.
TIFF_FLAVOURS = {b"II*\0": ("<u2", "<u4"), b"II+\0": ("<u8", "<u8")}
TIFF_INTEGERS = {3: "<u2", 4: "<u4", 16: "<u8"}  # by the code of a tag's type
# The tags that say how values are stored, with the values that leave them as they are.
PHOTOMETRIC, FILL_ORDER, STRIP_OFFSETS, ROWS_PER_STRIP = 262, 266, 273, 278
GREY_OR_RGB, USUAL_FILL_ORDER = (1, 2), 1


@dataclass(frozen=True)
class Strips:
    """Where the rows of a file lie. A plane is one band or, if they are interleaved, all."""

    path: Path
    offsets: Indices  # planes × strips: the first byte of each
    height: int  # of a strip, in rows
    row_bytes: int  # in one plane

    def read(self, planes: list[int], first_row: int, into: NDArray[Any]) -> None:
        """Fills a contiguous array of planes × rows × anything."""
        strips, rows = np.divmod(first_row + np.arange(into.shape[1]), self.height)
        starts = (self.offsets[np.ix_(planes, strips)] + rows * self.row_bytes).ravel()
        firsts = np.flatnonzero(np.diff(starts, prepend=starts[0]) != self.row_bytes)
        runs = np.split(into.reshape(len(starts), -1), firsts[1:])
        with self.path.open("rb") as file:
            for start, run in zip(starts[firsts].tolist(), runs, strict=True):
                file.seek(start)
                if file.readinto(run.data) < run.nbytes:
                    raise unreadable(str(self.path), EOFError("it ends too soon"))

    @property
    def is_complete(self) -> bool:
        """A sparse GeoTIFF gives 0 for a strip that was never written."""
        return bool(self.offsets.all())

    @property
    def mean_run_bytes(self) -> float:
        strip_bytes = self.height * self.row_bytes
        n_runs = (np.diff(self.offsets) != strip_bytes).sum() + len(self.offsets)
        return float(self.offsets.size * strip_bytes / n_runs)


def strips_of(dataset: DatasetReader) -> Strips | None:
    """Of a dataset that is not compressed. None where GDAL should read it."""
    path = Path(dataset.name)
    if sys.byteorder != "little" or not path.is_file():
        return None
    n_planes = dataset.count if dataset.interleaving in (Interleaving.band, None) else 1
    row_values = dataset.width * dataset.count // n_planes
    row_bytes = row_values * np.dtype(dataset.dtypes[0]).itemsize
    if dataset.driver == "ENVI":
        return _envi_strips(dataset, path, n_planes, row_bytes)
    return _tiff_strips(dataset, path, n_planes, row_bytes)


def _envi_strips(
    dataset: DatasetReader, path: Path, n_planes: int, row_bytes: int
) -> Strips | None:
    header = header_beside(path)  # GDAL's own tags may come from a stale .aux.xml
    if not header or header.text("byte order") != "0":
        return None
    interleave = GDAL_INTERLEAVES.get(header.text("interleave").lower())
    if not dataset.interleaving or dataset.interleaving.name != interleave:
        return None
    plane_bytes = dataset.height * row_bytes
    start = path.stat().st_size - n_planes * plane_bytes
    if (header.text("header offset") or "0") != str(start):  # something lies among the values
        return None
    offsets = start + plane_bytes * np.arange(n_planes, dtype=np.int64)
    return Strips(path, offsets[:, None], dataset.height, row_bytes)


def _tiff_strips(
    dataset: DatasetReader, path: Path, n_planes: int, row_bytes: int
) -> Strips | None:
    if "NBITS" in dataset.tags(1, ns="IMAGE_STRUCTURE"):
        return None
    tags = _tiff_tags(path, int(dataset.get_tag_item("IFD_OFFSET", "TIFF", bidx=1) or 0))
    is_plain = (
        tags.get(PHOTOMETRIC, [None])[0] in GREY_OR_RGB
        and tags.get(FILL_ORDER, [USUAL_FILL_ORDER])[0] == USUAL_FILL_ORDER
    )
    if not is_plain or STRIP_OFFSETS not in tags:
        return None
    height = min(int(tags.get(ROWS_PER_STRIP, [dataset.height])[0]), dataset.height)
    if not height or len(tags[STRIP_OFFSETS]) != n_planes * -(-dataset.height // height):
        return None
    strips = Strips(path, tags[STRIP_OFFSETS].reshape(n_planes, -1), height, row_bytes)
    return strips if strips.is_complete and strips.mean_run_bytes >= MIN_RUN_BYTES else None


def _tiff_tags(path: Path, directory: int) -> dict[int, Indices]:
    """Those above. GDAL gives offsets only one at a time, and a cube may have a million."""
    with path.open("rb") as file:
        flavour = TIFF_FLAVOURS.get(file.read(4))
        if not flavour or not directory:
            return {}
        count_type, offset_type = map(np.dtype, flavour)
        entry = [("tag", "<u2"), ("type", "<u2"), ("count", offset_type), ("value", offset_type)]
        file.seek(directory)
        (n_entries,) = np.fromfile(file, count_type, count=1)
        tags = {}
        for tag, code, count, value in np.fromfile(file, entry, count=n_entries).tolist():
            if tag in (PHOTOMETRIC, FILL_ORDER, STRIP_OFFSETS, ROWS_PER_STRIP):
                if code not in TIFF_INTEGERS or not count:
                    return {}
                dtype = np.dtype(TIFF_INTEGERS[code])
                if count * dtype.itemsize <= offset_type.itemsize:  # it stands in the entry itself
                    values = np.array([value], offset_type).view(dtype)[:count]
                else:
                    file.seek(value)
                    values = np.fromfile(file, dtype, count=count)
                tags[tag] = values.astype(np.int64)
    return tags
