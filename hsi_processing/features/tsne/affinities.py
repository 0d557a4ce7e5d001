"""How strongly each pixel is drawn to its neighbours in feature space."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Indices, Pixels
from ...core.executor import on_threads, slices
from ...numerics.jit import kernel
from ...numerics.neighbours import NeighbourIndex

NEIGHBOURS_PER_PERPLEXITY = 3  # as in Barnes-Hut t-SNE: further ones have next to no weight
CHUNK_PIXELS = 2048  # searched in one task, which bounds the temporaries
BISECTIONS = 18  # leave the logarithm of a precision within about 1e-4
FIRST_STEP = 8.0  # of that logarithm; the halving steps reach twice as far in all
MIN_EXPONENT = -60  # keeps weights clear of subnormal numbers, which are slow
TINY = 1e-30  # stands in for 0 in a divisor or a logarithm


class Affinities(NamedTuple):
    """The joint probabilities P: a symmetric n_pixels × n_pixels CSR matrix that sums to one."""

    indptr: Indices
    indices: NDArray[np.uint32]
    weights: Pixels


def affinities_of(pixels: Pixels, perplexity: float) -> Affinities:
    """The affinities between pixels (n_pixels × n_features) and their nearest neighbours."""
    from scipy.sparse import csr_array

    n_pixels = len(pixels)
    n_neighbours = min(int(NEIGHBOURS_PER_PERPLEXITY * perplexity), n_pixels - 1)
    index = NeighbourIndex(pixels)

    def conditional_rows(chunk: slice) -> tuple[NDArray[np.int32], Pixels]:
        neighbours, squared_distances = index.nearest(pixels[chunk], n_neighbours + 1)
        # A pixel is not its own neighbour. Among many duplicates it may not even be found.
        is_self = neighbours == np.arange(n_pixels)[chunk, None]
        is_self[~is_self.any(axis=1), -1] = True
        neighbours = neighbours[~is_self].reshape(-1, n_neighbours)
        squared_distances = squared_distances[~is_self].reshape(-1, n_neighbours)
        weights = _conditional_probabilities(squared_distances, min(perplexity, n_neighbours))
        return neighbours.astype(np.int32), weights

    chunks = list(on_threads(conditional_rows, slices(n_pixels, CHUNK_PIXELS)))
    indices = np.concatenate([neighbours.ravel() for neighbours, _ in chunks])
    data = np.concatenate([weights.ravel() for _, weights in chunks])
    del chunks  # as large as the matrix
    indptr = np.arange(n_pixels + 1) * n_neighbours
    conditional = csr_array((data, indices, indptr), shape=(n_pixels, n_pixels))
    joint = conditional + conditional.T
    return Affinities(
        indptr=joint.indptr.astype(np.int64),
        indices=joint.indices.astype(np.uint32),
        weights=joint.data / np.float32(2 * n_pixels),
    )


def _conditional_probabilities(squared_distances: Pixels, perplexity: float) -> Pixels:
    """Gaussian weights for ascending distances (n_pixels × n_neighbours). Each row sums to one.

    Each row's precision is bisected until its weights have that perplexity.
    """
    relative = squared_distances - squared_distances[:, :1]
    relative /= np.maximum(relative.mean(axis=1, keepdims=True), TINY)
    log_precision = np.zeros((len(relative), 1), np.float32)
    step = FIRST_STEP
    for _ in range(BISECTIONS):
        exponents = relative * -np.exp(log_precision)
        weights = np.exp(np.maximum(exponents, MIN_EXPONENT))
        total = weights.sum(axis=1)
        entropy = np.log(total) - np.einsum("ij,ij->i", weights, exponents) / total
        log_precision[:, 0] += np.where(entropy > np.log(perplexity), step, -step)
        step /= 2
    return weights / total[:, None]


@kernel(fastmath=True)
def attract(
    indptr: Indices,
    indices: NDArray[np.uint32],
    weights: Pixels,
    points: Pixels,
    forces: Pixels,
    start: int,
    stop: int,
) -> None:
    """Fills `forces[:, start:stop]` with the pull of its neighbours on each of those points.

    The first three arguments are `Affinities`. `points` and `forces` are (2 or 3) × n_points.
    """
    x, y, z = points[0], points[1], points[-1]
    is_3d = len(points) > 2
    for point in range(start, stop):
        pull_x = pull_y = pull_z = np.float32(0)
        neighbours = indices[indptr[point] : indptr[point + 1]]
        affinities = weights[indptr[point] : indptr[point + 1]]
        if is_3d:
            for i in range(len(neighbours)):
                dx = x[neighbours[i]] - x[point]
                dy = y[neighbours[i]] - y[point]
                dz = z[neighbours[i]] - z[point]
                strength = affinities[i] / (np.float32(1) + dx * dx + dy * dy + dz * dz)
                pull_x += strength * dx
                pull_y += strength * dy
                pull_z += strength * dz
            forces[2, point] = pull_z
        else:
            for i in range(len(neighbours)):
                dx = x[neighbours[i]] - x[point]
                dy = y[neighbours[i]] - y[point]
                strength = affinities[i] / (np.float32(1) + dx * dx + dy * dy)
                pull_x += strength * dx
                pull_y += strength * dy
        forces[0, point] = pull_x
        forces[1, point] = pull_y
