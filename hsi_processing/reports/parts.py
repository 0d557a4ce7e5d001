"""Pictures and tables that several reports have."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..assessment.intervals import Estimate, Scores
from ..core.arrays import Indices, Pixels
from ..core.bands import Band, wavelengths_of
from ..numerics.moments import group_sums
from . import figures
from .assessment import Classes
from .page import Picture, Score, Table, percent


def key_of(classes: Classes) -> list[tuple[str, str]]:
    return list(zip(classes.names, classes.colours, strict=True))


def maps(pictures: Mapping[str, Indices], classes: Classes, caption: str = "") -> Picture:
    coloured = {
        title: figures.coloured(picture, classes.colours) for title, picture in pictures.items()
    }
    return Picture(
        "Maps" if len(pictures) > 1 else "Map", figures.images(coloured), caption, key_of(classes)
    )


def band_axis(bands: Sequence[Band]) -> tuple[list[float], str]:
    if wavelengths := wavelengths_of(bands):
        return wavelengths, "Wavelength (nm)"
    return [band.number for band in bands], "Band"


def mean_spectra(
    bands: Sequence[Band], pixels: Pixels, members: Indices, classes: Classes
) -> Picture:
    count = len(classes.names)
    sizes = np.bincount(members, minlength=count)[:, None]
    means = group_sums(pixels, members, count) / np.where(sizes, sizes, np.nan)
    png = figures.spectra(*band_axis(bands), means, classes.colours, "Mean value")
    return Picture("Mean spectra", png, key=key_of(classes))


def span(estimate: Estimate) -> str:
    return (
        "" if np.isnan(estimate.low) else f"{100 * estimate.low:.1f} to {100 * estimate.high:.1f}"
    )


def with_span(estimate: Estimate) -> str:
    return percent(estimate.value) + (f" ({span(estimate)})" if span(estimate) else "")


def headline_scores(scores: Scores) -> list[Score]:
    def interval(text: str) -> str:
        return f"95% interval {text}" if text else ""

    kappa = scores.kappa
    kappa_span = "" if np.isnan(kappa.low) else f"{kappa.low:.3f} to {kappa.high:.3f}"
    return [
        Score("Overall accuracy", percent(scores.overall.value), interval(span(scores.overall))),
        Score("Average accuracy", percent(scores.average.value), interval(span(scores.average))),
        Score(
            "Kappa", "–" if np.isnan(kappa.value) else f"{kappa.value:.3f}", interval(kappa_span)
        ),
    ]


def confusion_picture(counts: Indices, classes: Classes) -> Picture:
    caption = (
        "Pixels. Rows are map classes and columns are reference classes; shading is the share of "
        "a column."
    )
    return Picture("Confusion", figures.heat_map(counts, classes.names), caption)


def class_table(scores: Scores, counts: Indices, classes: Classes) -> Table:
    figures_by_class = zip(scores.users, scores.producers, scores.f1, scores.iou, strict=True)
    return Table(
        "Accuracy by class",
        ["Class", "Reference pixels", "User's accuracy", "Producer's accuracy", "F1", "IoU"],
        [
            [name, f"{count:,}", *map(with_span, row)]
            for name, count, row in zip(
                classes.names, counts.sum(axis=0), figures_by_class, strict=True
            )
        ],
        "User's accuracy is how much of a mapped class is right; producer's is how much of a true "
        "class was found. Brackets give 95% intervals.",
        classes.colours,
    )


def size_table(title: str, unit: str, counts: Indices, classes: Classes) -> Table:
    rows = [
        [name, f"{count:,}", percent(count / counts.sum())]
        for name, count in zip(classes.names, counts, strict=True)
    ]
    return Table(title, [unit, "Pixels", "Share"], rows, colours=classes.colours)


def stretched(image: Pixels) -> np.ndarray:
    """Up to three bands as RGBA, each from its 2nd to its 98th percentile. NaN is see-through."""
    image = image[:, :, [0, 1 % image.shape[2], 2 % image.shape[2]]]
    valid = np.isfinite(image).all(axis=2)
    low, high = np.percentile(image[valid], [2, 98], axis=0) if valid.any() else (0, 1)
    rgb = np.clip(np.nan_to_num((image - low) / np.where(high > low, high - low, 1)), 0, 1)
    return np.dstack([rgb, valid])
