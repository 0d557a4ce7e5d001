"""All that a raster is beside its pixels, for rasters that are not in a file."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..core.bands import Band
from ..core.legend import Legend
from .grid import Grid
from .tags import Tags


@dataclass(frozen=True)
class Header:
    grid: Grid
    bands: Sequence[Band] = ()
    nodata: float | None = None
    scale: float = 1
    offset: float = 0
    tags: Tags = field(default_factory=Tags)
    legend: Legend | None = None
    stage_file: bytes | None = None
    checksum: int | None = None  # of the values that its stages made

    def without_stages(self) -> "Header":
        bands = [replace(band, fingerprint=None, feature=None) for band in self.bands]
        tags = replace(self.tags, stages=None)
        return replace(self, bands=bands, tags=tags, stage_file=None, checksum=None)


def bare_header(values: Any) -> Header:
    height, width = values.shape[:2]
    return Header(Grid(height, width, coefficients=None, wkt=None, gcps=[], rpcs=None))
