"""Spectral clustering through anchors (Chen and Cai 2011): it follows clusters of any shape."""

import numpy as np

from ..core.arrays import Indices, Pixels
from ..numerics.distances import squared_distances
from ..numerics.eigen import principal_axes
from ..numerics.moments import group_sums
from .kmeans import Centres, best_kmeans

N_ANCHORS = 300  # the eigenproblem is this wide, however many pixels there are
MIN_ANCHORS_PER_CLUSTER = 4  # a cluster needs several to have a shape
ANCHOR_ITERATIONS = 4  # of k-means; anchors need only be spread well, not converge
N_LINKS = 4  # from each pixel to its nearest anchors
N_GRAPHS = 5  # with different anchors; together they are steadier than any one
MIN_DEGREE = 1e-9  # of an anchor that no pixel links to
EPSILON = 1e-30  # against dividing by zero


def spectral_clusters(pixels: Pixels, n_clusters: int, seed: int) -> Indices:
    """Gives each pixel (pixels × features) a cluster, by k-means on spectral embeddings."""
    generator = np.random.default_rng(seed)
    centred = pixels - pixels.mean(axis=0)
    n_anchors = min(max(N_ANCHORS, MIN_ANCHORS_PER_CLUSTER * n_clusters), len(pixels))
    embeddings = []
    for _ in range(N_GRAPHS):
        anchors = _spread_anchors(centred, n_anchors, generator)
        embeddings.append(_embed(centred, anchors, n_components=n_clusters))
    embedding = np.hstack(embeddings)
    fit = best_kmeans(embedding, n_clusters, seed)
    return Centres(fit.centres).predict(embedding)


def _spread_anchors(pixels: Pixels, n_anchors: int, generator: np.random.Generator) -> Pixels:
    anchors = pixels[generator.choice(len(pixels), n_anchors, replace=False)]
    for _ in range(ANCHOR_ITERATIONS):
        nearest = Centres(anchors).predict(pixels)
        sizes = np.bincount(nearest, minlength=n_anchors)[:, None]
        means = group_sums(pixels, nearest, n_anchors) / np.maximum(sizes, 1)
        anchors = np.where(sizes > 0, means, anchors).astype(np.float32)
    return anchors


def _link(pixels: Pixels, anchors: Pixels) -> tuple[Indices, Pixels]:
    """Each pixel's nearest anchors, and their affinities, which sum to 1. Both pixels × links."""
    n_links = min(N_LINKS, len(anchors))
    squares = squared_distances(pixels, anchors)
    linked = np.argpartition(squares, n_links - 1, axis=1)[:, :n_links]
    squares = np.take_along_axis(squares, linked, axis=1)
    affinities = np.exp(-squares / (squares.mean(axis=1, keepdims=True) + EPSILON))
    affinities /= affinities.sum(axis=1, keepdims=True)
    return linked, affinities


def _embed(pixels: Pixels, anchors: Pixels, n_components: int) -> Pixels:
    """Projects pixels on the leading axes of their graph: pixels × components, of unit length."""
    from scipy.sparse import csr_array

    linked, affinities = _link(pixels, anchors)
    degrees = np.bincount(linked.ravel(), weights=affinities.ravel(), minlength=len(anchors))
    normalized = affinities / np.sqrt(degrees + MIN_DEGREE)[linked]
    row_starts = np.arange(len(pixels) + 1) * linked.shape[1]
    graph = csr_array(
        (normalized.ravel(), linked.ravel(), row_starts), shape=(len(pixels), len(anchors))
    )
    _, axes = principal_axes((graph.T @ graph).toarray())
    embedding = graph @ axes[:, :n_components]
    lengths = np.linalg.norm(embedding, axis=1, keepdims=True)
    return np.asarray(embedding / (lengths + EPSILON), np.float32)
