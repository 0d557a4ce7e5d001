"""The minimum noise fraction transform (Green et al. 1988)."""

from dataclasses import dataclass

import numpy as np

from ..errors import HsiError
from .block import Block, Box
from .linear import Projection, principal_axes
from .moments import Moments, Vector, divisor
from .scene import Scene

RIDGE = 1e-6  # of each band's variance: keeps noise-free and duplicated bands from blowing up
SIGNAL_AS_NOISE = 2.0  # the eigenvalue of a component with as much signal as noise


@dataclass(frozen=True)
class Noise:
    """A scene's moments, and those of the differences between neighbouring pixels."""

    moments: Moments | None
    pairs: int
    products: Vector

    def merge(self, other: "Noise") -> "Noise":
        both = self.moments and other.moments and self.moments.merge(other.moments)
        return Noise(
            both or self.moments or other.moments,
            self.pairs + other.pairs,
            self.products + other.products,
        )

    @property
    def signal(self) -> Moments:
        assert self.moments  # a scene has at least one valid pixel
        return self.moments

    @property
    def covariance(self) -> Vector:
        return self.products / (2 * max(self.pairs, 1))


def measure_noise(scene: Scene) -> Noise:
    total = None
    for part in scene.map_with_halo(_block_noise, 1):
        total = total.merge(part) if total else part
    assert total
    return total


def _block_noise(block: Block, box: Box) -> Noise:
    """Each pixel is paired with one neighbour: the right or the lower, as on a chessboard."""
    index = block.spread(np.arange(len(block.stored)), -1)
    rows, columns = np.ogrid[box.within(block.box)]
    down = (rows + columns + block.box.row + block.box.column) % 2
    own = index[rows, columns]
    other = np.pad(index, (0, 1), constant_values=-1)[rows + down, columns + 1 - down]
    paired = (own >= 0) & (other >= 0)
    own, other = own[paired], other[paired]
    products = np.zeros((block.stored.shape[1],) * 2)
    for start in range(0, len(own), 2048):
        one, two = (block.values(block.stored[side[start : start + 2048]]) for side in (own, other))
        one -= two
        products += one.T @ one
    core = block.cropped(box)
    return Noise(Moments.of_block(core) if len(core.stored) else None, len(own), products)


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
