"""A raster of spectra or features, as a source of blocks."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from itertools import compress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..core.arrays import Pixels
from ..core.bands import Band, describe_bands
from ..core.block import Block, Box, scaled
from ..core.chain import Chain
from ..core.errors import HsiError, MissingBands
from ..core.executor import on_threads
from ..core.runtime import current, log
from ..core.sampling import Sample
from ..core.scene import BlockSource, Scene, Statistic
from ..core.stage import Transform
from .band_list import choose_bands
from .dataset import can_open, open_raster, title_of
from .describing import describe
from .kept_features import KeptFeatures
from .layout import Boxes, covered_pixels, plan_boxes
from .mask import both_masks, open_mask
from .mosaic import tile_boxes
from .reader import Reader, window_of
from .store import MemoryStore, ScratchStore, Store, open_store, unpacked_store
from .survey import SAMPLE_SEED, SAMPLE_SIZE, Note, Survey
from .validity.cubes import CubeValidity, flagged_bad, witnesses
from .validity.gaps import is_notable
from .validity.layers import LayerNodata
from .views import View, view_of

T = TypeVar("T")
Item = TypeVar("Item")
MAX_SURVEYS = 3  # that may each find a further kind of fill or absurd value
IDENTITY_DIGITS = 16  # of a hash; 64 bits are plenty to tell a user's cubes apart


class Cube(BlockSource):
    """Opening reads the header only. `choose` or `use` then settles its bands and valid pixels."""

    def __init__(self, source: Any, mask: Any = None, statistic: Statistic | None = None) -> None:
        """A `statistic` that a fit will need is taken during the survey, which spares a pass."""
        self._statistic = statistic
        with open_raster(source) as dataset:
            self.name: str = dataset.name
            self.header = describe(dataset)
            self._tiles = tile_boxes(dataset)
            # Nodata that QGIS has set on the layer is in the VRT's own values.
            self._view = None if LayerNodata.of(self.name).ranges else view_of(dataset)
        self.grid = self.header.grid
        self.tags = self.header.tags
        self.bands = list(self.header.bands)
        self.shape = self.grid.shape
        self.title = title_of(self.name)
        self.left_out: dict[str, list[Band]] = {}  # by reason
        self._mask = None if mask is None else open_mask(mask, self.grid)
        if self._view and self._view.mask:
            self._mask = both_masks(self._mask, open_mask(self._view.mask, self.grid))
        self._store: Store | None = None
        if client := current().scheduler:
            from ..core.dask_executor import require_visible

            require_visible(client, self.name, can_open)

    def __getstate__(self) -> dict[str, Any]:
        """What a Dask worker needs to read blocks for itself."""
        return {
            key: value
            for key, value in vars(self).items()
            if key not in ("survey", "tags", "header", "known")
        }

    def choose(self, text: str | None, among: Sequence[Band] = ()) -> "Cube":
        """Use the bands that BANDS names, less those that are flagged bad or mostly missing.

        A step that needs only some bands gives them as `among`, and the rest is not read.
        """
        named = choose_bands(text or "", self.bands)
        unnamed = sorted(set(self.bands) - set(named), key=lambda band: band.number)
        self._note_left_out(unnamed, reason="not in BANDS")
        named = [band for band in named if band in among] or named
        self._survey(self._without(named, flagged_bad(named), reason="flagged bad"))
        if empty := list(compress(self.used, self.survey.empty_bands(self._validity))):
            self._survey(self._without(self.used, empty, reason="missing in most pixels"))
        if costly := list(compress(self.used, self.survey.costly_bands())):
            share = self.survey.n_missing.max() / self.survey.n_with_data
            reason = f"missing in up to {share:.0%} of the pixels, which are kept instead"
            self._survey(self._without(self.used, costly, reason))
        return self._settled()

    def use(self, bands: Sequence[Band]) -> "Cube":
        """Use just these bands, which a model needs."""
        unusable = flagged_bad(bands)
        if not unusable:
            self._survey(bands)
            unusable = list(compress(bands, self.survey.empty_bands(self._validity)))
        if unusable:
            raise MissingBands(
                f"The model needs {describe_bands(unusable)} of {self.title}, which is empty or "
                "flagged bad there: fit the model again with BANDS set to those that both scenes "
                "have."
            )
        return self._settled()

    def _note_left_out(self, bands: list[Band], reason: str) -> None:
        if bands:
            self.left_out[reason] = bands
            log.info("Left out %s: %s.", describe_bands(bands), reason)

    def _without(self, bands: Sequence[Band], dropped: list[Band], reason: str) -> list[Band]:
        """`bands` less those `dropped`, of which the user is told. Some must remain."""
        self._note_left_out(dropped, reason)
        numbers = {band.number for band in dropped}
        rest = [band for band in bands if band.number not in numbers]
        if not rest:
            raise HsiError(f"Every band of {self.title} is {reason}: there is nothing to work on.")
        return rest

    def _survey(self, bands: Sequence[Band]) -> None:
        """Reads these bands, to count their valid pixels and to keep them if they fit."""
        self.used = tuple(bands)
        self.n_features = len(bands)
        vars(self).pop("sample", None)  # it is cached
        self.extremes = None
        self.known = {}
        self._kept: dict[str, KeptFeatures | None] = {}  # the latest, by its stages' fingerprint
        self._occupied = self._tiles
        numbers = [band.number for band in (*bands, *witnesses(self.header, bands))]
        header = self.header
        view = self._view if self._view and self._view.has_bands(numbers) else None
        if view:
            numbers = [view.numbers[number - 1] for number in numbers]
            header = replace(header, scale=view.scale.tolist(), offset=view.offset.tolist())
        self._scaling = header.scaling(bands)
        with open_raster(view.source if view else self.name) as dataset:
            self.reader = Reader(dataset, numbers)
            self._validity = CubeValidity(dataset, self.header, self.reader, len(bands), self._mask)
        self._store = self._store.narrowed(self.reader) if self._store else None
        for _ in range(MAX_SURVEYS):  # one, unless it finds something that changes the rules
            self.survey = self._survey_once()
            if not self.survey.teach(self._validity):
                break
        else:
            self.survey = self._survey_once()
        self._occupied = self.survey.occupied  # Dask workers are not sent the survey

    def _survey_once(self) -> Survey:
        if not self._store:
            self._store = unpacked_store(self.reader, self.shape)
        boxes = self.plan(halo=0, n_features=self.reader.n_bands)
        n_all_pixels = self.shape[0] * self.shape[1]
        area = min(covered_pixels(self._tiles), n_all_pixels)
        # The survey fills the store, so a mosaic with boxes that it skips cannot have one.
        is_whole = covered_pixels(boxes) == n_all_pixels
        store = open_store(self.reader, self.shape) if is_whole and not self._store else None

        def survey_of(box: Box) -> Survey:
            block = self._everything_in(box)
            if store:
                store.put(box, block.stored.reshape(*box.shape, -1))
            verdict = self._validity.judge(block, with_largest=True)
            survey = Survey.of(block, verdict, self._validity, self.shape, area)
            if self._statistic and verdict.is_complete.any():
                complete = block.subset(verdict.is_complete.reshape(box.shape))
                with np.errstate(all="ignore"):  # absurd values are found only afterwards
                    survey.statistic = self._statistic(self._in_use(complete))
            return survey

        survey = reduce(Survey.merge, self.run(survey_of, boxes))
        survey.is_all_valid &= is_whole
        self._store = self._store or store
        return survey

    def _settled(self) -> "Cube":
        """Bridges gaps if that is worth it, tells the user all, and refuses an empty cube."""
        survey = self.survey
        is_worth_it = is_notable(survey.n_bridgeable, survey.n_with_data)
        if is_worth_it and self._validity.is_raw:
            self._validity.bridge = survey.bridge()
        self.n_bridged = survey.n_bridgeable if self._validity.bridge else 0
        self.n_pixels = survey.n_complete + self.n_bridged
        self._validity.is_all_valid = survey.is_all_valid
        if survey.extremes is not None and not self.n_bridged:
            self.extremes = scaled(survey.extremes[:, : self.n_features], *self._scaling)
        if self._statistic and not self.n_bridged:
            self.known = {self._statistic: survey.statistic}
        for what, why, is_much in self.pixel_notes():
            (log.warning if is_much else log.info)("%s: %s.", what, why)
        if not self.n_pixels:
            cause = "nodata or fill" if self._mask is None else "nodata, fill or outside MASK"
            if survey.n_with_data:
                cause = "missing in some bands. Choose BANDS that have values in the same pixels"
            raise HsiError(f"{self.title} has no valid pixel: every one is {cause}.")
        log.info(
            "%s: %s valid pixels, %d bands in use.",
            self.title,
            f"{self.n_pixels:,}",
            self.n_features,
        )
        return self

    def pixel_notes(self) -> list[Note]:
        return self.survey.notes(self.used, self.n_bridged, self._validity.values.limit)

    @property
    def by_pixel(self) -> bool:
        """Whether blocks have each pixel's values together in memory."""
        return self.reader.by_pixel and not isinstance(self._store, ScratchStore)

    @property
    def stored_view(self) -> View:
        """Where the bands in use are stored, and how they are scaled."""
        scale, offset = (
            np.broadcast_to(neutral if one is None else one, self.n_features).astype(np.float64)
            for one, neutral in zip(self._scaling, (1, 0), strict=True)
        )
        source = self.reader.handles.name
        if Path(source).name.startswith(f"{Path(self.name).name}."):  # it goes when this one does
            numbers = [band.number for band in self.used]
            return View(self.name, numbers, np.ones(self.n_features), np.zeros(self.n_features))
        return View(source, self.reader.band_numbers[: self.n_features], scale, offset)

    def as_stored(self, values: Pixels, bands: Sequence[Band]) -> Pixels:
        """Values of some bands in use, as the file would store them."""
        scale, offset = self.header.scaling(bands)
        if offset is not None:
            values = values - offset
        return values if scale is None else values / scale

    def _everything_in(self, box: Box) -> Block:
        """A block with every pixel of a box, valid or not, in the memory order it came in."""
        image = self._store.get(box) if self._store else self.reader.read(box)
        is_by_pixel = image.strides[2] == image.itemsize
        if is_by_pixel:
            pixels = image.reshape(-1, self.reader.n_bands)
        else:
            pixels = image.transpose(2, 0, 1).reshape(self.reader.n_bands, -1).T
        return Block(box, np.ones(box.shape, bool), pixels)

    def read(self, box: Box) -> Block:
        valid, stored = self._validity.valid_pixels(self._everything_in(box))
        return self._in_use(Block(box, valid.reshape(box.shape), stored))

    def _in_use(self, block: Block) -> Block:
        """Without the witnesses, and with the scale and offset."""
        stored = block.stored[:, : self.n_features]
        if not stored.flags.forc:
            stored = np.ascontiguousarray(stored)
        return Block(block.box, block.valid, stored, *self._scaling)

    def plan(self, halo: int, n_features: int) -> list[Box]:
        is_in_memory = isinstance(self._store, MemoryStore)
        block_shape = (1, self.shape[1]) if is_in_memory else self.reader.block_shape
        boxes = plan_boxes(self.shape, block_shape, n_features, halo)
        occupied = Boxes(self._occupied or boxes[:1])
        return [box for box in boxes if occupied.overlapping(box)]

    def kept(self, stages: tuple[Transform, ...]) -> BlockSource | None:
        fingerprint = Chain(self.used, len(self.bands), stages).fingerprints[-1]
        if fingerprint not in self._kept:
            self._kept.clear()  # first, so that two never fill the disk together
            self._kept[fingerprint] = KeptFeatures.of(Scene(self, stages))
        return self._kept[fingerprint]

    def run(self, task: Callable[[Item], T], boxes: list[Item], n_bytes: float = 0) -> Iterable[T]:
        if client := current().scheduler:
            from ..core.dask_executor import on_cluster

            return on_cluster(client, task, boxes)
        return on_threads(task, boxes, n_bytes)

    @cached_property
    def sample(self) -> Sample:
        """Valid pixels from all over the cube. The survey has them, unless most are invalid."""
        sample = self.survey.sample
        if self.n_bridged or len(sample.positions) < min(SAMPLE_SIZE, self.n_pixels):
            return Scene(self).sample(SAMPLE_SIZE, SAMPLE_SEED)
        positions, stored = sample.thinned(SAMPLE_SIZE, SAMPLE_SEED)
        return Sample(
            positions, scaled(np.ascontiguousarray(stored[:, : self.n_features]), *self._scaling)
        )

    @cached_property
    def identity(self) -> str | None:
        """Tells apart cubes that have no CRS to do so. What is made from a cube inherits it."""
        if self.grid.crs or self.tags.scene:
            return self.tags.scene
        with open_raster(self.name) as dataset:
            middle_band = (dataset.count + 1) // 2
            rows = [dataset.height * quarter // 4 for quarter in (1, 2, 3)]
            windows = [window_of(Box(row, 0, height=1, width=dataset.width)) for row in rows]
            values = [dataset.read(middle_band, window=window) for window in windows]
        digest = hashlib.sha256(np.asarray(values, np.float64).tobytes())
        return digest.hexdigest()[:IDENTITY_DIGITS]
