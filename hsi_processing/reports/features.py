"""The reports of PCA, MNF and t-SNE."""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Image, Indices, Pixels, Vector
from ..core.bands import Band
from ..core.legend import Legend
from ..features.projection import Projection
from . import figures, parts
from .page import Picture, Report, Score, Table, percent

RGB = ("#d62f3a", "#3aa648", "#2f7ed8")
MIN_SCREE_COMPONENTS = 20  # enough to show the elbow, however few are kept
SCREE_FLOOR = 1e-9  # of the first eigenvalue; a logarithmic axis cannot show zero
LOG_AXIS_RATIO = 30  # over a wider range, a linear axis flattens all but the first eigenvalues
MNF_BREAK_EVEN = 2.0  # an MNF eigenvalue is 1 + the signal-to-noise ratio


def components_report(
    title: str, bands: Sequence[Band], projection: Projection, eigenvalues: Vector, leading: Image
) -> Report:
    """Describes a PCA or an MNF. `leading` is a thumbnail of its first components."""
    n_kept = projection.n_outputs
    names = projection.feature_names()
    key = list(zip(names, RGB, strict=False))
    shares = eigenvalues / (eigenvalues.sum() or 1)
    if projection.method == "pca":
        heading = "Principal components"
        variance_kept = percent(shares[:n_kept].sum())
        finding = f"hold {variance_kept} of the variance"
        score = Score("Variance kept", variance_kept)
        scree = _scree_plot(eigenvalues, n_kept, "Kaiser's rule: the mean", eigenvalues.mean())
    else:
        heading = "Minimum noise fraction"
        finding = "have the best signal-to-noise ratio"
        ratios = f"{eigenvalues[0] - 1:.3g} to {eigenvalues[n_kept - 1] - 1:.2g}"
        score = Score("Signal over noise", ratios, "from the first to the last")
        scree = _scree_plot(eigenvalues, n_kept, "As much signal as noise", MNF_BREAK_EVEN)
    return Report(
        heading,
        f"{n_kept} components of the {len(bands)} bands of {title} {finding}.",
        [Score("Components", str(n_kept), f"from {len(bands)} bands"), score],
        pictures=[
            Picture("Leading components", figures.images({"": parts.stretched(leading)}), key=key),
            scree,
            _band_weights(bands, projection, key),
        ],
        tables=[_components_table(names, eigenvalues, shares)],
    )


def _scree_plot(eigenvalues: Vector, n_kept: int, rule: str, threshold: float) -> Picture:
    shown = eigenvalues[: max(2 * n_kept, MIN_SCREE_COMPONENTS)]
    lines = {
        "Eigenvalue": np.maximum(shown, shown[0] * SCREE_FLOOR),
        rule: np.full(len(shown), threshold),
    }
    png = figures.curves(
        np.arange(1, len(shown) + 1),
        "Component",
        {"Eigenvalue": lines},
        chosen=n_kept,
        log=shown[0] > LOG_AXIS_RATIO * shown[-1],
    )
    return Picture("Scree plot", png)


def _band_weights(
    bands: Sequence[Band], projection: Projection, key: list[tuple[str, str]]
) -> Picture:
    weights = projection.axes[:, : len(RGB)].T
    relative = weights / np.abs(weights).max(axis=1, keepdims=True)
    png = figures.spectra(*parts.band_axis(bands), relative, RGB[: len(key)], "Relative weight")
    return Picture("Band weights", png, key=key)


def _components_table(names: Sequence[str], eigenvalues: Vector, shares: Vector) -> Table:
    rows = []
    for index, name in enumerate(names):
        cumulative = shares[: index + 1].sum()
        rows.append(
            [name, f"{eigenvalues[index]:.4g}", percent(shares[index]), percent(cumulative)]
        )
    return Table("Components", ["Component", "Eigenvalue", "Share", "Cumulative"], rows)


def tsne_report(
    title: str, total: int, kl: float, points: Pixels, members: Indices, legend: Legend | None
) -> Report:
    """Describes a t-SNE that was fitted on `points` (n_fitted × n_dimensions) of `total` pixels.

    `members` is each fitted pixel's class index, or −1.
    """
    n_placed = total - len(points)
    placed = f" The other {n_placed:,} were placed among them." if n_placed > 0 else ""
    xy = points[:, :2]
    if points.shape[1] == 1:  # one dimension is drawn against the pixels' order
        xy = np.column_stack([points, np.arange(len(points))])
    caption = (
        "Near points have similar spectra. Distances between groups, and their sizes, mean little."
    )
    png = figures.scatter(xy, members, legend.colours if legend else [])
    return Report(
        "t-SNE embedding",
        f"{len(points):,} pixels of {title} were embedded.{placed}",
        [
            Score("KL divergence", f"{kl:.3f}", "lower is more faithful"),
            Score("Pixels fitted", f"{len(points):,}"),
        ],
        pictures=[Picture("Embedding", png, caption, parts.key_of(legend) if legend else [])],
    )
