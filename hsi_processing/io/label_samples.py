"""Labels to learn from. Of very many, a sample that still knows their patches and their extent."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..core.arrays import Indices, Mask
from ..core.block import Box
from ..core.errors import HsiError
from ..core.limits import MAX_TRAINING_PIXELS
from ..core.packed_mask import PackedMask
from ..core.pixel_set import PixelSet
from ..core.sampling import random_keys, stratum_quotas
from ..core.scene import Scene
from ..core.targets import Labels, Whole
from .grid import Grid
from .label_stream import LabelStream, Places, on_strips
from .labels import NO_DATA, LabelSource
from .reference import read_reference

SAMPLE_SIZE = 2 * MAX_TRAINING_PIXELS  # so that a step can still draw its own from it


def read_for_learning(source: LabelSource, grid: Grid, scene: Scene | None = None) -> Labels:
    """A sample is drawn from the valid pixels of `scene`."""
    reference = read_reference(source, grid, counts_outside=False)
    if not (stream := reference.stream):
        return reference.labels
    return sample_of(on_valid_pixels(stream, scene) if scene else stream)


def valid_pixels(scene: Scene) -> PackedMask:
    valid = PackedMask(scene.shape)
    for box, mask in scene.map(lambda block: (block.box, block.valid)):
        valid.put(box, mask)
    return valid


def on_valid_pixels(stream: LabelStream, scene: Scene) -> LabelStream:
    if scene.n_pixels == math.prod(scene.shape):
        return stream
    stream = stream.within(valid_pixels(scene).get)
    if not stream.counts.any():
        raise HsiError(NO_DATA)
    return stream


def sample_of(stream: LabelStream) -> Labels:
    chances = stratum_quotas(stream.counts, SAMPLE_SIZE) / np.maximum(stream.counts, 1)

    def draw(positions: Indices, classes: Places) -> Mask:
        return random_keys(positions, seed=0) < chances[classes]

    return drawn_from(stream, draw)


def drawn_from(stream: LabelStream, draw: Callable[[Indices, Places], Mask]) -> Labels:
    """Those that `draw` picks, from the ascending positions and the classes in each strip."""

    def of_strip(strip: Box) -> tuple[Indices, PixelSet]:
        places = stream.places(strip)
        classes = places[places >= 0]
        positions = np.flatnonzero(places >= 0) + strip.row * strip.width
        is_drawn = draw(positions, classes)
        return np.array([positions[is_drawn], classes[is_drawn]]), PixelSet.of(positions)

    drawn, labelled = zip(*on_strips(of_strip, stream.grid), strict=True)
    positions, classes = np.hstack(drawn)
    patches = stream.patches(positions).at_positions
    whole = Whole(PixelSet.union(labelled), positions, patches, stream.is_wall_to_wall)
    return replace(stream.sample, positions=positions, classes=classes, whole=whole)
