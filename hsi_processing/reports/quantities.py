"""The reports on maps of quantities."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..core.arrays import Image, Vector
from ..core.bands import Band, wavelengths_of
from ..core.legend import Legend
from . import figures, parts
from .page import Picture, Report, Table
from .value_scores import ValueScores

MAX_SHOWN = 12  # quantities
N_PEAKS = 5
PEAK_WIDTH = 0.04  # of the bands: nearer ones belong to the same feature
MAP_TITLES = {"output": "Map", "uncertainty": "Uncertainty"}
MAP_CAPTIONS = {
    "output": "Colours span the 2nd to the 98th percentile.",
    "uncertainty": "Half the width of the 90% prediction interval, for an area like a plot.",
}


def scores_report(title: str, headline: str, scores: ValueScores, notes: list[str]) -> Report:
    report = Report(title, headline, scores.tiles, tables=[scores.table], notes=notes)
    pairs = {
        name: (scores.measured[:, at], scores.predicted[:, at])
        for at, name in enumerate(scores.names)
        if name in list(scores.scored)[:MAX_SHOWN]
    }
    if pairs:
        caption = "A dot for each plot that was scored. The line is 1:1."
        png = figures.against_observed(pairs)
        report.pictures.append(Picture("Predicted against observed", png, caption))
    return report


def regression_report(
    headline: str,
    scores: ValueScores,
    chosen: str,
    pictures: Mapping[str, Image],
    bands: Sequence[Band],
    importance: Vector,
) -> Report:
    """`importance` is quantities × bands."""
    notes = [f"The model is {chosen}."]
    if scores.scored:
        notes.append(
            "The whole fit was made anew without each fold of plots. The folds lie about as far "
            "from the other plots as the mapped pixels do. The map itself uses all plots. The "
            "errors include those of the measurements, and hold for ground like that of the plots."
        )
    report = scores_report("Regression", headline, scores, notes)
    names = scores.names[:MAX_SHOWN]
    report.pictures[:0] = [
        Picture(
            MAP_TITLES[kind],
            figures.images(dict(zip(names, image.transpose(2, 0, 1), strict=False))),
            MAP_CAPTIONS[kind],
        )
        for kind, image in pictures.items()
        if np.isfinite(image).any()
    ]
    legend = Legend.of(range(1, len(names) + 1), dict(enumerate(names, start=1)))
    png = figures.spectra(*parts.band_axis(bands), importance[:MAX_SHOWN], legend.colours, "VIP")
    caption = (
        "Variable importance in projection, from PLS on these plots, whatever the map's method. "
        "Above 1, a band counts for more than most. That shows a link, and not a cause."
    )
    report.pictures.append(Picture("Wavelengths that matter", png, caption, parts.key_of(legend)))
    rows = [[name, _peaks(vips, bands)] for name, vips in zip(names, importance, strict=False)]
    report.tables.append(Table("The most important bands", ["Quantity", "Highest first"], rows))
    return report


def _peaks(importance: Vector, bands: Sequence[Band]) -> str:
    peaks: list[int] = []
    for index in np.argsort(-importance, kind="stable"):
        is_apart = all(abs(index - peak) > PEAK_WIDTH * len(bands) for peak in peaks)
        if importance[index] > 1 and is_apart:
            peaks.append(int(index))
    wavelengths = wavelengths_of(bands)
    return ", ".join(
        f"{wavelengths[peak]:.0f} nm" if wavelengths else f"band {bands[peak].number}"
        for peak in peaks[:N_PEAKS]
    )
