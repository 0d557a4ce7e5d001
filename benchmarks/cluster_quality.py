"""The accuracy of hsi:cluster beside k-means and a Gaussian mixture, and of its suggested count."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics.cluster import contingency_matrix
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale

import hsi_processing as hsi
from hsi_processing.core.arrays import Indices
from hsi_processing.core.scene import Scene
from hsi_processing.io.cube import Cube
from hsi_processing.io.labels import LabelSource

from .scenes import print_table

COUNT_OFFSETS = (-1, 0, 2)  # from the number of classes, K, which a user seldom knows exactly
METHODS = ("kmeans", "spectral", "spatial", "mnf")
MIXTURE_COMPONENTS = 5  # principal components, for the Gaussian mixture


class LabelledScene:
    """Clusters a whole scene, and scores the clusters of its labelled pixels, in percent."""

    def __init__(self, cube: Path, labels: Path) -> None:
        opened = Cube(cube).choose(None)
        positions, pixels = Scene(opened).sample(opened.n_pixels, seed=0)
        known = LabelSource(labels).read(opened.grid)
        self.cube = cube
        self.positions, self.rows, on_data = np.intersect1d(
            positions, known.positions, return_indices=True
        )
        self.classes = known.classes[on_data]
        self.n_classes = len(known.legend)
        self.z_scores = scale(pixels.astype(np.float64)).astype(np.float32)
        self.components = PCA(MIXTURE_COMPONENTS, random_state=0).fit_transform(self.z_scores)

    def kmeans(self, n_clusters: int, seed: int) -> Indices:
        return KMeans(n_clusters, random_state=seed).fit_predict(self.z_scores)[self.rows]

    def mixture(self, n_clusters: int, seed: int) -> Indices:
        mixture = GaussianMixture(n_clusters, random_state=seed)
        return mixture.fit_predict(self.components.astype(np.float64))[self.rows]

    def ours(self, n_clusters: int, seed: int, **options: Any) -> tuple[Indices, int]:
        """The clusters, and their number, which is suggested if `n_clusters` is 0."""
        result = hsi.cluster(self.cube, clusters=n_clusters, seed=seed, **options)
        return np.asarray(result.output).ravel()[self.positions], result.cluster_count

    def matched_oa(self, clusters: Indices) -> float:
        table = contingency_matrix(self.classes, clusters)
        return 100 * table[linear_sum_assignment(table, maximize=True)].sum() / table.sum()

    def purity(self, clusters: Indices) -> float:
        """The OA once each cluster is named after its commonest class."""
        table = contingency_matrix(self.classes, clusters)
        return 100 * table.max(axis=0).sum() / table.sum()


def measure(scene: LabelledScene, seed: int) -> tuple[list[float], list[float]]:
    """One seed's figures for each of the two tables."""
    counts = [scene.n_classes + offset for offset in COUNT_OFFSETS]
    ours = {count: scene.ours(count, seed)[0] for count in counts}
    contestants = [
        [scene.kmeans(count, seed) for count in counts],
        [scene.mixture(count, seed) for count in counts],
        list(ours.values()),
    ]
    accuracies = [float(np.mean([scene.matched_oa(run) for run in runs])) for runs in contestants]
    suggested, n_suggested = scene.ours(n_clusters=0, seed=seed)
    return accuracies, [n_suggested, scene.purity(suggested), scene.purity(ours[scene.n_classes])]


def by_method(scene: LabelledScene, seed: int) -> list[list[float]]:
    """The accuracy of each METHOD, in a row for each number of clusters."""
    return [
        [
            scene.matched_oa(scene.ours(scene.n_classes + offset, seed, method=one)[0])
            for one in METHODS
        ]
        for offset in COUNT_OFFSETS
    ]


def main(scenes: dict[str, tuple[Path, Path]], seeds: Sequence[int]) -> None:
    """Prints three tables. `scenes` has each name's cube and labels."""
    accuracy_rows = []
    method_rows = []
    count_rows = []
    for name, (cube, labels) in scenes.items():
        scene = LabelledScene(cube, labels)
        accuracies, suggestions = zip(*(measure(scene, seed) for seed in seeds), strict=True)
        accuracy_rows.append([name, *_means(accuracies)])
        method_rows.append([name, *_means(by_method(scene, seeds[0]))])
        count_rows.append([name, str(scene.n_classes), *_means(suggestions)])
    print("\nMean OA at K − 1, K and K + 2 clusters\n")
    print_table(["Scene", "k-means", "Gaussian mixture", "hsi:cluster"], accuracy_rows)
    print("\nThe same for each METHOD, with the first seed\n")
    print_table(["Scene", *METHODS], method_rows)
    print("\nThe suggested number of clusters\n")
    print_table(["Scene", "K", "Suggested", "Purity there", "Purity at K"], count_rows)


def _means(rows: Sequence[list[float]]) -> list[str]:
    return [f"{mean:.1f}" for mean in np.mean(rows, axis=0)]
