"""The minimum noise fraction transform (Green et al. 1988)."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from ..core.arrays import Vector
from ..core.block import Block, Box
from ..core.errors import HsiError
from ..core.executor import slices
from ..core.sampling import random_keys
from ..core.scene import Scene
from ..numerics.eigen import principal_axes
from ..numerics.moments import Moments, divisor
from .projection import Projection

MAX_PIXELS = 150_000
RIDGE = 1e-6  # of each band's variance: keeps noise-free and duplicated bands from blowing up
SIGNAL_AS_NOISE = 2.0  # the eigenvalue of a component with as much signal as noise


class Noise(NamedTuple):
    signal: Moments  # of the pixels
    pairs: int
    covariance: Vector  # half that of the differences between neighbours


def measure_noise(scene: Scene) -> Noise:
    """In float64, because the noise can be a millionth of the signal; so on a sample if need be."""
    share, width = MAX_PIXELS / scene.n_pixels, scene.shape[1]

    def of_block(block: Block, box: Box) -> tuple[list[Moments], int, Vector]:
        index = block.to_image(np.arange(len(block.stored)), -1)
        rows, columns = np.ogrid[box.within(block.box)]
        row_numbers, column_numbers = rows + block.box.row, columns + block.box.column
        # Each pixel is paired with one neighbour: the right or the lower, as on a chessboard.
        down = (row_numbers + column_numbers) % 2
        own = index[rows, columns]
        other = np.pad(index, (0, 1), constant_values=-1)[rows + down, columns + 1 - down]
        chosen = (own >= 0) & (random_keys(row_numbers * width + column_numbers, 0) < share)
        own, other = own[chosen], other[chosen]
        moments, products = [], np.zeros((block.stored.shape[1],) * 2)
        for some in slices(len(own), 2048):
            one, two = (
                block.values(block.stored[side[some]]).astype(np.float64) for side in (own, other)
            )
            moments.append(Moments.of(one))
            differences = (one - two)[other[some] >= 0]
            products += differences.T @ differences
        return moments, int((other >= 0).sum()), products

    merged: list[Moments] = []
    pairs, products = 0, np.zeros((scene.n_features,) * 2)
    for moments, more_pairs, more_products in scene.map_with_halo(of_block, 1):
        merged = [reduce(Moments.merge, merged + moments)] if moments else merged
        pairs, products = pairs + more_pairs, products + more_products
    return Noise(merged[0], pairs, products / (2 * max(pairs, 1)))


def fit_mnf(noise: Noise, components: int) -> tuple[Projection, Vector]:
    """Components of unit noise, by falling signal-to-noise ratio, and all their variances."""
    if not noise.pairs:
        raise HsiError("No two valid pixels are neighbours, so noise cannot be measured: use PCA.")
    unit = divisor(noise.signal.deviation)
    units = np.outer(unit, unit)
    levels, directions = principal_axes(noise.covariance / units)
    whitening = directions / np.sqrt(levels + RIDGE)
    eigenvalues, turns = principal_axes(whitening.T @ (noise.signal.covariance / units) @ whitening)
    count = components or min(max(int((eigenvalues > SIGNAL_AS_NOISE).sum()), 3), len(unit))
    axes = whitening @ turns[:, :count]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)]) / unit[:, None]
    return Projection(
        "mnf", noise.signal.mean.astype(np.float32), axes.astype(np.float32)
    ), eigenvalues
