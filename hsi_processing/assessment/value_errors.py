"""The errors of mapped values, with 95% intervals that allow for neighbours erring together."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Indices, Vector
from .intervals import UNKNOWN, Estimate, partitions_of, t_value

MIN_FOR_INTERVAL = 5  # plots


class Errors(NamedTuple):
    """Of one quantity."""

    n_plots: int
    rmse: Estimate = UNKNOWN
    mae: Estimate = UNKNOWN
    bias: Estimate = UNKNOWN  # mapped less measured
    r2: Estimate = UNKNOWN  # 1 less the share of the variance that is error; not a correlation


def errors_of(mapped: Vector, measured: Vector, coordinates: Indices) -> Errors:
    """The intervals are from leaving out one region at a time. `coordinates` is plots × 2."""
    if not len(measured):
        return Errors(n_plots=0)
    errors = mapped - measured
    centred = measured - measured.mean() if np.ptp(measured) else np.zeros(len(measured))
    terms = np.array([np.ones_like(errors), errors, np.abs(errors), errors**2, centred, centred**2])
    totals = terms.sum(axis=1)
    figures = _figures(totals)
    margins = np.full(len(figures), np.nan)
    for regions in partitions_of(coordinates, None) if len(errors) >= MIN_FOR_INTERVAL else []:
        by_region = np.array([np.bincount(regions, term) for term in terms])
        n_regions = by_region.shape[1]
        with np.errstate(invalid="ignore"):
            variances = _figures(totals[:, None] - by_region).var(axis=1)
        margins = np.fmax(margins, t_value(n_regions) * np.sqrt((n_regions - 1) * variances))
    log_rmse, log_mae, bias, log_unexplained = (
        np.array([figure, figure - margin, figure + margin])
        for figure, margin in zip(figures, margins, strict=True)
    )
    with np.errstate(over="ignore"):
        r2, high, low = (1 - np.exp(log_unexplained)).tolist()
        rmse, mae = (Estimate(*np.exp(logs).tolist()) for logs in (log_rmse, log_mae))
    return Errors(len(errors), rmse, mae, Estimate(*bias.tolist()), Estimate(r2, low, high))


def _figures(sums: Vector) -> Vector:
    """On scales where their sampling errors are about symmetric: all but the bias as logarithms."""
    count, errors, absolute, squared, values, squared_values = sums
    scatter = squared_values - values**2 / count
    with np.errstate(divide="ignore", invalid="ignore"):
        unexplained = np.where(scatter > 0, squared / scatter, np.nan)
        logs = np.log([np.sqrt(squared / count), absolute / count, unexplained])
    return np.array([logs[0], logs[1], errors / count, logs[2]])


def pooled(errors: list[Errors]) -> dict[str, float]:
    """One figure of each kind for several quantities: over all their values, and R² as a mean."""
    known = [one for one in errors if not np.isnan(one.rmse.value)]
    if not known:
        return dict.fromkeys(("rmse", "mae", "bias", "r2"), np.nan)
    weights = np.array([one.n_plots for one in known]) / sum(one.n_plots for one in known)
    r2 = [one.r2.value for one in known if not np.isnan(one.r2.value)]
    return {
        "rmse": float(np.sqrt(weights @ [one.rmse.value**2 for one in known])),
        "mae": float(weights @ [one.mae.value for one in known]),
        "bias": float(weights @ [one.bias.value for one in known]),
        "r2": float(np.mean(r2)) if r2 else np.nan,
    }
