"""The findings of the two clustering steps. pipeline/clusters.py adds what both show."""

from typing import TYPE_CHECKING

import numpy as np

from .page import Picture, Report, Score

if TYPE_CHECKING:  # k-means should not wait for the libraries that this needs
    from ..clustering.automatic import Clustering


def kmeans_report(
    title: str, n_pixels: int, n_clusters: int, start: str, sse: float, iterations: int
) -> Report:
    return Report(
        "K-means clusters",
        f"{n_pixels:,} pixels of {title}, in {n_clusters} clusters.",
        scores=[
            Score("Clusters", str(n_clusters), f"started by {start}"),
            Score("Sum of squared errors", f"{sse:.5g}", f"after {iterations} iterations"),
        ],
    )


def automatic_clusters_report(title: str, n_pixels: int, found: "Clustering") -> Report:
    n_clusters = found.stages[-1].n_outputs
    return Report(
        "Clusters",
        f"{n_pixels:,} pixels of {title}, in {n_clusters} clusters by {found.description}.",
        scores=[
            Score("Clusters", str(n_clusters), "suggested" if found.evidence else "as given"),
            Score(
                "Agreement",
                f"{found.agreement:.0%}",
                "how often the clusterings put two pixels of a cluster together",
            ),
        ],
    )


def evidence_picture(found: "Clustering") -> Picture:
    from .figures import curves

    log_shares = np.log10(list(found.evidence.values()))
    chord = np.linspace(log_shares[0], log_shares[-1], len(log_shares))
    panels = {"Variance left in the clusters, log₁₀": {"K-means": log_shares, "Steady fall": chord}}
    png = curves(list(found.evidence), "Clusters", panels, chosen=found.stages[-1].n_outputs)
    caption = (
        "The share of the variance that each number of clusters leaves unexplained. The suggestion "
        "is the elbow, where the curve lies farthest below the straight line. A sharp elbow counts "
        "distinct materials. A round one gives a generous number: merge the clusters that you do "
        "not need to tell apart."
    )
    return Picture("How many clusters?", png, caption)
