"""Times our own routines beside the library calls that could replace them, on one thread."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.spatial import cKDTree
from sklearn.cluster import kmeans_plusplus
from threadpoolctl import threadpool_limits

import hsi_processing as hsi
from hsi_processing.clustering.seeding import kmeans_plus_plus
from hsi_processing.core.arrays import Pixels
from hsi_processing.core.block import MAX_CHUNK_PIXELS
from hsi_processing.core.executor import slices
from hsi_processing.numerics.neighbours import NeighbourIndex

from .scenes import indian_pines, print_row, print_table

Routine = Callable[[], Any]
REPEATS = 5


def seconds(routine: Routine) -> float:
    times = []
    for _ in range(REPEATS + 1):  # the first may compile
        start = time.perf_counter()
        routine()
        times.append(time.perf_counter() - start)
    return min(times)


def seeding(pixels: Pixels) -> tuple[Routine, Routine]:
    return (
        lambda: kmeans_plus_plus(pixels, 16, np.random.default_rng(0)),
        lambda: kmeans_plusplus(pixels, 16, random_state=0),
    )


def neighbours(pixels: Pixels) -> tuple[Routine, Routine]:
    points = pixels[::2].copy()
    queries = np.tile(pixels[1::2], (10, 1))
    queries += np.random.default_rng(0).normal(0, 0.05, queries.shape)

    def ours() -> list[Any]:
        index = NeighbourIndex(points)
        return [index.nearest(queries[rows], 5) for rows in slices(len(queries), MAX_CHUNK_PIXELS)]

    return ours, lambda: cKDTree(points).query(queries, 5)


def cases() -> Iterator[tuple[str, tuple[Routine, Routine]]]:
    pixels = np.asarray(hsi.pca(indian_pines()[0], components=200).output).reshape(-1, 200)
    for n_features in (40, 200):
        yield f"k-means++, {n_features} features", seeding(pixels[:, :n_features].copy())
    for n_features in (2, 6, 8, 16, 40):
        yield f"5 neighbours, {n_features} features", neighbours(pixels[:, :n_features])


if __name__ == "__main__":
    print_table(["Routine", "Ours, ms", "Library, ms", "Times as fast"], [])
    for title, routines in cases():
        with threadpool_limits(1):
            ours, theirs = map(seconds, routines)
        print_row([title, f"{1000 * ours:.0f}", f"{1000 * theirs:.0f}", f"{theirs / ours:.1f}"])
