"""Labels to learn from. Of very many, a sample that still knows their patches and their extent."""

from dataclasses import replace

import numpy as np

from ..core.arrays import Indices
from ..core.block import Box
from ..core.limits import MAX_TRAINING_PIXELS
from ..core.pixel_set import PixelSet
from ..core.sampling import random_keys, stratum_quotas
from ..core.targets import Labels, Whole
from .grid import Grid
from .label_stream import LabelStream, on_strips
from .labels import LabelSource
from .reference import read_reference

SAMPLE_SIZE = 2 * MAX_TRAINING_PIXELS  # so that a step can still draw its own from it


def read_for_learning(source: LabelSource, grid: Grid) -> Labels:
    reference = read_reference(source, grid, counts_outside=False)
    return _sample_of(reference.stream) if reference.stream else reference.labels


def _sample_of(stream: LabelStream) -> Labels:
    chances = stratum_quotas(stream.counts, SAMPLE_SIZE) / np.maximum(stream.counts, 1)

    def of_strip(strip: Box) -> tuple[Indices, PixelSet]:
        places = stream.places(strip)
        classes = places[places >= 0]
        positions = np.flatnonzero(places >= 0) + strip.row * strip.width
        is_drawn = random_keys(positions, seed=0) < chances[classes]
        return np.array([positions[is_drawn], classes[is_drawn]]), PixelSet.of(positions)

    drawn, labelled = zip(*on_strips(of_strip, stream.grid), strict=True)
    positions, classes = np.hstack(drawn)
    patches = stream.patches(positions).at_positions
    whole = Whole(PixelSet.union(labelled), positions, patches, stream.is_wall_to_wall)
    return replace(stream.sample, positions=positions, classes=classes, whole=whole)
