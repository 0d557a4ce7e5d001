"""What is known of some pixels of a grid: their classes, or measured values."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from .arrays import Indices, Mask, Pixels
from .legend import Legend
from .patches import find_patches, is_wall_to_wall
from .pixel_set import PixelSet
from .sampling import stratified_subsample
from .scene import Scene

T = TypeVar("T", bound="Targets")
T_co = TypeVar("T_co", bound="Targets", covariant=True)


@dataclass(frozen=True)
class Targets(ABC):
    positions: Indices  # row × the grid's width + column, ascending

    def __len__(self) -> int:
        return len(self.positions)

    @property
    @abstractmethod
    def matrix(self) -> Pixels:
        """Pixels × outputs: what a least-squares learner should put out."""

    @property
    @abstractmethod
    def strata(self) -> Indices:
        """Groups, counted from 0, that every fold and every subsample should have some of."""

    @abstractmethod
    def subset(self: T, keep: Mask | Indices) -> T: ...

    def patches(self, scene_width: int) -> tuple[Indices, bool]:
        """Each pixel's patch, and whether they are wall to wall."""
        coordinates = coordinates_of(self.positions, scene_width)
        return find_patches(coordinates, self.strata), is_wall_to_wall(coordinates, self.strata)


class Whole(NamedTuple):
    """What a sample cannot show of the labels that it was drawn from."""

    pixels: PixelSet
    sampled: Indices  # positions
    patches: Indices  # of those
    is_wall_to_wall: bool


@dataclass(frozen=True)
class Labels(Targets):
    classes: Indices  # places in the legend
    legend: Legend
    is_text: bool = False  # then the ids are ours, and mean nothing to another file
    whole: Whole | None = None  # where these are a sample of more than can be held

    @property
    def pixels(self) -> PixelSet:
        """All that are labelled."""
        return self.whole.pixels if self.whole else PixelSet.of(self.positions)

    def patches(self, scene_width: int) -> tuple[Indices, bool]:
        if not self.whole:
            return super().patches(scene_width)
        rows = np.searchsorted(self.whole.sampled, self.positions)
        return self.whole.patches[rows], self.whole.is_wall_to_wall

    @property
    def n_classes(self) -> int:
        return len(self.legend)

    @property
    def matrix(self) -> Pixels:
        return np.eye(self.n_classes, dtype=np.float32)[self.classes]

    @property
    def strata(self) -> Indices:
        return self.classes

    def subset(self, keep: Mask | Indices) -> "Labels":
        return replace(self, positions=self.positions[keep], classes=self.classes[keep])

    @property
    def counts(self) -> Indices:
        return np.bincount(self.classes, minlength=self.n_classes)

    @property
    def empty_classes(self) -> list[str]:
        return [self.legend.names[index] for index in np.flatnonzero(self.counts == 0)]

    def without_empty_classes(self) -> "Labels":
        present, classes = np.unique(self.classes, return_inverse=True)
        return replace(self, classes=classes, legend=self.legend.subset(present))

    def summary(self) -> str:
        return summary(self.legend, self.counts)


def summary(legend: Legend, counts: Indices) -> str:
    return ", ".join(f"{name}: {count:,}" for name, count in zip(legend.names, counts, strict=True))


@dataclass(frozen=True)
class Measurements(Targets):
    values: Pixels  # pixels × quantities
    names: tuple[str, ...] = ()

    @property
    def matrix(self) -> Pixels:
        return self.values

    @property
    def strata(self) -> Indices:
        return np.zeros(len(self), np.int64)

    def subset(self, keep: Mask | Indices) -> "Measurements":
        return replace(self, positions=self.positions[keep], values=self.values[keep])

    def of_quantities(self, columns: Indices) -> "Measurements":
        names = tuple(self.names[column] for column in columns)
        return replace(self, values=self.values[:, columns], names=names)


def coordinates_of(positions: Indices, scene_width: int) -> Indices:
    """Pixels × (row, column)."""
    return np.column_stack(np.divmod(positions, scene_width))


@dataclass(frozen=True)
class Examples(Generic[T_co]):
    """Pixels with both features and a target: what a learner is given."""

    targets: T_co
    pixels: Pixels
    coordinates: Indices  # pixels × (row, column)
    patches: Indices | None  # of each pixel; None where the targets are wall to wall
    map_patches: Indices | None = None  # there, the patches, which can be counted but are no fields

    @staticmethod
    def of(scene: Scene, targets: T, keep: Indices | slice = slice(None)) -> "Examples[T]":
        """Those of the targets, or of some to `keep`, that lie on valid pixels of a scene."""
        coordinates = coordinates_of(targets.positions, scene.shape[1])
        patches, is_map = targets.patches(scene.shape[1])  # before gaps cut them to pieces
        sample = scene.at(targets.positions[keep])
        rows = np.searchsorted(targets.positions, sample.positions)
        return Examples(
            targets.subset(rows),
            sample.pixels,
            coordinates[rows],
            patches=None if is_map else patches[rows],
            map_patches=patches[rows] if is_map else None,
        )

    def __len__(self) -> int:
        return len(self.targets)

    def subset(self, keep: Mask | Indices) -> "Examples[T_co]":
        patches = (None if one is None else one[keep] for one in (self.patches, self.map_patches))
        return Examples(
            self.targets.subset(keep), self.pixels[keep], self.coordinates[keep], *patches
        )

    def thinned(self, size: int, seed: int) -> "Examples[T_co]":
        """About `size` of them, sparing the small strata."""
        if len(self) <= size:
            return self
        targets = self.targets
        return self.subset(stratified_subsample(targets.positions, targets.strata, size, seed))
