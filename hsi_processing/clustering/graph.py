"""Spectral clustering through anchors (Chen and Cai 2011): it follows clusters of any shape."""

import numpy as np

from ..core.arrays import Indices, Pixels
from ..numerics.distances import squared_distances
from ..numerics.eigen import principal_axes
from ..numerics.moments import group_sums
from .kmeans import Centres, best_of

ANCHORS = 300
LINKS = 4  # from each pixel to its nearest anchors
GRAPHS = 5  # with different anchors; together they are steadier than any one


def graph_clusters(pixels: Pixels, count: int, seed: int) -> Indices:
    generator, centred = np.random.default_rng(seed), pixels - pixels.mean(axis=0)
    anchors = min(max(ANCHORS, 4 * count), len(pixels))
    embedding = np.hstack([_embedding(centred, anchors, count, generator) for _ in range(GRAPHS)])
    return Centres(best_of(embedding, count, seed).centres).predict(embedding)


def _embedding(
    pixels: Pixels, anchor_count: int, dimensions: int, generator: np.random.Generator
) -> Pixels:
    from scipy.sparse import csr_array

    anchors = pixels[generator.choice(len(pixels), anchor_count, replace=False)]
    for _ in range(4):
        nearest = Centres(anchors).predict(pixels)
        sizes = np.bincount(nearest, minlength=anchor_count)[:, None]
        anchors = np.where(
            sizes, group_sums(pixels, nearest, anchor_count) / np.maximum(sizes, 1), anchors
        ).astype(np.float32)
    squares, links = squared_distances(pixels, anchors), min(LINKS, anchor_count)
    linked = np.argpartition(squares, links - 1, axis=1)[:, :links]
    squares = np.take_along_axis(squares, linked, axis=1)
    weights = np.exp(-squares / (squares.mean(axis=1, keepdims=True) + 1e-30))
    weights /= weights.sum(axis=1, keepdims=True)
    degrees = np.sqrt(np.bincount(linked.ravel(), weights.ravel(), anchor_count) + 1e-9)
    starts = np.arange(len(pixels) + 1) * links
    graph = csr_array(
        ((weights / degrees[linked]).ravel(), linked.ravel(), starts), (len(pixels), anchor_count)
    )
    embedding = graph @ principal_axes((graph.T @ graph).toarray())[1][:, :dimensions]
    return np.asarray(
        embedding / (np.linalg.norm(embedding, axis=1, keepdims=True) + 1e-30), np.float32
    )
