"""The ten normalizations of Naeini, Babadi and Homayouni. docs/methods.md has the formulas."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from ..core.arrays import Pixels, Vector
from ..core.block import Block
from ..core.scene import Scene, Statistic
from ..numerics.distribution import Distribution, Tally, summarize_bands
from ..numerics.moments import Moments, safe_divisor
from .rank import fit_rank
from .scaling import Cosine, Normalization, Scaling


def _variances(block: Block) -> Moments:
    return Moments.of_block(block, covariances=False)


# With which each method's fit starts.
STATISTICS: dict[str, Statistic] = {
    **dict.fromkeys(["rank", "trim", "median", "mode"], Tally.of),
    **dict.fromkeys(["mean", "l2"], _variances),
}


def fit_normalization(scene: Scene, method: str, ties: str, percentile: float) -> Normalization:
    """Fits a normalization to a scene. `ties` matters only to "rank", `percentile` to "trim"."""
    if method == "cosine":
        return Cosine(method, ties, percentile, scene.n_features)
    if method == "rank":
        return fit_rank(scene, ties, percentile)
    if method == "trim":
        return _fit_trim(scene, ties, percentile)
    centre, scale = _centre_and_scale(scene, method)
    unit = safe_divisor(scale)
    return Scaling(method, ties, percentile, centre.astype(np.float32), unit.astype(np.float32))


def _fit_trim(scene: Scene, ties: str, percentile: float) -> Scaling:
    """Caps each band at a percentile, and divides by that or, if not positive, by −minimum."""

    def minimum_and_ceiling(band: Distribution) -> tuple[float, float]:
        return band.values[0], band.quantile(percentile / 100)

    minimum, ceiling = np.transpose(summarize_bands(scene, minimum_and_ceiling))
    unit = safe_divisor(np.where(ceiling > 0, ceiling, -minimum))
    return Scaling(
        "trim",
        ties,
        percentile,
        centre=np.zeros(scene.n_features, np.float32),
        unit=unit.astype(np.float32),
        ceiling=ceiling.astype(np.float32),
    )


def _centre_and_scale(scene: Scene, method: str) -> tuple[Vector, Vector]:
    """What a method subtracts from each band, and what it then divides by."""
    zeros = np.zeros(scene.n_features)
    if method == "none":
        return zeros, np.ones(scene.n_features)
    if method == "l1":
        return zeros, reduce(np.add, scene.map(_absolute_sums))
    if method == "minmax":
        extremes = _Extremes.of_scene(scene)
        return extremes.low, extremes.high - extremes.low
    if method == "linf":
        extremes = _Extremes.of_scene(scene)
        return zeros, np.maximum(extremes.high, -extremes.low)
    if method in ("median", "mode"):

        def centre_and_std(band: Distribution) -> tuple[float, float]:
            centre = band.quantile(0.5) if method == "median" else band.mode()
            return centre, band.std()

        centres, stds = np.transpose(summarize_bands(scene, centre_and_std))
        return centres, stds
    moments = scene.reduce(_variances)
    if method == "l2":
        return zeros, np.sqrt(moments.scatter + moments.count * moments.mean**2)
    return moments.mean, moments.std


class _Extremes(NamedTuple):
    """The lowest and the highest value of each band."""

    low: Vector
    high: Vector

    @staticmethod
    def of_scene(scene: Scene) -> "_Extremes":
        known = None if scene.stages else scene.source.extremes
        return scene.reduce(_Extremes.of_block) if known is None else _Extremes.of_ends(known)

    @staticmethod
    def of_block(block: Block) -> "_Extremes":
        stored_ends = np.stack([block.stored.min(axis=0), block.stored.max(axis=0)])
        return _Extremes.of_ends(block.values(stored_ends))

    @staticmethod
    def of_ends(ends: Pixels) -> "_Extremes":
        """In either order, since a negative scale swaps them."""
        return _Extremes(*np.sort(ends.astype(np.float64), axis=0))

    def merge(self, other: "_Extremes") -> "_Extremes":
        return _Extremes(np.minimum(self.low, other.low), np.maximum(self.high, other.high))


def _absolute_sums(block: Block) -> Vector:
    sums = [np.ones(len(chunk), np.float32) @ np.abs(chunk) for chunk in block.chunks()]
    return np.sum(sums, axis=0, dtype=np.float64)
