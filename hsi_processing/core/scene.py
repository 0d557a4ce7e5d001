"""A scene as a fit sees it: something to make passes over, wherever its pixels are kept."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Protocol, TypeVar

import numpy as np

from .arrays import Image, Indices, Mask
from .block import Block, Box
from .sampling import Sample
from .stage import SpatialTransform, Transform

T = TypeVar("T")
FeatureStage = Transform | SpatialTransform


class Mergeable(Protocol):
    def merge(self, other: Any) -> Any: ...


M = TypeVar("M", bound=Mergeable)


class Source(ABC):
    """Where blocks come from: a file (io/cube.py) or an array."""

    shape: tuple[int, int]
    width: int  # features per pixel
    count: int  # valid pixels

    @abstractmethod
    def read(self, box: Box) -> Block: ...

    @abstractmethod
    def plan(self, halo: int, width: int) -> list[Box]:
        """Boxes that cover the valid pixels, sized for work on `width` features and a halo."""

    def run(self, task: Callable[[Box], T], boxes: list[Box]) -> Iterable[T]:
        return map(task, boxes)


class ArraySource(Source):
    def __init__(self, image: Image, valid: Mask) -> None:
        self.shape, self.width, self.count = valid.shape, image.shape[2], int(valid.sum())
        self.whole = Block(Box(0, 0, *self.shape), valid, image[valid])

    def read(self, box: Box) -> Block:
        return self.whole.cropped(box)

    def plan(self, halo: int, width: int) -> list[Box]:
        return [self.whole.box]


@dataclass(frozen=True)
class Scene:
    """A source seen through some stages. Nothing is computed until a pass is made.

    A pixel's position is its row × the scene's width + its column.
    """

    source: Source
    stages: tuple[FeatureStage, ...] = ()
    room: int = 0  # values per pixel that a pass will add, for which blocks must leave room

    @staticmethod
    def of(image: Image, valid: Mask | None = None) -> "Scene":
        """A scene in memory, from rows × columns × bands."""
        return Scene(ArraySource(image, np.ones(image.shape[:2], bool) if valid is None else valid))

    @property
    def shape(self) -> tuple[int, int]:
        return self.source.shape

    @property
    def count(self) -> int:
        return self.source.count

    @property
    def width(self) -> int:
        return self.stages[-1].width if self.stages else self.source.width

    @property
    def halo(self) -> int:
        return sum(stage.halo for stage in self.stages if isinstance(stage, SpatialTransform))

    def through(self, *stages: FeatureStage) -> "Scene":
        return replace(self, stages=self.stages + stages)

    def boxes(self) -> list[Box]:
        widest = max(part.width for part in (self.source, *self.stages))
        return self.source.plan(self.halo, max(widest, self.room))

    def read(self, box: Box, wanted: Callable[[Block], Mask] | None = None) -> Block:
        """One box, through the stages. `wanted` drops pixels as early as the stages allow."""
        margin = self.halo
        block = self.source.read(box.grown(margin, self.shape))
        pending: list[Transform] = []
        for stage in self.stages:
            if isinstance(stage, Transform):
                pending.append(stage)
            elif len(block.stored):
                margin -= stage.halo
                block = block.transformed(pending).filtered(stage, box.grown(margin, self.shape))
                pending = []
        if wanted and len(block.stored):
            block = block.only(wanted(block))
        if not len(block.stored):
            return Block(box, np.zeros(box[2:], bool), np.empty((0, self.width), np.float32))
        return block.transformed(pending)

    def map(self, function: Callable[[Block], T]) -> Iterator[T]:
        """One pass: `function` of each block that has valid pixels, in a fixed order."""
        return self._pass(function, self.boxes())

    def reduce(self, function: Callable[[Block], M]) -> M:
        """One pass that merges the blocks' statistics."""
        return reduce(lambda total, part: total.merge(part), self.map(function))

    def map_with_halo(self, function: Callable[[Block, Box], T], halo: int) -> Iterator[T]:
        """One pass over blocks with a margin. The `Box` is the part that the block answers for."""

        def task(box: Box) -> list[T]:
            block = self.read(box.grown(halo, self.shape))
            return [function(block, box)] if len(block.stored) else []

        # A thin margin is cheaper on strips than square blocks are.
        return (item for items in self.source.run(task, self.boxes()) for item in items)

    def sample(self, size: int, seed: int) -> Sample:
        """`size` valid pixels spread over the scene (or all of them), in order of position."""
        columns = self.shape[1]
        # Far more than `size` pixels pass this cut-off, which spares the stages all the others.
        cutoff = (size + 8 * np.sqrt(size) + 8) / self.count

        def wanted(block: Block) -> Mask:
            return block.spread(Sample.keys(block.positions(columns), seed) < cutoff, False)

        parts = self._pass(
            lambda block: Sample(block.positions(columns), block.pixels), self.boxes(), wanted
        )
        return Sample.joined(parts).thinned(size, seed)

    def at(self, positions: Indices) -> Sample:
        """The pixels at some ascending positions, less any that are not valid."""
        columns = self.shape[1]

        def inside(box: Box) -> Mask:
            first, last = np.searchsorted(
                positions, [box.row * columns, (box.row + box.height) * columns]
            )
            row, column = np.divmod(positions[first:last], columns)
            here = (column >= box.column) & (column < box.column + box.width)
            mask = np.zeros((box.height, box.width), bool)
            mask[row[here] - box.row, column[here] - box.column] = True
            return mask

        parts = self._pass(
            lambda block: Sample(block.positions(columns), block.pixels),
            [box for box in self.boxes() if inside(box).any()],
            lambda block: inside(block.box),
        )
        nothing = Sample(positions[:0], np.empty((0, self.width), np.float32))
        return Sample.joined([nothing, *parts])

    def _pass(
        self,
        function: Callable[[Block], T],
        boxes: list[Box],
        wanted: Callable[[Block], Mask] | None = None,
    ) -> Iterator[T]:
        def task(box: Box) -> list[T]:
            block = self.read(box, wanted)
            return [function(block)] if len(block.stored) else []

        return (item for items in self.source.run(task, boxes) for item in items)
