"""Splits measured plots. A plot is never cut."""

from typing import NamedTuple

import numpy as np

from ..assessment.geometry import correlation_range, distances_to
from ..assessment.splits import block_size_for, split_pixels
from ..core.errors import HsiError
from ..core.patches import find_patches
from ..core.plots import Plots
from ..core.runtime import log
from ..core.targets import coordinates_of
from .inputs import Input
from .splitting import SplitRule, describe_split, leading_components, method_of

MAX_GROUP_SHARE = 0.25  # of the plots; where more touch, they are a map and no separate fields


class PlotSides(NamedTuple):
    train: Plots
    test: Plots


def split_plots(source: Input, plots: Plots, rule: SplitRule, seed: int) -> PlotSides:
    """The share and the count of `rule` are of plots."""
    sample = source.scene.through(leading_components(source)).at(plots.pixels)
    plots = plots.with_pairs(np.isin(plots.positions, sample.positions))
    if len(plots) < 2:
        raise HsiError("A split takes at least two plots that lie on data, and within MASK.")
    width = source.cube.shape[1]
    coordinates = coordinates_of(sample.positions, width)
    alike = np.zeros(len(coordinates), np.int64)
    groups = plots.linked(find_patches(coordinates, alike)[plots.pixel_numbers])
    method = method_of(
        rule, is_map=int(np.bincount(groups).max()) > max(MAX_GROUP_SHARE * len(plots), 1)
    )
    buffer = rule.buffer
    if buffer is None:
        buffer = 0 if method == "random" else correlation_range(coordinates, alike, sample.pixels)
    block_size = rule.block_size or block_size_for(coordinates, buffer)
    split = split_pixels(
        plots.centres(width),
        np.zeros(len(plots), np.int64),
        method,
        rule.train_fraction,
        rule.train_count,
        buffer,
        block_size,
        seed,
        patches=groups,
    )
    train = plots.subset(split.train)
    gaps = distances_to(coordinates_of(train.pixels, width), coordinates, norm=np.inf)
    test = plots.subset(split.test & ~plots.any(gaps[plots.pixel_numbers] <= buffer))
    if not len(test):
        raise HsiError("No plot is left for testing: give more, farther apart, or lower BUFFER.")
    log.info("Split by %s.", describe_split(method, block_size, buffer))
    log.info("%s plots for training, and %s for testing.", f"{len(train):,}", f"{len(test):,}")
    return PlotSides(train, test)
