"""Splits labelled pixels, choosing from the data what the user left open."""

from dataclasses import dataclass

from ..assessment.geometry import correlation_range
from ..assessment.splits import Split, block_size_for, split_pixels
from ..core.errors import HsiError
from ..core.runtime import log
from ..core.targets import Examples, Labels
from ..features.pca import fit_pca
from ..features.projection import Projection
from ..numerics.moments import Moments
from .inputs import Input

LIKENESS_COMPONENTS = 5  # enough of each pixel to measure how far likeness reaches


@dataclass(frozen=True)
class SplitRule:
    method: str = "blocks"
    train_fraction: float = 0.5
    train_count: int = 0
    buffer: float | None = None
    block_size: int = 0


def leading_components(source: Input) -> Projection:
    n_components = min(source.cube.n_features, LIKENESS_COMPONENTS)
    projection, _ = fit_pca(Moments.of(source.cube.sample.pixels), n_components, standardize=True)
    return projection


def split_examples(examples: Examples[Labels], rule: SplitRule, seed: int) -> tuple[Split, str]:
    """The split, and a description of it. The examples' pixels are `leading_components`."""
    coordinates = examples.coordinates
    classes = examples.targets.classes
    buffer = rule.buffer
    if buffer is None:
        is_random = rule.method == "random"
        buffer = 0 if is_random else correlation_range(coordinates, classes, examples.pixels)
    block_size = rule.block_size or block_size_for(coordinates, buffer)
    split = split_pixels(
        coordinates,
        classes,
        rule.method,
        rule.train_fraction,
        rule.train_count,
        buffer,
        block_size,
        seed,
    )
    if not split.test.any():
        raise HsiError(
            "No pixel is left for testing: label more patches, farther apart, or lower BUFFER."
        )
    units = {
        "blocks": f"blocks of {block_size} pixels",
        "polygons": "whole polygons",
        "random": "random pixels",
    }
    description = units[rule.method]
    if buffer:
        description += f", with a buffer of {buffer:g} pixels"
    log.info("Split by %s.", description)
    _log_side("training", examples.targets.subset(split.train))
    _log_side("test", examples.targets.subset(split.test))
    return split, description


def _log_side(side: str, labels: Labels) -> None:
    log.info("%s %s pixels: %s.", f"{len(labels):,}", side, labels.summary())
    if labels.empty_classes:
        log.warning(
            "No %s pixel has the class %s: its labels are too few or too close together.",
            side,
            ", ".join(labels.empty_classes),
        )
