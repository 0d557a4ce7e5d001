"""Splits labels that are too many to hold. Their sample decides, and every pixel follows."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..assessment.geometry import correlation_range, regions
from ..assessment.splits import REGION_HALVINGS, block_size_for, quotas_of, training_groups
from ..core.arrays import Indices, Mask, dilated, union
from ..core.block import Box
from ..core.errors import HsiError
from ..core.packed_mask import PackedMask
from ..core.runtime import log, phase
from ..core.sampling import random_keys, subsample
from ..core.targets import Labels, coordinates_of
from ..declaring.types import FilePath
from ..io.class_map import create_class_map, positions_in
from ..io.label_samples import on_valid_pixels, sample_of
from ..io.label_stream import LabelStream, Places, label_strips, on_strips
from ..io.tags import Tags
from .inputs import Input
from .splitting import (
    NO_TEST,
    SplitCounts,
    SplitRule,
    SplitSides,
    describe_split,
    in_shared_patches,
    leading_components,
    method_of,
)

N_WINDOWS, WINDOW_REACH = 24, 24  # around some labels, in which likeness is measured; pixels
MAX_CELLS = 256  # along a side of the scene; the borders of regions follow these

TrainingSide = Callable[[Box], Mask]  # of a strip. It may hold anything where there is no label


class StreamSplit(NamedTuple):
    stream: LabelStream  # of the labels on valid pixels
    is_train: Callable[[Box], Mask]  # of any whole rows
    is_test: Callable[[Box], Mask]  # of a strip. It may hold anything where there is no label
    method: str
    description: str


def split_stream(source: Input, stream: LabelStream, rule: SplitRule, seed: int) -> StreamSplit:
    with phase(0.3, 0.4):
        stream = on_valid_pixels(stream, source.scene)
    stream = replace(stream, sample=stream.sample_of_every_class)
    sample = stream.sample
    coordinates = coordinates_of(sample.positions, stream.grid.width)
    method = method_of(rule, stream.is_wall_to_wall)
    buffer = rule.buffer
    with phase(0.4, 0.45):
        if buffer is None:
            buffer = 0 if method == "random" else _correlation_range(source, stream)
    block_size = rule.block_size or block_size_for(coordinates, buffer)
    with phase(0.45, 0.6):
        if method == "regions":
            side = _by_regions(stream, rule, seed)
        elif method == "polygons":
            side = _by_patches(stream, rule, seed)
        else:
            side = _by_squares(
                sample, stream.grid.width, 1 if method == "random" else block_size, rule, seed
            )
        is_train = side
        if rule.train_count:
            is_train = _at_positions(_draw(stream, side, rule.train_count, seed))
    description = describe_split(method, block_size, buffer)
    log.info("Split by %s.", description)
    if method == "random" and rule.train_count:  # all the other pixels are for testing
        side = is_train
    with phase(0.6, 0.7):
        return StreamSplit(
            stream, *_buffered(stream, side, is_train, int(buffer)), method, description
        )


def _correlation_range(source: Input, stream: LabelStream) -> int:
    grid = stream.grid
    centres = stream.sample.positions[subsample(stream.sample.positions, N_WINDOWS, seed=0)]
    found = []
    for row, column in coordinates_of(centres, grid.width).tolist():
        window = Box(row, column, 1, 1).grown(WINDOW_REACH, grid.shape)
        places = stream.places(window)
        rows, columns = np.nonzero(places >= 0)
        found.append(
            ((rows + window.row) * grid.width + columns + window.column, places[places >= 0])
        )
    positions, classes = np.hstack(found)
    positions, firsts = np.unique(positions, return_index=True)
    pixels = source.scene.through(leading_components(source)).at(positions).pixels
    return correlation_range(coordinates_of(positions, grid.width), classes[firsts], pixels)


def _chosen_groups(groups: Indices, sample: Labels, rule: SplitRule, seed: int) -> Mask:
    """`groups` numbers those of the sample's pixels from 0."""
    quotas = quotas_of(sample.counts, rule.train_fraction, rule.train_count)
    return training_groups(groups, sample.classes, quotas, np.random.default_rng(seed))


def _by_regions(stream: LabelStream, rule: SplitRule, seed: int) -> TrainingSide:
    from scipy.spatial import cKDTree

    coordinates = coordinates_of(stream.sample.positions, stream.grid.width)
    (of_sample,) = regions(coordinates, (REGION_HALVINGS,))
    size = math.ceil(max(stream.grid.shape) / MAX_CELLS)
    shape = [math.ceil(length / size) for length in stream.grid.shape]
    centres = (np.indices(shape).transpose(1, 2, 0) + 0.5) * size
    of_cells = of_sample[cKDTree(coordinates).query(centres)[1]]
    of_sample = of_cells[tuple((coordinates // size).T)]
    is_train = np.isin(
        of_cells, np.flatnonzero(_chosen_groups(of_sample, stream.sample, rule, seed))
    )
    return lambda strip: _enlarged(is_train, size, strip, first_row=0)


def _enlarged(cells: Mask, size: int, strip: Box, first_row: int) -> Mask:
    """The pixels of a strip, from square cells whose first row is that one of the scene's cells."""
    rows = np.arange(strip.row, strip.row + strip.height) // size - first_row
    return cells[:, np.arange(strip.width) // size][rows]


def _by_squares(sample: Labels, width: int, size: int, rule: SplitRule, seed: int) -> TrainingSide:
    """Among so many, chance gives each class its share. One that it leaves out gets a square."""
    n_across = math.ceil(width / size)
    of_sample = coordinates_of(sample.positions, width) // size @ (n_across, 1)
    is_train = random_keys(of_sample, seed) < rule.train_fraction
    present, firsts = np.unique(sample.classes, return_index=True)
    granted = of_sample[firsts[~np.isin(present, sample.classes[is_train])]]

    def side(strip: Box) -> Mask:
        first, last = strip.row // size, (strip.row + strip.height - 1) // size
        squares = np.arange(first * n_across, (last + 1) * n_across).reshape(-1, n_across)
        is_chosen = (random_keys(squares, seed) < rule.train_fraction) | np.isin(squares, granted)
        return _enlarged(is_chosen, size, strip, first)

    return side


def _by_patches(stream: LabelStream, rule: SplitRule, seed: int) -> TrainingSide:
    """Patches that the sample missed go by chance."""
    patches = stream.patches(stream.sample.positions)
    is_train = random_keys(patches.of_pieces, seed) < rule.train_fraction
    groups, of_sample = np.unique(patches.at_positions, return_inverse=True)
    is_train[groups] = _chosen_groups(of_sample, stream.sample, rule, seed)
    return stream.painted(patches, is_train[patches.of_pieces], unlabelled=False)


def _draw(stream: LabelStream, side: TrainingSide, count: int, seed: int) -> Indices:
    """The ascending positions of `count` pixels of each class, from the training side."""

    def fewest(positions: Indices, classes: Indices) -> tuple[Indices, Indices]:
        members = [np.flatnonzero(classes == index) for index in np.unique(classes)]
        kept = union(own[subsample(positions[own], count, seed + 1)] for own in members)
        return positions[kept], classes[kept]

    def of_strip(strip: Box) -> tuple[Indices, Indices]:
        places = stream.places(strip)
        offsets = np.flatnonzero((places >= 0) & side(strip))
        return fewest(offsets + strip.row * strip.width, places.flat[offsets].astype(np.int64))

    found = np.empty((2, 0), np.int64)
    for part in on_strips(of_strip, stream.grid):
        found = np.array(fewest(*np.hstack([found, part])))
    return found[0]


def _at_positions(positions: Indices) -> TrainingSide:
    def side(strip: Box) -> Mask:
        mask = np.zeros(strip.shape, bool)
        mask.flat[positions_in(strip, positions)[1]] = True
        return mask

    return side


def _buffered(
    stream: LabelStream, side: TrainingSide, is_train: TrainingSide, buffer: int
) -> tuple[Callable[[Box], Mask], Callable[[Box], Mask]]:
    """Test pixels lie outside `side`, and beyond the buffer of those that `is_train`."""
    grid = stream.grid

    training = PackedMask(grid.shape)

    def mark(strip: Box) -> None:
        training.put(strip, is_train(strip) & (stream.places(strip) >= 0))

    list(on_strips(mark, grid))

    def testing(strip: Box) -> Mask:
        around = strip.grown(buffer, grid.shape)
        is_test = ~dilated(training.get(around), buffer)[strip.within(around)]
        return is_test if side is is_train else is_test & ~side(strip)

    return training.get, testing


def write_sides(
    split: StreamSplit, paths: tuple[FilePath | None, FilePath | None], tags: Tags
) -> SplitCounts:
    """Writes the training and the test labels to those of the paths that are given."""
    grid, legend = split.stream.grid, split.stream.sample.legend

    def sides_of(strip: Box) -> list[Places]:
        places = split.stream.places(strip)
        masks = split.is_train(strip), split.is_test(strip)
        return [np.where(mask, places, np.int16(-1)) for mask in masks]

    counts = np.zeros((2, len(legend) + 1), np.int64)
    with ExitStack() as stack:
        writers = [
            stack.enter_context(create_class_map(Path(path), grid, legend, tags)) if path else None
            for path in paths
        ]
        for strip, sides in zip(label_strips(grid), on_strips(sides_of, grid), strict=True):
            for writer, places, total in zip(writers, sides, counts, strict=True):
                total += np.bincount(places.ravel() + 1, minlength=len(total))
                if writer:
                    writer.write(strip, places)
    return _told(SplitCounts(legend, *counts[:, 1:]))


def sampled_sides(split: StreamSplit) -> SplitSides:
    """A sample to train on, and an even one to test on."""
    stream = split.stream
    training = stream.within(split.is_train)
    testing = stream.within(split.is_test)
    counts = _told(SplitCounts(stream.sample.legend, training.counts, testing.counts))
    train, test = sample_of(training), testing.sample
    shared = test.positions[:0]
    if split.method != "regions":  # they share no patch, and finding patches takes a pass
        positions = union([train.positions, test.positions])
        patches = stream.patches(positions).at_positions
        is_train = np.isin(positions, train.positions)
        shared = positions[in_shared_patches(patches, is_train, ~is_train, split.method)]
    return SplitSides(train, test, shared, split.description, counts, testing.step)


def _told(counts: SplitCounts) -> SplitCounts:
    if not counts.test.any():
        raise HsiError(NO_TEST)
    counts.tell()
    return counts
