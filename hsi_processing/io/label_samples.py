"""Labels to learn from. Of very many, a sample that still knows their patches and their extent."""

from dataclasses import replace

import numpy as np

from ..core.arrays import Indices, Mask
from ..core.block import Box
from ..core.errors import HsiError
from ..core.limits import MAX_TRAINING_PIXELS
from ..core.pixel_set import PixelSet
from ..core.sampling import random_keys, stratum_quotas
from ..core.scene import Scene
from ..core.targets import Labels, Whole
from .grid import Grid
from .label_stream import LabelStream, on_strips
from .labels import NO_DATA, LabelSource
from .reference import read_reference

SAMPLE_SIZE = 2 * MAX_TRAINING_PIXELS  # so that a step can still draw its own from it


def read_for_learning(source: LabelSource, grid: Grid, scene: Scene | None = None) -> Labels:
    """A sample is drawn from the valid pixels of `scene`."""
    reference = read_reference(source, grid, counts_outside=False)
    if not (stream := reference.stream):
        return reference.labels
    return sample_of(on_valid_pixels(stream, scene) if scene else stream)


def on_valid_pixels(stream: LabelStream, scene: Scene) -> LabelStream:
    height, width = scene.shape
    if scene.n_pixels == height * width:
        return stream
    bits = np.packbits(np.zeros((1, width), bool), axis=1).repeat(height, axis=0)

    def rows_of(box: Box) -> Mask:
        return np.unpackbits(bits[box.row : box.row + box.height], axis=1, count=width).view(bool)

    for box, valid in scene.map(lambda block: (block.box, block.valid)):
        rows = rows_of(box)
        rows[:, box.column : box.column + box.width] = valid
        bits[box.row : box.row + box.height] = np.packbits(rows, axis=1)
    stream = stream.within(lambda box: rows_of(box)[:, box.column : box.column + box.width])
    if not stream.counts.any():
        raise HsiError(NO_DATA)
    return stream


def sample_of(stream: LabelStream) -> Labels:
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
