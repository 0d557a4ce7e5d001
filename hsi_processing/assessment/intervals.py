"""95% intervals for pixels that are not independent, because errors come in patches.

The pixels are cut into compact regions, and the regions, not the pixels, are taken as the
independent units. Regions of two sizes are tried, and the wider interval stands.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from ..core.arrays import Indices, Mask
from .confusion import Confusion, cross_table, f1_of

HALVINGS = (4, 5)  # 16 and 32 regions
Z = 1.96


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @staticmethod
    def around(value: float, margin: float, least: float = 0, most: float = 1) -> "Estimate":
        if np.isnan(margin):
            return Estimate(value, np.nan, np.nan)
        return Estimate(value, max(value - margin, least), min(value + margin, most))


UNKNOWN = Estimate(np.nan, np.nan, np.nan)


@dataclass(frozen=True)
class Scores:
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


def regions(places: Indices) -> list[Indices]:
    """Each pixel's region, for each of `HALVINGS`. `places` is pixels × (row, column)."""
    region = np.zeros(len(places), np.int64)
    # In the smallest type that holds them, since 16 bits sort several times as fast.
    axes = places.T.astype(np.min_scalar_type(places.max()), order="C")
    groups, found = [np.arange(len(places))], []
    for level in range(1, max(HALVINGS) + 1):
        halves = []
        for members in groups:
            if len(members) > 1:
                widest = places[members[:: len(members) // 500 + 1]].var(axis=0).argmax()
                members = members[np.argsort(axes[widest][members], kind="stable")]
            halves += np.array_split(members, min(len(members), 2))
        groups = halves
        if level in HALVINGS:
            for number, members in enumerate(groups):
                region[members] = number
            found.append(region.copy())
    return found


def _t_value(units: int) -> float:
    return float(stdtrit(units - 1, 0.975))


def proportion(hits: Mask, places: Indices) -> Estimate:
    """Wilson's interval, for as many independent pixels as would vary so much."""
    if not len(hits):
        return UNKNOWN
    share, effective = float(hits.mean()), float(len(hits))
    for region in regions(places) if 0 < share < 1 else []:
        excess = np.bincount(region, hits - share)
        variance = (excess**2).sum() / len(hits) ** 2 * len(excess) / (len(excess) - 1)
        if variance > 0:
            effective = min(
                effective, share * (1 - share) / variance * (Z / _t_value(len(excess))) ** 2
            )
    if share in (0, 1):  # nothing varies, so all that is known is that every region agrees
        effective = min(effective, 2.0 ** max(HALVINGS))
    middle = (share + Z**2 / (2 * effective)) / (1 + Z**2 / effective)
    margin = Z * np.sqrt(share * (1 - share) / effective + (Z / (2 * effective)) ** 2)
    margin /= 1 + Z**2 / effective
    return Estimate(share, max(min(middle - margin, share), 0), min(max(middle + margin, share), 1))


def spatial_scores(mapped: Indices, reference: Indices, n_classes: int, places: Indices) -> Scores:
    confusion, hits = Confusion.of(mapped, reference, n_classes), mapped == reference
    partitions = regions(places)

    def jackknife(figure: Callable[[Confusion], float], least: float) -> Estimate:
        margins = []
        for region in partitions if len(hits) > 1 else []:
            units = int(region.max()) + 1
            parts = cross_table(region, mapped * n_classes + reference, (units, n_classes**2))
            without = [
                figure(Confusion(confusion.matrix - part.reshape(n_classes, -1))) for part in parts
            ]
            margins.append(_t_value(units) * np.sqrt((units - 1) * np.var(without)))
        return Estimate.around(figure(confusion), max(margins, default=np.nan), least)

    def by_class(members: Callable[[int], Mask]) -> list[Estimate]:
        return [proportion(hits[among], places[among]) for among in map(members, range(n_classes))]

    return Scores(
        proportion(hits, places),
        jackknife(lambda part: part.average, 0),
        jackknife(lambda part: part.kappa, -1),
        by_class(lambda index: mapped == index),
        by_class(lambda index: reference == index),
        by_class(lambda index: (mapped == index) | (reference == index)),
        confusion,
    )
