"""Clusters against classes. Tables have clusters in rows and classes in columns."""

import numpy as np

from ..core.arrays import Indices
from .confusion import Confusion, cross_table
from .folds import spatial_folds

UNMATCHED = -1
# With more reference pixels than this for each cluster, a one-to-one matching has too little
# freedom to fit their accidents. With fewer, it is cross-validated in so many folds.
PIXELS_PER_CLUSTER = 25
PIXEL_FOLDS = 10


def match_clusters(table: Indices, method: str) -> Indices:
    """The class of each cluster: its commonest ("majority"), or one to one ("onetoone")."""
    if method == "majority":
        return np.where(table.any(axis=1), table.argmax(axis=1), UNMATCHED)
    from scipy.optimize import linear_sum_assignment

    clusters, classes = linear_sum_assignment(table, maximize=True)
    matches = np.full(len(table), UNMATCHED)
    matches[clusters] = classes
    return matches


def held_out_classes(
    clusters: Indices, reference: Indices, table: Indices, coordinates: Indices, method: str
) -> Indices:
    """Each pixel's class, by a matching that the pixel had no say in wherever that matters."""
    if method == "majority":
        folds = spatial_folds(coordinates, reference, seed=0)
    elif len(clusters) < PIXELS_PER_CLUSTER * len(table):
        place_by_class = np.argsort(np.argsort(reference, kind="stable"))
        folds = place_by_class % PIXEL_FOLDS
    else:
        return match_clusters(table, method)[clusters]
    classes = np.empty_like(reference)
    for fold in np.unique(folds):
        held = folds == fold
        others = table - cross_table(clusters[held], reference[held], table.shape)
        matches = np.where(others.any(axis=1), match_clusters(others, method), UNMATCHED)
        classes[held] = matches[clusters[held]]
    return classes


def best_agreement(table: Indices) -> float:
    """The share of pixels that agree under the best one-to-one matching."""
    matches = match_clusters(table, "onetoone")
    matched = np.flatnonzero(matches != UNMATCHED)
    return float(table[matched, matches[matched]].sum() / table.sum())


def matched_confusion(clusters: Indices, reference: Indices) -> Confusion:
    """After matching one to one. Clusters that are left over count as errors."""
    n_classes = int(reference.max()) + 1
    table = cross_table(clusters, reference, (int(clusters.max()) + 1, n_classes))
    matches = match_clusters(table, "onetoone")
    classes = np.where(matches == UNMATCHED, n_classes, matches)
    return Confusion.of(classes[clusters], reference, n_classes + 1)


def partition_agreement(clusters: Indices, reference: Indices) -> tuple[float, float]:
    """The adjusted Rand index and normalized mutual information, which need no matching."""
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

    return (
        float(adjusted_rand_score(reference, clusters)),
        float(normalized_mutual_info_score(reference, clusters)),
    )
