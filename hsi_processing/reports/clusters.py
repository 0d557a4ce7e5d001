"""The findings of the two clustering steps. pipeline/clusters.py adds what both show."""

from typing import TYPE_CHECKING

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
            Score("Silhouette", f"{found.silhouette:.2f}", "clear above 0.5, faint below 0.3"),
        ],
    )


def evidence_picture(found: "Clustering") -> Picture:
    from .figures import curves

    panels = {"Silhouette": {"Best view": list(found.evidence.values())}}
    png = curves(list(found.evidence), "Clusters", panels, chosen=found.stages[-1].n_outputs)
    caption = (
        "How well each number of clusters stands apart. The suggestion is the largest number "
        "that scores nearly best."
    )
    return Picture("How many clusters?", png, caption)
