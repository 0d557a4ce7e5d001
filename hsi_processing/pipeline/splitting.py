"""Splits labelled pixels, choosing from the data what the user left open."""

from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..assessment.geometry import correlation_range
from ..assessment.splits import block_size_for, split_pixels
from ..core.arrays import Indices, Mask
from ..core.errors import HsiError
from ..core.legend import Legend
from ..core.patches import find_patches, is_wall_to_wall
from ..core.runtime import log
from ..core.targets import Labels, summary
from ..features.pca import fit_pca
from ..features.projection import Projection
from ..numerics.moments import Moments
from .inputs import Input, read_examples

NO_TEST = "No pixel is left for testing: label more patches, farther apart, or lower BUFFER."
LIKENESS_COMPONENTS = 5  # enough of each pixel to measure how far likeness reaches


@dataclass(frozen=True)
class SplitRule:
    method: str = "auto"
    train_fraction: float = 0.5
    train_count: int = 0
    buffer: float | None = None
    block_size: int = 0


class SplitCounts(NamedTuple):
    """Of each class's pixels."""

    legend: Legend
    train: Indices
    test: Indices

    @property
    def untested(self) -> list[str]:
        return list(compress(self.legend.names, (self.test == 0) & (self.train > 0)))

    def tell(self) -> None:
        for side, counts in (("training", self.train), ("test", self.test)):
            log.info("%s %s pixels: %s.", f"{counts.sum():,}", side, summary(self.legend, counts))
        if self.untested:
            log.warning(
                "No test pixel has the class %s, which stays untested: label more patches of it, "
                "farther apart.",
                ", ".join(self.untested),
            )


@dataclass(frozen=True)
class SplitSides:
    train: Labels
    test: Labels
    shared: Indices  # the positions, on either side, whose patch is on the other side too
    description: str
    counts: SplitCounts  # of all pixels, also where the sides are samples
    test_step: int = 1  # the test has one pixel of each square of this side


def split_input(source: Input, labels: Labels, rule: SplitRule, seed: int) -> SplitSides:
    """Splits the labels that lie on an input's valid pixels."""
    examples = read_examples(source.scene.through(leading_components(source)), labels)
    labels = examples.targets
    coordinates = examples.coordinates
    method = method_of(rule, is_wall_to_wall(coordinates, labels.classes))
    buffer = rule.buffer
    if buffer is None:
        is_random = method == "random"
        buffer = 0 if is_random else correlation_range(coordinates, labels.classes, examples.pixels)
    block_size = rule.block_size or block_size_for(coordinates, buffer)
    split = split_pixels(
        coordinates,
        labels.classes,
        method,
        rule.train_fraction,
        rule.train_count,
        buffer,
        block_size,
        seed,
    )
    patches = find_patches(coordinates, labels.classes)
    if not split.test.any():
        if method == "polygons" and patches.max() < labels.n_classes:
            raise HsiError(
                "No pixel is left for testing: every class is a single patch, so label a second "
                "patch of each. METHOD=blocks would only test other parts of the same patches."
            )
        raise HsiError(NO_TEST)
    description = describe_split(method, block_size, buffer)
    log.info("Split by %s.", description)
    is_shared = in_shared_patches(patches, split.train, split.test, method)
    train, test = labels.subset(split.train), labels.subset(split.test)
    counts = SplitCounts(labels.legend, train.counts, test.counts)
    counts.tell()
    return SplitSides(train, test, labels.positions[is_shared], description, counts)


def in_shared_patches(patches: Indices, is_train: Mask, is_test: Mask, method: str) -> Mask:
    """Which pixels have a patch that lies on both sides."""
    if method == "regions":  # where a patch is a whole class, it is no field that could be shared
        return np.zeros(len(patches), bool)
    return np.isin(patches, np.intersect1d(patches[is_train], patches[is_test]))


def describe_split(method: str, block_size: int, buffer: float) -> str:
    units = {
        "blocks": f"blocks of {block_size} pixels",
        "polygons": "whole polygons",
        "regions": "separate regions",
        "random": "random pixels",
    }
    return f"{units[method]}, with a buffer of {buffer:g} pixels" if buffer else units[method]


def method_of(rule: SplitRule, is_map: bool) -> str:
    if rule.method != "auto":
        return rule.method
    if rule.block_size:
        return "blocks"
    return "regions" if is_map else "polygons"


def leading_components(source: Input) -> Projection:
    n_components = min(source.cube.n_features, LIKENESS_COMPONENTS)
    projection, _ = fit_pca(Moments.of(source.cube.sample.pixels), n_components, standardize=True)
    return projection
