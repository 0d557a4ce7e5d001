"""One clustering from many, by evidence accumulation (Fred and Jain 2005).

The co-association of two pixels is the share of the clusterings that put them together.
"""

import numpy as np

from ..core.arrays import Indices, Pixels

N_ANCHORS = 800  # pixels that are linked; the co-associations of all their pairs are held at once
MIN_ANCHORS_PER_CLUSTER = 4
# At 0, plain average linkage, clusters are spent on a few odd pixels while large classes stay
# merged. At 1, as in Ward's linkage, large classes are cut up to even the sizes.
# From 0.1 to 0.5, the mean accuracy on the development scenes hardly changes.
BALANCE = 0.35
MIN_AFFINITY = 1e-6  # among groups that were never together, the smallest are then merged first


def consensus(clusterings: list[Indices], n_clusters: int) -> tuple[Indices, float]:
    """Combines clusterings of the same pixels, which may differ in their numbers of clusters.

    Returns each pixel's cluster, of which none is empty, and the mean co-association within them.
    """
    n_pixels = len(clusterings[0])
    n_anchors = min(max(N_ANCHORS, MIN_ANCHORS_PER_CLUSTER * n_clusters), n_pixels)
    anchors = np.arange(n_anchors) * n_pixels // n_anchors
    together = np.zeros((n_anchors, n_anchors), np.float32)
    for clustering in clusterings:
        together += clustering[anchors, None] == clustering[anchors]
    groups = agglomerate(together / len(clusterings), n_clusters)

    affinities = _affinities_to_groups(clusterings, anchors, groups)
    clusters = affinities.argmax(axis=1)
    clusters[anchors] = groups
    return clusters, float(affinities[np.arange(n_pixels), clusters].mean())


def agglomerate(affinities: Pixels, n_groups: int, balance: float = BALANCE) -> Indices:
    """Groups items by average linkage of their affinities (items × items), small groups first.

    Groups of sizes a and b are linked by their mean affinity × (1/a + 1/b)^balance.
    """
    n_items = len(affinities)
    means = affinities.astype(np.float64) + MIN_AFFINITY
    np.fill_diagonal(means, -np.inf)
    sizes = np.ones(n_items)
    groups = np.arange(n_items)  # each is named after one of its items

    def nearest_to(group: int) -> tuple[int, float]:
        links = means[group] * (1 / sizes[group] + 1 / sizes) ** balance
        nearest = int(links.argmax())
        return nearest, links[nearest]

    # Merging strengthens no link, so a link once found stays an upper bound for its group.
    bounds = np.full(n_items, np.inf)
    n_left = n_items
    while n_left > n_groups:
        kept = int(bounds.argmax())
        absorbed, bounds[kept] = nearest_to(kept)
        if bounds[kept] < bounds.max():
            continue
        share = sizes[absorbed] / (sizes[kept] + sizes[absorbed])
        means[kept] = (1 - share) * means[kept] + share * means[absorbed]
        means[:, kept] = means[kept]
        means[:, absorbed] = -np.inf
        bounds[absorbed] = -np.inf
        sizes[kept] += sizes[absorbed]
        groups[groups == absorbed] = kept
        n_left -= 1
    return np.unique(groups, return_inverse=True)[1]


def _affinities_to_groups(clusterings: list[Indices], anchors: Indices, groups: Indices) -> Pixels:
    """Each pixel's mean co-association with the anchors of each group: pixels × groups."""
    sizes = np.bincount(groups)
    totals = np.zeros((len(clusterings[0]), len(sizes)), np.float32)
    for clustering in clusterings:
        contingency = np.zeros((clustering.max() + 1, len(sizes)), np.float32)
        np.add.at(contingency, (clustering[anchors], groups), 1)
        totals += contingency[clustering]
    return np.asarray(totals / (sizes * len(clusterings)), np.float32)
