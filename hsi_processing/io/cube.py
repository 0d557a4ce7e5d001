"""A raster of spectra or features, as a source of blocks."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..core.arrays import Mask
from ..core.bands import Band, describe
from ..core.block import Block, Box, scaled, take_pixels
from ..core.errors import HsiError
from ..core.executor import on_threads
from ..core.runtime import current, log
from ..core.sampling import Sample
from ..core.scene import BlockSource, Scene
from .band_list import choose_bands
from .band_tags import read_bands, read_scaling
from .dataset import can_open, open_raster
from .grid import Grid
from .layout import plan_boxes
from .mask import open_mask
from .mosaic import tile_boxes
from .reader import Reader
from .store import MemoryStore, ScratchStore, open_store
from .survey import SAMPLE_SIZE, Survey
from .tags import Tags
from .validity import MIN_BANDS_FOR_FILL, flat_pixels

T = TypeVar("T")


class Cube(BlockSource):
    """Opening reads the header only. `choose` or `use` then settles its bands and valid pixels."""

    def __init__(self, source: Any, mask: Any = None) -> None:
        with open_raster(source) as dataset:
            self.name: str = dataset.name
            self.grid, self.tags = Grid.of(dataset), Tags.from_gdal(dataset.tags())
            self.bands = read_bands(dataset)
            self._tiles = tile_boxes(dataset)
        self.shape, self.title = self.grid.shape, Path(self.name).name
        self.left_out: dict[str, list[Band]] = {}  # by reason
        self._mask = None if mask is None else open_mask(mask, self.grid)
        self._store: MemoryStore | ScratchStore | None = None
        if client := current().scheduler:
            from ..core.dask_executor import require_visible

            require_visible(client, self.name, can_open)

    def __getstate__(self) -> dict[str, Any]:
        """What a Dask worker needs to read blocks for itself."""
        return {key: value for key, value in vars(self).items() if key not in ("survey", "tags")}

    def choose(self, text: str | None) -> "Cube":
        """Use the bands that BANDS names, less those that are flagged bad or mostly missing."""
        named = choose_bands(text or "", self.bands)
        self._leave_out("not in BANDS", sorted({*self.bands} - {*named}, key=lambda b: b.number))
        bands = self._leave_out("flagged bad", [band for band in named if band.bad], named)
        if empty := self._survey(bands):
            self._survey(self._leave_out("missing in most pixels", empty, bands))
        return self._require_pixels()

    def use(self, bands: Sequence[Band]) -> "Cube":
        """Use just these bands, which a model needs."""
        if empty := [band for band in bands if band.bad] or self._survey(bands):
            raise HsiError(
                f"The model needs {describe(empty)} of {self.title}, which is empty or flagged "
                "bad there: fit the model again with BANDS set to those that both scenes have."
            )
        return self._require_pixels()

    def _leave_out(self, reason: str, bands: list[Band], among: Sequence[Band] = ()) -> list[Band]:
        if bands:
            self.left_out[reason] = bands
            log.info("Left out %s: %s.", describe(bands), reason)
        numbers = {band.number for band in bands}
        rest = [band for band in among if band.number not in numbers]
        if among and not rest:
            raise HsiError(f"Every band of {self.title} is {reason}: there is nothing to work on.")
        return rest

    def _survey(self, bands: Sequence[Band]) -> list[Band]:
        """Reads these bands once, and returns those that are missing in most pixels."""
        self.used, self.n_features, self._store = tuple(bands), len(bands), None
        with open_raster(self.name) as dataset:
            self.reader = Reader(dataset, [band.number for band in bands])
            self._scaling = read_scaling(dataset, bands)
        self._occupied = self._tiles
        boxes = self.plan(0, self.n_features)
        # The survey fills the store, so a mosaic with boxes that it skips cannot have one.
        is_whole = sum(box.height * box.width for box in boxes) == self.shape[0] * self.shape[1]
        store = open_store(self.reader, self.shape) if is_whole else None
        is_raw = not self.tags.is_computed and not any(band.fingerprint for band in bands)
        seek_fill = is_raw and self.n_features >= MIN_BANDS_FOR_FILL

        def survey(box: Box) -> Survey:
            block = self._everything_in(box)
            if store:
                store.put(box, block.stored.reshape(*box.shape, -1))
            missing = self.reader.missing(block.stored)
            return Survey.of(block, missing, self._inside(box), self.shape, seek_fill)

        self.survey = reduce(Survey.merge, self.run(survey, boxes))
        self._store, self._occupied = store, self.survey.occupied
        self._fill = list(self.survey.fill)
        self.n_pixels = self.survey.complete - self.survey.fill_count
        self._has_gaps = self.survey.complete < self.shape[0] * self.shape[1]
        return [band for band, empty in zip(bands, self.survey.empty_bands, strict=True) if empty]

    def _require_pixels(self) -> "Cube":
        if self.survey.fill_count:
            log.warning(
                "Left out %s pixels of undeclared fill: they have the value %s in every band, "
                "which reaches the edge of the raster.",
                f"{self.survey.fill_count:,}",
                " or ".join(f"{value:g}" for value in sorted(self._fill)[:5]),
            )
        if not self.n_pixels:
            cause = "nodata or fill" if self._mask is None else "nodata, fill or outside MASK"
            raise HsiError(f"{self.title} has no valid pixel: every one is {cause}.")
        log.info(
            "%s: %s valid pixels, %d bands in use.",
            self.title,
            f"{self.n_pixels:,}",
            self.n_features,
        )
        return self

    @property
    def by_pixel(self) -> bool:
        """Whether blocks have each pixel's values together in memory."""
        return self.reader.by_pixel or isinstance(self._store, ScratchStore)

    def _everything_in(self, box: Box) -> Block:
        image = self._store.get(box) if self._store else self.reader.read(box)
        if image.strides[2] == image.itemsize:
            pixels = image.reshape(-1, self.n_features)
        else:
            pixels = image.transpose(2, 0, 1).reshape(self.n_features, -1).T
        return Block(box, np.ones(box.shape, bool), pixels, *self._scaling)

    def _inside(self, box: Box) -> Mask:
        inside = self.reader.footprint(box)
        return inside if self._mask is None else inside & self._mask(box)

    def read(self, box: Box) -> Block:
        block = self._everything_in(box)
        valid = self._inside(box).ravel()
        if self._has_gaps and (missing := self.reader.missing(block.stored)) is not None:
            valid &= ~missing.any(axis=1)
        if self._fill:
            valid &= ~(flat_pixels(block.stored) & np.isin(block.stored[:, 0], self._fill))
        if valid.all():
            return block
        return Block(
            box, valid.reshape(box.shape), take_pixels(block.stored, valid), *self._scaling
        )

    def plan(self, halo: int, n_features: int) -> list[Box]:
        tile = (1, self.shape[1]) if self._store else self.reader.tile
        boxes = plan_boxes(self.shape, tile, n_features, halo)
        top, left, height, length = np.transpose(self._occupied or boxes[:1])
        return [
            box
            for box in boxes
            if (
                (top < box.row + box.height)
                & (top + height > box.row)
                & (left < box.column + box.width)
                & (left + length > box.column)
            ).any()
        ]

    def run(self, task: Callable[[Box], T], boxes: list[Box]) -> Iterable[T]:
        if client := current().scheduler:
            from ..core.dask_executor import on_cluster

            return on_cluster(client, task, boxes)
        return on_threads(task, boxes)

    @cached_property
    def sample(self) -> Sample:
        """Valid pixels from all over the cube. The survey has them, unless most are invalid."""
        sample = Sample.joined(self.survey.samples)
        if len(sample.positions) < min(SAMPLE_SIZE, self.n_pixels):
            return Scene(self).sample(SAMPLE_SIZE, 0)
        positions, stored = sample.thinned(SAMPLE_SIZE, 0)
        return Sample(positions, scaled(stored, *self._scaling))

    @cached_property
    def identity(self) -> str | None:
        """Tells apart cubes that have no CRS to do so. What is made from a cube inherits it."""
        if self.grid.crs or self.tags.scene:
            return self.tags.scene
        with open_raster(self.name) as dataset:
            rows = [(row, row + 1) for row in (self.shape[0] * k // 4 for k in (1, 2, 3))]
            band = (dataset.count + 1) // 2
            values = [dataset.read(band, window=(row, (0, self.shape[1]))) for row in rows]
        return hashlib.sha256(np.asarray(values, np.float64).tobytes()).hexdigest()[:16]
