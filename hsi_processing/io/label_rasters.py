"""A raster of class ids, as the labelled pixels of a grid."""

import math
from typing import Any

import numpy as np

from ..core.arrays import Indices, Mask, Vector
from ..core.errors import NotClasses
from ..core.legend import Legend
from ..core.patches import find_patches
from ..core.targets import Labels, coordinates_of
from .class_map import class_values, strips
from .class_table import read_class_table
from .dataset import open_raster
from .grid import Grid
from .overlay import Overlay

MOSTLY = 0.5  # of a pixel, which finer labels must cover if they miss its centre
MAX_COUNTED = 4_000_000  # pixels of a label raster that are looked at to count those outside


def open_label_raster(source: Any, grid: Grid) -> Overlay:
    raster = Overlay(source, grid)
    if raster.n_bands > 1:
        raise NotClasses(
            f"{raster.title} has {raster.n_bands} bands, so it is not a raster of labels: give one "
            "with a single band of class ids. hsi:regress maps fractions and other quantities."
        )
    if raster.tags.has_quantities:
        raise NotClasses(f"{raster.title} holds a quantity, not classes: map it with hsi:regress.")
    return raster


def read_label_raster(raster: Overlay, background: list[int]) -> Labels:
    positions, values, shares = [], [], []
    seen: set[int] = set()
    for strip in strips(raster.grid):
        block, share = raster.read_classes(strip, background)
        labelled = ~block.mask
        values.append(class_values(block.data[labelled], raster.title, seen))
        positions.append(np.flatnonzero(labelled) + strip.row * strip.width)
        if share is not None:
            shares.append(share[labelled])
    ids = sorted(seen)
    legend = Legend.of(ids, *read_class_table(raster.name))
    classes = np.searchsorted(ids, np.concatenate(values))
    is_text = raster.tags.has_text_classes
    labels = Labels(np.concatenate(positions), classes, legend, is_text)
    if not (shares and len(labels)):
        return labels
    coordinates = coordinates_of(labels.positions, raster.grid.width)
    return labels.subset(worth_a_label(coordinates, classes, np.concatenate(shares)))


def worth_a_label(coordinates: Indices, classes: Indices, shares: Vector) -> Mask:
    """The pixels that finer labels mostly cover, and the best one of a patch that has none such."""
    keep = shares >= MOSTLY
    patches = find_patches(coordinates, classes)
    best_first = np.lexsort((-shares, patches))
    _, firsts = np.unique(patches[best_first], return_index=True)
    keep[best_first[firsts]] = True
    return keep


def count_outside(raster: Overlay, background: list[int]) -> int:
    """How many pixels of `raster.grid` the labels beyond its edges would make."""
    own = raster.own_grid
    if raster.grid.aligns_with(own):
        return 0
    step = math.ceil(math.sqrt(own.height * own.width / MAX_COUNTED))
    shape = math.ceil(own.height / step), math.ceil(own.width / step)
    with open_raster(raster.name) as dataset:
        values = raster.validity.masked(dataset.read(1, out_shape=shape, masked=True))
    labelled = ~values.mask & ~np.isin(values.data, background)
    rows, columns = np.nonzero(labelled)
    if not len(rows):
        return 0
    centres = (rows + 0.5) * own.height / shape[0], (columns + 0.5) * own.width / shape[1]
    is_outside = raster.grid.positions_at(*own.pixels_on(raster.grid, *centres)) < 0
    own_pixels = is_outside.sum() * own.height * own.width / labelled.size
    return math.ceil(own_pixels / raster.grid.pixel_area_on(own) - 1e-6)
