"""How strongly each pixel is drawn to its neighbours in feature space."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Indices, Pixels
from ...core.executor import on_threads, slices
from ...numerics.jit import kernel
from ...numerics.neighbours import NeighbourIndex


class Affinities(NamedTuple):
    """A symmetric sparse matrix that sums to one, in compressed rows."""

    starts: Indices
    others: NDArray[np.uint32]
    weights: Pixels


def affinities_of(pixels: Pixels, perplexity: float) -> Affinities:
    from scipy.sparse import csr_array

    count = len(pixels)
    neighbours = min(int(3 * perplexity), count - 1)
    index = NeighbourIndex(pixels)

    def conditional(part: slice) -> tuple[NDArray[np.int32], Pixels]:
        found, squares = index.nearest(pixels[part], neighbours + 1)
        # A pixel is not its own neighbour. Among many duplicates it may not even be found.
        is_self = found == np.arange(count)[part, None]
        is_self[~is_self.any(axis=1), -1] = True
        found, squares = (array[~is_self].reshape(-1, neighbours) for array in (found, squares))
        return found.astype(np.int32), _calibrated(squares, min(perplexity, neighbours))

    others, weights = map(
        np.concatenate, zip(*on_threads(conditional, slices(count, 2048)), strict=True)
    )
    matrix = csr_array(
        (weights.ravel(), others.ravel(), np.arange(count + 1) * neighbours), (count, count)
    )
    matrix = matrix + matrix.T
    return Affinities(
        matrix.indptr.astype(np.int64),
        matrix.indices.astype(np.uint32),
        matrix.data / np.float32(2 * count),
    )


def _calibrated(squares: Pixels, perplexity: float) -> Pixels:
    """Gaussian weights, whose width is bisected in each row to give the perplexity."""
    squares = squares - squares[:, :1]
    squares /= np.maximum(squares.mean(axis=1, keepdims=True), 1e-30)
    log_precision, step = np.zeros((len(squares), 1), np.float32), 8.0
    for _ in range(18):
        exponents = squares * -np.exp(log_precision)
        weights = np.exp(np.maximum(exponents, -60))
        total = weights.sum(axis=1)
        entropy = np.log(total) - np.einsum("ij,ij->i", weights, exponents) / total
        log_precision[:, 0] += np.where(entropy > np.log(perplexity), step, -step)
        step /= 2
    return weights / total[:, None]


@kernel(fastmath=True)
def attract(
    starts: Indices,
    others: NDArray[np.uint32],
    weights: Pixels,
    points: Pixels,
    forces: Pixels,
    first: int,
    last: int,
) -> None:
    """The pull of its neighbours on each of some points. `points` is axes × points."""
    x, y, z = points[0], points[1], points[-1]
    depth = np.float32(len(points) > 2)
    for point in range(first, last):
        pull_x = pull_y = pull_z = np.float32(0)
        near, strength = (
            others[starts[point] : starts[point + 1]],
            weights[starts[point] : starts[point + 1]],
        )
        if depth:
            for at in range(len(near)):
                dx, dy, dz = x[near[at]] - x[point], y[near[at]] - y[point], z[near[at]] - z[point]
                share = strength[at] / (np.float32(1) + dx * dx + dy * dy + dz * dz)
                pull_x, pull_y, pull_z = (
                    pull_x + share * dx,
                    pull_y + share * dy,
                    pull_z + share * dz,
                )
            forces[2, point] = pull_z
        else:
            for at in range(len(near)):
                dx, dy = x[near[at]] - x[point], y[near[at]] - y[point]
                share = strength[at] / (np.float32(1) + dx * dx + dy * dy)
                pull_x, pull_y = pull_x + share * dx, pull_y + share * dy
        forces[0, point], forces[1, point] = pull_x, pull_y
