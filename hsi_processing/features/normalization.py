"""The ten normalizations of Naeini, Babadi and Homayouni. docs/methods.md has the formulas."""

from functools import reduce

import numpy as np

from ..core.arrays import Vector
from ..core.block import Block
from ..core.scene import Scene
from ..numerics.distribution import Distribution, summarize_bands
from ..numerics.moments import Moments, divisor
from .scaling import Cosine, Normalization, Scaling


def fit_normalization(scene: Scene, method: str, ties: str, percentile: float) -> Normalization:
    if method == "cosine":
        return Cosine(method, ties, percentile, scene.n_features)
    if method == "rank":
        from .rank import fit_rank  # needs numba, which the others should not wait for

        return fit_rank(scene, ties, percentile)
    if method == "trim":
        low, ceiling = np.transpose(
            summarize_bands(scene, lambda band: (band.values[0], band.quantile(percentile / 100)))
        )
        unit = divisor(np.where(ceiling > 0, ceiling, -low))
        return Scaling(method, ties, percentile, *np.asarray([0 * unit, unit, ceiling], np.float32))
    centre, unit = _centre_and_unit(scene, method)
    return Scaling(method, ties, percentile, *np.asarray([centre, divisor(unit)], np.float32))


def _centre_and_unit(scene: Scene, method: str) -> tuple[Vector, Vector]:
    zero = np.zeros(scene.n_features)
    if method == "none":
        return zero, zero + 1
    if method == "l1":
        return zero, reduce(np.add, scene.map(_summed_magnitudes))
    if method in ("minmax", "linf"):
        low, high = reduce(
            lambda a, b: (np.minimum(a[0], b[0]), np.maximum(a[1], b[1])), scene.map(_extremes)
        )
        return (low, high - low) if method == "minmax" else (zero, np.maximum(high, -low))
    if method in ("median", "mode"):

        def centre_and_deviation(band: Distribution) -> tuple[float, float]:
            return band.quantile(0.5) if method == "median" else band.mode(), band.deviation()

        centres, deviations = np.transpose(summarize_bands(scene, centre_and_deviation))
        return centres, deviations
    moments = scene.reduce(lambda block: Moments.of_block(block, cross=False))
    if method == "l2":
        return zero, np.sqrt(moments.scatter + moments.count * moments.mean**2)
    return moments.mean, moments.deviation


def _extremes(block: Block) -> tuple[Vector, Vector]:
    ends = block.values(np.stack([block.stored.min(axis=0), block.stored.max(axis=0)]))
    return ends.min(axis=0).astype(np.float64), ends.max(axis=0).astype(np.float64)


def _summed_magnitudes(block: Block) -> Vector:
    sums = [np.ones(len(chunk), np.float32) @ np.abs(chunk) for chunk in block.chunks()]
    return np.sum(sums, axis=0, dtype=np.float64)
