"""A scene as a fit sees it: something to make passes over, wherever its pixels are kept."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain, takewhile
from typing import Any, Protocol, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from .arrays import Image, Indices, Mask, Pixels, dilated, transposed, union
from .block import Block, Box
from .sampling import Sample, random_keys
from .stage import FeatureStage, SpatialTransform, Transform

T = TypeVar("T")
BYTES_PER_VALUE = 10  # of a block at work: as float32, with its copies
MAX_OVERLAP = 1.3  # how often, on average, margins may have a pass compute each pixel
SURPLUS_DEVIATIONS = 8  # so many above its size, a random draw never falls short in practice


class Mergeable(Protocol):
    def merge(self, other: Any) -> Any: ...


M = TypeVar("M", bound=Mergeable)
Statistic = Callable[[Block], Mergeable]


class BlockSource(ABC):
    """Where blocks come from: a file (io/cube.py) or an array."""

    shape: tuple[int, int]
    n_features: int
    n_pixels: int  # that are valid
    extremes: Pixels | None = None  # 2 × features: both ends of each, if known without a pass
    known: Mapping[Statistic, Any] = {}  # what `Scene.reduce` would give, likewise

    @abstractmethod
    def read(self, box: Box) -> Block: ...

    @abstractmethod
    def plan(self, halo: int, n_features: int) -> list[Box]:
        """Boxes that cover the valid pixels, sized for work on so many features and a halo."""

    def run(self, task: Callable[[Box], T], boxes: list[Box], n_bytes: float = 0) -> Iterable[T]:
        """`n_bytes` is what a task holds, if that may be more than `plan` could allow for."""
        return map(task, boxes)

    def kept(self, stages: tuple[Transform, ...]) -> "BlockSource | None":
        """This source through those stages, computed once, if it has somewhere to keep that."""
        return None


class ArraySource(BlockSource):
    def __init__(self, image: Image, valid: Mask) -> None:
        self.shape = valid.shape
        self.n_features = image.shape[2]
        self.n_pixels = int(valid.sum())
        self._whole = Block(Box(0, 0, *self.shape), valid, image[valid])

    def read(self, box: Box) -> Block:
        return self._whole.cropped(box)

    def plan(self, halo: int, n_features: int) -> list[Box]:
        return [self._whole.box]


@dataclass(frozen=True)
class Scene:
    """A source seen through some stages. Nothing is computed until a pass is made.

    A pixel's position is its row × the scene's width + its column.
    """

    source: BlockSource
    stages: tuple[FeatureStage, ...] = ()
    reserved_features: int = 0  # values per pixel that a pass will add; blocks leave room for them
    by_band: bool = False  # whether blocks get each band's values together in memory, at any cost

    @staticmethod
    def of(image: Image, valid: Mask | None = None) -> "Scene":
        """A scene in memory, from rows × columns × bands."""
        if valid is None:
            valid = np.ones(image.shape[:2], bool)
        return Scene(ArraySource(image, valid))

    @property
    def shape(self) -> tuple[int, int]:
        return self.source.shape

    @property
    def n_pixels(self) -> int:
        return self.source.n_pixels

    @property
    def n_features(self) -> int:
        return self.stages[-1].n_outputs if self.stages else self.source.n_features

    @property
    def halo(self) -> int:
        return sum(stage.halo for stage in self.stages if isinstance(stage, SpatialTransform))

    def through(self, *stages: FeatureStage) -> "Scene":
        return replace(self, stages=self.stages + stages)

    @property
    def _most_features(self) -> int:
        outputs = [stage.n_outputs for stage in self.stages]
        return max(self.source.n_features, self.reserved_features, *outputs)

    def boxes(self) -> list[Box]:
        return self.source.plan(self.halo, self._most_features)

    def _run(self, task: Callable[[Box], list[T]], boxes: list[Box]) -> Iterator[T]:
        """A margin sets a least size for blocks, whatever the budget."""
        grown = [box.grown(self.halo, self.shape) for box in boxes]
        n_values = max((box.height * box.width for box in grown), default=0) * self._most_features
        return chain.from_iterable(self.source.run(task, boxes, n_values * BYTES_PER_VALUE))

    def read(self, box: Box, wanted: Callable[[Block], Mask] | None = None) -> Block:
        """One box, through the stages. `wanted` drops pixels as early as the stages allow."""
        margin = self.halo
        whole = box.grown(margin, self.shape)
        block = self.source.read(whole)
        keep = wanted(block) if wanted and margin and not block.is_empty else None
        if keep is not None:
            block = block.subset(dilated(keep, margin))
        if self.by_band:
            block = replace(block, stored=transposed(block.stored).T)
        pending: list[Transform] = []
        for stage in self.stages:
            if isinstance(stage, Transform):
                pending.append(stage)
            elif not block.is_empty:
                margin -= stage.halo
                part = box.grown(margin, self.shape)
                only = None if keep is None or margin else keep[block.box.within(whole)]
                block = block.transformed(pending).filtered(stage, part, only)
                pending = []
        if wanted and not block.is_empty:
            block = block.subset(wanted(block))
        if block.is_empty:
            return Block(box, np.zeros(box.shape, bool), np.empty((0, self.n_features), np.float32))
        return block.transformed(pending)

    def map(self, function: Callable[[Block], T]) -> Iterator[T]:
        """One pass: `function` of each block that has valid pixels, in a fixed order."""
        return self._pass(function, self.boxes())

    def reduce(self, function: Callable[[Block], M]) -> M:
        """One pass that merges the blocks' statistics."""
        if not self.stages and function in self.source.known:
            return cast(M, self.source.known[function])
        return reduce(lambda total, part: total.merge(part), self.map(function))

    def map_with_halo(self, function: Callable[[Block, Box], T], halo: int) -> Iterator[T]:
        """One pass over blocks with a margin. The `Box` is the part that the block answers for."""

        def task(box: Box) -> list[T]:
            block = self.read(box.grown(halo, self.shape))
            return [] if block.is_empty else [function(block, box)]

        # A thin margin is cheaper on strips than square blocks are.
        return self._run(task, self.boxes())

    def sample(self, size: int, seed: int) -> Sample:
        """`size` valid pixels spread over the scene (or all of them), in order of position."""
        # More than `size` pixels pass this cut-off, which spares the stages all the others.
        cutoff = (size + SURPLUS_DEVIATIONS * np.sqrt(size) + SURPLUS_DEVIATIONS) / self.n_pixels

        def wanted(block: Block) -> Mask:
            keys = random_keys(block.positions(self.shape[1]), seed)
            return block.to_image(keys < cutoff, fill=False)

        parts = self._pass(self._as_sample, self.boxes(), wanted)
        return Sample.joined(parts).thinned(size, seed)

    def at(self, positions: Indices) -> Sample:
        """The pixels at some ascending positions, less any that are not valid."""
        nothing = Sample(positions[:0], np.empty((0, self.n_features), np.float32))
        return Sample.joined([nothing, *self._pass_at(positions, self._as_sample)])

    def apply_at(
        self, positions: Indices, function: Callable[[Pixels], NDArray[Any]]
    ) -> NDArray[Any]:
        """`function(self.at(positions).pixels)`, without holding those pixels."""

        def applied(block: Block) -> Sample:
            return Sample(block.positions(self.shape[1]), block.apply(function))

        return Sample.joined(self._pass_at(positions, applied)).pixels

    def _pass_at(self, positions: Indices, function: Callable[[Block], T]) -> Iterator[T]:
        scene_width = self.shape[1]

        def inside(box: Box) -> Mask:
            span = [box.row * scene_width, (box.row + box.height) * scene_width]
            first, last = np.searchsorted(positions, span)
            rows, columns = np.divmod(positions[first:last], scene_width)
            here = (columns >= box.column) & (columns < box.column + box.width)
            mask = np.zeros(box.shape, bool)
            mask[rows[here] - box.row, columns[here] - box.column] = True
            return mask

        boxes = [box for box in self.boxes() if inside(box).any()]
        return self._pass(function, boxes, wanted=lambda block: inside(block.box))

    def valid_among(self, positions: Indices) -> Indices:
        """Those of some ascending positions that are valid, without holding their pixels."""

        parts = self._pass_at(positions, lambda block: block.positions(self.shape[1]))
        return union(parts)

    def _as_sample(self, block: Block) -> Sample:
        return Sample(block.positions(self.shape[1]), block.pixels)

    def _sparing_margins(self, boxes: list[Box]) -> "Scene":
        """The same scene. Where the boxes' margins overlap much, its first stages are kept."""
        first = tuple(takewhile(lambda stage: isinstance(stage, Transform), self.stages))
        n_read = sum(math.prod(box.grown(self.halo, self.shape).shape) for box in boxes)
        is_narrowed = first and first[-1].n_outputs < self.source.n_features
        if not is_narrowed or n_read <= MAX_OVERLAP * math.prod(self.shape):
            return self
        kept = self.source.kept(cast(tuple[Transform, ...], first))
        return replace(self, source=kept, stages=self.stages[len(first) :]) if kept else self

    def _pass(
        self,
        function: Callable[[Block], T],
        boxes: list[Box],
        wanted: Callable[[Block], Mask] | None = None,
    ) -> Iterator[T]:
        scene = self._sparing_margins(boxes)

        def task(box: Box) -> list[T]:
            block = scene.read(box, wanted)
            return [] if block.is_empty else [function(block)]

        return self._run(task, boxes)
