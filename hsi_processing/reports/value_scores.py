"""The errors of mapped quantities, and how headlines, tables and pages state them."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..assessment.intervals import Estimate
from ..assessment.value_errors import Errors, pooled
from ..core.arrays import Vector
from ..core.limits import MIN_SITES
from .headlines import counted, sentence
from .page import Score, Table, write_csv

FIGURES = {"rmse": "RMSE", "mae": "MAE", "bias": "Bias", "r2": "R²"}
MAX_NAMED = 3  # quantities whose figures a headline gives


def number(value: float) -> str:
    """To three significant digits, and large ones in full."""
    if math.isnan(value):
        return "–"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:#.3g}".rstrip(".")


def _text(value: float, figure: str) -> str:
    return f"{value:.2f}" if figure == "r2" and abs(value) < 100 else number(value)


def _span(estimate: Estimate, figure: str) -> str:
    if not np.isfinite(estimate).all():
        return ""
    return f"{_text(estimate.low, figure)} to {_text(estimate.high, figure)}"


class ValueScores(NamedTuple):
    names: list[str]
    errors: list[Errors]  # of each quantity
    predicted: Vector  # plots × quantities; NaN where there is none
    measured: Vector

    @property
    def scored(self) -> dict[str, Errors]:
        pairs = zip(self.names, self.errors, strict=True)
        return {name: errors for name, errors in pairs if not math.isnan(errors.rmse.value)}

    @property
    def unscored(self) -> list[str]:
        return [name for name in self.names if name not in self.scored]

    @property
    def n_plots(self) -> int:
        """That were scored."""
        return int(np.isfinite(self.predicted + self.measured).any(axis=1).sum())

    @property
    def statement(self) -> str:
        """Such as "an RMSE of 2.1 for N (95% interval 1.8 to 2.5; R² 0.71)"."""
        if len(self.scored) > MAX_NAMED:
            overall = pooled(self.errors)
            return (
                f"an RMSE of {number(overall['rmse'])} over {len(self.scored)} quantities "
                f"(mean R² {_text(overall['r2'], 'r2')})"
            )
        parts = []
        for name, errors in self.scored.items():
            span = _span(errors.rmse, "rmse")
            details = [span and f"95% interval {span}", f"R² {_text(errors.r2.value, 'r2')}"]
            parts.append(
                f"{number(errors.rmse.value)} for {name} ({', '.join(filter(None, details))})"
            )
        return "an RMSE of " + " and ".join(parts)

    def headline_of_fit(self, title: str, is_library: bool) -> str:
        units = "different samples" if is_library else "plots, in different pixels"
        remedy = f"that takes at least {MIN_SITES} {units}, with values that vary"
        if not self.scored:
            return f"These labels cannot show how right the map of {title} is: {remedy}."
        clauses = [f"{', '.join(self.unscored)} got no figure: {remedy}"] if self.unscored else []
        if is_library:
            statement = (
                f"Among the library's {self.n_plots:,} spectra, held out in turn, the model has "
                f"{self.statement}"
            )
            caution = f"on {title} it may be far worse, so assess the map on plots of this scene"
            return sentence(statement, [caution, *clauses])
        statement = (
            f"Outside its plots, the map of {title} has {self.statement}, as found on "
            f"{counted(self.n_plots, 'plot')} that were held out in turn with their neighbours"
        )
        worse = [name for name, errors in self.scored.items() if errors.r2.value <= 0]
        if worse:
            clauses.append(f"for {', '.join(worse)}, that is no better than the plots' mean")
        return sentence(statement, clauses)

    @property
    def columns(self) -> dict[str, list[Any]]:
        """A row for each quantity."""
        columns: dict[str, list[Any]] = {
            "quantity": self.names,
            "plots": [errors.n_plots for errors in self.errors],
        }
        for figure in FIGURES:
            estimates = [getattr(errors, figure) for errors in self.errors]
            for at, suffix in enumerate(("", "_low", "_high")):
                columns[figure + suffix] = [float(estimate[at]) for estimate in estimates]
        return columns

    def write_table(self, path: Path) -> None:
        columns = self.columns
        write_csv(path, list(columns), list(zip(*columns.values(), strict=True)))

    @property
    def tiles(self) -> list[Score]:
        """For the top of a page. Several quantities may be in different units."""
        if len(self.scored) != 1:
            return [
                Score(f"RMSE of {name}", number(one.rmse.value), f"R² {_text(one.r2.value, 'r2')}")
                for name, one in self.scored.items()
            ]
        (errors,) = self.scored.values()
        tiles = []
        for figure, label in FIGURES.items():
            estimate = getattr(errors, figure)
            span = _span(estimate, figure)
            tiles.append(Score(label, _text(estimate.value, figure), span and f"95%: {span}"))
        return tiles

    @property
    def table(self) -> Table:
        def cell(errors: Errors, figure: str) -> str:
            estimate = getattr(errors, figure)
            value, span = _text(estimate.value, figure), _span(estimate, figure)
            return f"{value}\n({span})" if span else value

        rows = [
            [name, f"{errors.n_plots:,}", *(cell(errors, figure) for figure in FIGURES)]
            for name, errors in zip(self.names, self.errors, strict=True)
        ]
        caption = (
            "In each quantity's own unit, with 95% intervals. Bias is mapped less measured. R² is "
            "the share of the measurements' variance that is not error, and 0 for their mean."
        )
        return Table("Errors", ["Quantity", "Plots", *FIGURES.values()], rows, caption)
