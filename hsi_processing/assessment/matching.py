"""Clusters against classes. Tables have clusters in rows and classes in columns."""

import numpy as np

from ..core.arrays import Indices
from .confusion import Confusion, cross_table


def match_clusters(table: Indices, method: str) -> Indices:
    """The class of each cluster, or −1 for one that is left over."""
    if method == "majority":
        return np.where(table.any(axis=1), table.argmax(axis=1), -1)
    from scipy.optimize import linear_sum_assignment

    clusters, classes = linear_sum_assignment(table, maximize=True)
    matches = np.full(len(table), -1)
    matches[clusters] = classes
    return matches


def matched_confusion(clusters: Indices, reference: Indices) -> Confusion:
    """After matching one to one. Clusters that are left over count as errors."""
    n_classes = int(reference.max()) + 1
    table = cross_table(clusters, reference, (int(clusters.max()) + 1, n_classes))
    matches = match_clusters(table, "onetoone")
    return Confusion.of(
        np.where(matches < 0, n_classes, matches)[clusters], reference, n_classes + 1
    )


def partition_agreement(clusters: Indices, reference: Indices) -> tuple[float, float]:
    """The adjusted Rand index and normalized mutual information, which need no matching."""
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

    return (
        float(adjusted_rand_score(reference, clusters)),
        float(normalized_mutual_info_score(reference, clusters)),
    )
