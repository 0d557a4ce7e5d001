"""95% intervals for pixels that are not independent, because errors come in patches.

The pixels are cut into compact regions, and the regions, not the pixels, are taken as the
independent units. Regions of two sizes are tried, and the wider interval stands.

`coordinates` is always n_pixels × 2, of row and column.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from ..core.arrays import Indices, Mask
from .confusion import Confusion, cross_table, f1_of

HALVINGS = (4, 5)  # 16 and 32 regions: enough to show a variance, yet larger than most patches
QUANTILE = 0.975  # the upper end of a two-sided 95% interval
Z = 1.96  # that quantile of the normal distribution
AXIS_SAMPLE_SIZE = 500  # pixels; enough to tell in which direction a region is longer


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


def regions(coordinates: Indices) -> list[Indices]:
    """Cuts pixels into compact regions of equal size: each pixel's region, for each of HALVINGS."""
    # In the smallest type that holds them, since 16 bits sort several times as fast.
    sort_keys = coordinates.T.astype(np.min_scalar_type(coordinates.max()), order="C")

    def halves(members: Indices) -> list[Indices]:
        if len(members) == 1:
            return [members]
        step = len(members) // AXIS_SAMPLE_SIZE + 1
        longer_axis = coordinates[members[::step]].var(axis=0).argmax()
        order = np.argsort(sort_keys[longer_axis][members], kind="stable")
        return np.array_split(members[order], 2)

    groups: list[Indices] = [np.arange(len(coordinates))]
    partitions = []
    for n_halvings in range(1, max(HALVINGS) + 1):
        groups = [half for members in groups for half in halves(members)]
        if n_halvings in HALVINGS:
            region = np.zeros(len(coordinates), np.int64)
            for number, members in enumerate(groups):
                region[members] = number
            partitions.append(region)
    return partitions


def _t_value(n_regions: int) -> float:
    return float(stdtrit(n_regions - 1, QUANTILE))


def proportion(hits: Mask, coordinates: Indices) -> Estimate:
    """The share of pixels that are hits, with Wilson's interval for their effective number."""
    if not len(hits):
        return UNKNOWN
    share = float(hits.mean())
    return _wilson(share, _effective_size(hits, share, coordinates))


def _effective_size(hits: Mask, share: float, coordinates: Indices) -> float:
    """The number of independent pixels whose share of hits would vary as much as that of these."""
    n_effective = float(len(hits))
    if share in (0, 1):  # nothing varies, so all that is known is that every region agrees
        return min(n_effective, 2.0 ** max(HALVINGS))
    for region in regions(coordinates):
        excess = np.bincount(region, weights=hits - share)
        n_regions = len(excess)
        variance = (excess**2).sum() / len(hits) ** 2 * n_regions / (n_regions - 1)
        if variance > 0:
            few_regions_penalty = (Z / _t_value(n_regions)) ** 2
            n_effective = min(n_effective, share * (1 - share) / variance * few_regions_penalty)
    return n_effective


def _wilson(share: float, n_samples: float) -> Estimate:
    shrinkage = 1 + Z**2 / n_samples
    middle = (share + Z**2 / (2 * n_samples)) / shrinkage
    margin = Z * np.sqrt(share * (1 - share) / n_samples + (Z / (2 * n_samples)) ** 2) / shrinkage
    # Rounding must not leave the share itself outside.
    low = min(middle - margin, share)
    high = max(middle + margin, share)
    return Estimate(share, max(low, 0), min(high, 1))


def spatial_scores(
    mapped: Indices, reference: Indices, n_classes: int, coordinates: Indices
) -> Scores:
    """Scores the mapped class of each pixel against its reference class. Both count from 0."""
    confusion = Confusion.of(mapped, reference, n_classes)
    hits = mapped == reference
    partitions = regions(coordinates) if len(hits) > 1 else []
    cells = mapped * n_classes + reference

    def jackknife(score: Callable[[Confusion], float], least: float) -> Estimate:
        margins = [_jackknife_margin(score, confusion, cells, region) for region in partitions]
        return Estimate.around(score(confusion), max(margins, default=np.nan), least)

    def accuracy_among(pixels: Mask) -> Estimate:
        return proportion(hits[pixels], coordinates[pixels])

    classes = range(n_classes)
    return Scores(
        overall=proportion(hits, coordinates),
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
    return _t_value(n_regions) * np.sqrt((n_regions - 1) * np.var(scores))
