"""The reports of PCA, MNF and t-SNE."""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Image, Indices, Pixels, Vector
from ..core.bands import Band
from ..features.projection import Projection
from . import figures, parts
from .assessment import Classes
from .page import Picture, Report, Score, Table, percent

RGB = ("#d62f3a", "#3aa648", "#2f7ed8")


def components_report(
    title: str, bands: Sequence[Band], projection: Projection, eigenvalues: Vector, leading: Image
) -> Report:
    kept, is_pca = projection.n_outputs, projection.method == "pca"
    shown = eigenvalues[: max(2 * kept, 20)]
    shares = eigenvalues / (eigenvalues.sum() or 1)
    threshold = (
        ("Kaiser's rule: the mean", eigenvalues.mean())
        if is_pca
        else ("As much signal as noise", 2.0)
    )
    lines = {
        "Eigenvalue": np.maximum(shown, shown[0] * 1e-9),
        threshold[0]: np.full(len(shown), threshold[1]),
    }
    scree = figures.curves(
        np.arange(1, len(shown) + 1),
        "Component",
        {"Eigenvalue": lines},
        kept,
        log=shown[0] > 30 * shown[-1],
    )
    names = projection.feature_names()
    key = list(zip(names, RGB, strict=False))
    weights = projection.axes[:, :3].T / np.abs(projection.axes[:, :3].T).max(axis=1, keepdims=True)
    rows = [
        [name, f"{eigenvalues[at]:.4g}", percent(shares[at]), percent(shares[: at + 1].sum())]
        for at, name in enumerate(names)
    ]
    if is_pca:
        finding, score = (
            f"hold {percent(shares[:kept].sum())} of the variance",
            Score("Variance kept", percent(shares[:kept].sum())),
        )
    else:
        finding = "have the best signal-to-noise ratio"
        score = Score(
            "Signal over noise",
            f"{eigenvalues[0] - 1:.3g} to {eigenvalues[kept - 1] - 1:.2g}",
            "from the first to the last",
        )
    return Report(
        "Principal components" if is_pca else "Minimum noise fraction",
        f"{kept} components of the {len(bands)} bands of {title} {finding}.",
        [Score("Components", str(kept), f"from {len(bands)} bands"), score],
        pictures=[
            Picture("Leading components", figures.images({"": parts.stretched(leading)}), key=key),
            Picture("Scree plot", scree),
            Picture(
                "Band weights",
                figures.spectra(
                    *parts.band_axis(bands), weights, RGB[: len(key)], "Relative weight"
                ),
                key=key,
            ),
        ],
        tables=[Table("Components", ["Component", "Eigenvalue", "Share", "Cumulative"], rows)],
    )


def tsne_report(
    title: str, total: int, kl: float, points: Pixels, members: Indices, classes: Classes | None
) -> Report:
    """`members` is each fitted pixel's class, or −1."""
    placed = (
        f" The other {total - len(points):,} were placed among them." if total > len(points) else ""
    )
    flat = (
        points[:, :2] if points.shape[1] > 1 else np.column_stack([points, np.arange(len(points))])
    )
    caption = (
        "Near points have similar spectra. Distances between groups, and their sizes, mean little."
    )
    png = figures.scatter(flat, members, classes.colours if classes else [])
    return Report(
        "t-SNE embedding",
        f"{len(points):,} pixels of {title} were embedded.{placed}",
        [
            Score("KL divergence", f"{kl:.3f}", "lower is more faithful"),
            Score("Pixels fitted", f"{len(points):,}"),
        ],
        pictures=[Picture("Embedding", png, caption, parts.key_of(classes) if classes else [])],
    )
