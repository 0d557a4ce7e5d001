"""95% intervals for pixels that are not independent, because errors come in patches.

The independent units are taken to be the reference's patches, or compact regions of two sizes.
The widest interval stands. A single patch cannot show how patches differ, so it gets none.

`coordinates` is always n_pixels × 2, of row and column.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from ..core.arrays import Indices, Mask
from .confusion import Confusion, cross_table, f1_of
from .geometry import regions

HALVINGS = (4, 5)  # 16 and 32 regions: enough to show a variance, yet larger than most patches
MAX_JACKKNIFED = 64  # patches; with more, they are smaller than the regions
QUANTILE = 0.975  # the upper end of a two-sided 95% interval
Z = 1.96  # that quantile of the normal distribution


class Estimate(NamedTuple):
    """A figure and its 95% interval. NaN stands for what is not known."""

    value: float
    low: float
    high: float

    @staticmethod
    def around(value: float, margin: float, least: float = 0, most: float = 1) -> "Estimate":
        """`value` ± `margin`, cut off at the `least` and the `most` that the figure can be."""
        if np.isnan(margin):
            return Estimate(value, np.nan, np.nan)
        return Estimate(value, max(value - margin, least), min(value + margin, most))

    def moved_to(self, value: float, least: float = 0) -> "Estimate":
        """With the same margins."""
        low, high = np.clip(np.add(self[1:], value - self.value), least, 1).tolist()
        return Estimate(float(value), low, high)


UNKNOWN = Estimate(np.nan, np.nan, np.nan)


@dataclass(frozen=True)
class Scores:
    """The scores of `Confusion`, with their intervals. The lists have an entry per class."""

    overall: Estimate
    average: Estimate
    kappa: Estimate
    users: list[Estimate]
    producers: list[Estimate]
    iou: list[Estimate]
    confusion: Confusion  # of pixels, or of estimated areas

    @property
    def f1(self) -> list[Estimate]:
        return [Estimate(*map(f1_of, iou)) for iou in self.iou]

    def moved_to(self, confusion: Confusion) -> "Scores":
        """The scores of all pixels, with the margins that these have from a large sample."""
        moved = Estimate.moved_to
        return Scores(
            overall=moved(self.overall, confusion.overall),
            average=moved(self.average, confusion.average),
            kappa=moved(self.kappa, confusion.kappa, least=-1),
            users=list(map(moved, self.users, confusion.users)),
            producers=list(map(moved, self.producers, confusion.producers)),
            iou=list(map(moved, self.iou, confusion.iou)),
            confusion=confusion,
        )


def t_value(n_units: int) -> float:
    return float(stdtrit(n_units - 1, QUANTILE))


def partitions_of(coordinates: Indices, patches: Indices | None) -> list[Indices]:
    """Each pixel's unit, counted from 0, for every way of cutting the pixels into units."""
    partitions = regions(coordinates, HALVINGS)
    if patches is not None:
        partitions.append(np.unique(patches, return_inverse=True)[1])
    return partitions


def proportion(hits: Mask, coordinates: Indices, patches: Indices | None = None) -> Estimate:
    """The share of pixels that are hits, with Wilson's interval for their effective number."""
    if not len(hits):
        return UNKNOWN
    share = float(hits.mean())
    if patches is not None and not np.ptp(patches):
        return Estimate(share, np.nan, np.nan)
    return wilson(share, _effective_size(hits, share, coordinates, patches))


def _effective_size(
    hits: Mask, share: float, coordinates: Indices, patches: Indices | None
) -> float:
    """The number of independent pixels whose share of hits would vary as much as that of these."""
    n_effective = float(len(hits))
    if share in (0, 1):  # nothing varies, so all that is known is that every unit agrees
        n_patches = n_effective if patches is None else len(np.unique(patches))
        return min(n_patches, 2.0 ** max(HALVINGS))
    for units in partitions_of(coordinates, patches):
        excess = np.bincount(units, weights=hits - share)
        n_units = len(excess)
        variance = (excess**2).sum() / len(hits) ** 2 * n_units / (n_units - 1)
        if variance > 0:
            few_units_penalty = (Z / t_value(n_units)) ** 2
            n_effective = min(n_effective, share * (1 - share) / variance * few_units_penalty)
    return n_effective


def wilson(share: float, n_samples: float, z: float = Z) -> Estimate:
    """Wilson's interval for a share of so many independent samples."""
    shrinkage = 1 + z**2 / n_samples
    middle = (share + z**2 / (2 * n_samples)) / shrinkage
    margin = z * np.sqrt(share * (1 - share) / n_samples + (z / (2 * n_samples)) ** 2) / shrinkage
    # Rounding must not leave the share itself outside.
    low = min(middle - margin, share)
    high = max(middle + margin, share)
    return Estimate(share, max(low, 0), min(high, 1))


def spatial_scores(
    mapped: Indices,
    reference: Indices,
    n_classes: int,
    coordinates: Indices,
    patches: Indices | None = None,
) -> Scores:
    """Scores the mapped class of each pixel against its reference class. Both count from 0."""
    confusion = Confusion.of(mapped, reference, n_classes)
    hits = mapped == reference
    overall = proportion(hits, coordinates, patches)
    has_interval = len(hits) > 1 and not np.isnan(overall.low)
    partitions = partitions_of(coordinates, patches) if has_interval else []
    cells = mapped * n_classes + reference

    def jackknife(score: Callable[[Confusion], float], least: float) -> Estimate:
        margins = [
            _jackknife_margin(score, confusion, cells, units)
            for units in partitions
            if units.max() < MAX_JACKKNIFED
        ]
        margin = max(filter(np.isfinite, margins), default=np.nan)
        if margin < np.finfo(np.float32).eps:  # units that all agree do not make a figure certain
            margin = overall.high - overall.low
        return Estimate.around(score(confusion), margin, least)

    def accuracy_among(pixels: Mask) -> Estimate:
        return proportion(
            hits[pixels], coordinates[pixels], None if patches is None else patches[pixels]
        )

    classes = range(n_classes)
    return Scores(
        overall=overall,
        average=jackknife(lambda part: part.average, least=0),
        kappa=jackknife(lambda part: part.kappa, least=-1),
        users=[accuracy_among(mapped == index) for index in classes],
        producers=[accuracy_among(reference == index) for index in classes],
        iou=[accuracy_among((mapped == index) | (reference == index)) for index in classes],
        confusion=confusion,
    )


def _jackknife_margin(
    score: Callable[[Confusion], float], confusion: Confusion, cells: Indices, region: Indices
) -> float:
    """Half a score's interval, from how it varies when one region at a time is left out.

    `cells` is each pixel's index in the flattened confusion matrix, and `region` is its region.
    """
    matrix = confusion.matrix
    n_regions = int(region.max()) + 1
    by_region = cross_table(region, cells, (n_regions, matrix.size))
    scores = [score(Confusion(matrix - counts.reshape(matrix.shape))) for counts in by_region]
    return t_value(n_regions) * np.sqrt((n_regions - 1) * np.var(scores))
