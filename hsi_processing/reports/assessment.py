"""The findings of an accuracy assessment, and their CSV tables."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from ..assessment.intervals import Estimate, Scores
from ..core.arrays import Indices, Vector
from .page import write_csv

ORIENTATION = "map (rows) \\ reference (columns)"


class Classes(Protocol):
    """A legend, as reports see it."""

    @property
    def ids(self) -> list[int]: ...
    @property
    def names(self) -> list[str]: ...
    @property
    def colours(self) -> list[str]: ...


@dataclass(frozen=True)
class Assessment:
    classes: Classes
    counts: Indices  # the confusion matrix of reference pixels
    scores: Scores
    mapped_areas: Vector
    in_hectares: bool  # else in pixels
    shares: list[Estimate] | None  # of the whole area, where the reference is a probability sample

    @property
    def areas(self) -> list[tuple[float, float]]:
        """Each class's estimated area and its margin; without a sample, just the mapped area."""
        if not self.shares:
            return [(float(area), np.nan) for area in self.mapped_areas]
        total = float(self.mapped_areas.sum())
        return [
            (total * s.value, total * max(s.high - s.value, s.value - s.low)) for s in self.shares
        ]

    @property
    def matrix_rows(self) -> list[list[str | int]]:
        return [
            [name, *row] for name, row in zip(self.classes.names, self.counts.tolist(), strict=True)
        ]


def write_matrix(path: Path, assessment: Assessment) -> None:
    write_csv(path, [ORIENTATION, *assessment.classes.names], assessment.matrix_rows)


def write_classes(path: Path, assessment: Assessment) -> None:
    scores, hectare = assessment.scores, 1.0 if assessment.in_hectares else np.nan
    estimates = {
        "users_accuracy": scores.users,
        "producers_accuracy": scores.producers,
        "f1": scores.f1,
        "iou": scores.iou,
    }
    values = {name: [float(e.value) for e in column] for name, column in estimates.items()}
    iou = values.pop("iou")
    columns: dict[str, list] = {
        "class": assessment.classes.ids,
        "name": assessment.classes.names,
        **values,
        "area_ha": [area * hectare for area, _ in assessment.areas],
        "area_ci95_ha": [margin * hectare for _, margin in assessment.areas],
        "mapped_area_ha": (assessment.mapped_areas * hectare).tolist(),
        "reference_pixels": assessment.counts.sum(axis=0).tolist(),
        "iou": iou,
    }
    for name, column in estimates.items():
        columns[f"{name}_low"] = [float(estimate.low) for estimate in column]
        columns[f"{name}_high"] = [float(estimate.high) for estimate in column]
    write_csv(path, list(columns), list(zip(*columns.values(), strict=True)))


class Contestant(NamedTuple):
    name: str
    scores: Scores
    seconds: float


def write_contest(path: Path, contestants: list[Contestant], classes: Classes) -> None:
    header = ["method", "oa", "aa", "kappa", "seconds", "oa_low", "oa_high"]
    rows = [
        [
            name,
            s.overall.value,
            s.average.value,
            s.kappa.value,
            seconds,
            *s.overall[1:],
            *(e.value for e in s.producers),
        ]
        for name, s, seconds in contestants
    ]
    write_csv(path, header + [f"accuracy of {name}" for name in classes.names], rows)
