"""Splits labelled pixels, choosing from the data what the user left open."""

from ..assessment.geometry import correlation_range
from ..assessment.splits import Split, block_size_for, split_pixels
from ..core.errors import HsiError
from ..core.runtime import log
from ..core.targets import Examples, Labels
from ..features.pca import fit_pca
from ..features.projection import Projection
from ..numerics.moments import Moments
from .source import Source


def leading_components(source: Source) -> Projection:
    """Enough of each pixel to measure how far likeness reaches."""
    return fit_pca(
        Moments.of(source.cube.sample.pixels), min(source.cube.n_features, 5), standardize=True
    )[0]


def split_examples(
    examples: Examples[Labels],
    method: str,
    fraction: float,
    count: int,
    buffer: float | None,
    block_size: int,
    seed: int,
) -> tuple[Split, str]:
    """The split, and a description of it. The examples' pixels are `leading_components`."""
    places, classes = examples.coordinates, examples.targets.classes
    if buffer is None:
        buffer = 0 if method == "random" else correlation_range(places, classes, examples.pixels)
    block_size = block_size or block_size_for(places, buffer)
    split = split_pixels(places, classes, method, fraction, count, buffer, block_size, seed)
    if not split.test.any():
        raise HsiError(
            "No pixel is left for testing: label more patches, farther apart, or lower BUFFER."
        )
    units = {
        "blocks": f"blocks of {block_size} pixels",
        "polygons": "whole polygons",
        "random": "random pixels",
    }
    description = units[method] + (f", with a buffer of {buffer:g} pixels" if buffer else "")
    log.info("Split by %s.", description)
    for side, keep in (("training", split.train), ("test", split.test)):
        part = examples.targets.subset(keep)
        log.info("%s %s pixels: %s.", f"{len(part):,}", side, part.summary())
        if absent := [
            name for name, n in zip(part.legend.names, part.counts, strict=True) if not n
        ]:
            log.warning(
                "No %s pixel has the class %s: its labels are too few or too close together.",
                side,
                ", ".join(absent),
            )
    return split, description
