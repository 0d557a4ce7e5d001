"""The minimum noise fraction transform (Green et al. 1988)."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from ..core.arrays import Indices, Vector
from ..core.block import Block, Box
from ..core.errors import HsiError
from ..core.executor import slices
from ..core.sampling import random_keys
from ..core.scene import Scene
from ..numerics.eigen import largest_first, peak_signs
from ..numerics.moments import Moments, safe_divisor
from .pca import count_components
from .projection import Projection

MAX_PIXELS = 150_000  # a larger scene is sampled, because products in float64 are slow
CHUNK_PIXELS = 2048  # bounds the memory of the float64 copies
RIDGE = 1e-6  # of each band's variance: keeps noise-free and duplicated bands from blowing up
MIN_RELATIVE_RIDGE = 1e-10  # of each band's noise, where that is so large that RIDGE rounds away
SIGNAL_AS_NOISE = 2.0  # the eigenvalue of a component with as much signal as noise
NO_PIXEL = -1


class Noise(NamedTuple):
    """The statistics of a scene that MNF is fitted on."""

    signal: Moments  # of the pixels
    n_pairs: int  # how many pairs of neighbours were measured
    covariance: Vector  # half that of the differences between neighbours


class _BlockNoise(NamedTuple):
    moments: list[Moments]  # of each chunk of pixels
    n_pairs: int
    scatter: Vector  # summed products of the differences between neighbours


def measure_noise(scene: Scene) -> Noise:
    """Estimates a scene's noise covariance from the differences between neighbouring pixels.

    It works in float64, because the noise can be a millionth of the signal.
    """
    sampled_share = MAX_PIXELS / scene.n_pixels
    scene_width = scene.shape[1]

    def of_block(block: Block, box: Box) -> _BlockNoise:
        sampled, neighbours = _sample_pairs(block, box, scene_width, sampled_share)
        return _measure_pairs(block, sampled, neighbours)

    moments: list[Moments] = []
    n_pairs = 0
    scatter = np.zeros((scene.n_features, scene.n_features))
    for part in scene.map_with_halo(of_block, halo=1):
        if part.moments:  # merged as they come, since each holds a matrix
            moments = [reduce(Moments.merge, moments + part.moments)]
        n_pairs += part.n_pairs
        scatter += part.scatter
    return Noise(signal=moments[0], n_pairs=n_pairs, covariance=scatter / (2 * max(n_pairs, 1)))


def _sample_pairs(
    block: Block, box: Box, scene_width: int, share: float
) -> tuple[Indices, Indices]:
    """Rows of `block.stored`: a share of the pixels in `box`, and a neighbour (or NO_PIXEL) each.

    The neighbour is the right or the lower one, alternating as on a chessboard.
    """
    index = block.to_image(np.arange(len(block.stored)), fill=NO_PIXEL)
    rows, columns = np.ogrid[box.within(block.box)]
    scene_rows = rows + block.box.row
    scene_columns = columns + block.box.column
    down = (scene_rows + scene_columns) % 2
    across = 1 - down
    own = index[rows, columns]
    padded = np.pad(index, (0, 1), constant_values=NO_PIXEL)
    neighbours = padded[rows + down, columns + across]
    keys = random_keys(scene_rows * scene_width + scene_columns, seed=0)
    chosen = (own != NO_PIXEL) & (keys < share)
    return own[chosen], neighbours[chosen]


def _measure_pairs(block: Block, sampled: Indices, neighbours: Indices) -> _BlockNoise:
    n_features = block.stored.shape[1]
    is_paired = neighbours != NO_PIXEL
    moments = []
    scatter = np.zeros((n_features, n_features))
    for chunk in slices(len(sampled), CHUNK_PIXELS):
        pixels = block.values(block.stored[sampled[chunk]]).astype(np.float64)
        beside = block.values(block.stored[neighbours[chunk]]).astype(np.float64)
        moments.append(Moments.of(pixels))
        differences = (pixels - beside)[is_paired[chunk]]
        scatter += differences.T @ differences
    return _BlockNoise(moments, int(is_paired.sum()), scatter)


def fit_mnf(noise: Noise, components: int) -> tuple[Projection, Vector]:
    """The projection on the `components` axes of best signal-to-noise ratio, and all eigenvalues.

    Components have unit noise, and an eigenvalue is a component's variance. With 0 `components`,
    those with more signal than noise are kept.
    """
    from scipy.linalg import eigh

    if not noise.n_pairs:
        raise HsiError("No two valid pixels are neighbours, so noise cannot be measured: use PCA.")
    std = safe_divisor(noise.signal.std)
    std_products = np.outer(std, std)
    signal_covariance = noise.signal.covariance / std_products
    noise_covariance = noise.covariance / std_products
    ridge = np.diag(np.maximum(RIDGE, MIN_RELATIVE_RIDGE * noise_covariance.diagonal()))
    eigenvalues, axes = largest_first(*eigh(signal_covariance, noise_covariance + ridge))
    n_components = components or count_components(eigenvalues, threshold=SIGNAL_AS_NOISE)
    axes = axes[:, :n_components]
    axes = axes * (peak_signs(axes) / std[:, None])
    centre = noise.signal.mean.astype(np.float32)
    return Projection("mnf", centre, axes.astype(np.float32)), eigenvalues
