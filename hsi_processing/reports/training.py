"""The reports of the two train steps."""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Indices, Pixels
from ..core.bands import Band
from ..learning.cnn.history import History
from . import figures, parts
from .assessment import Classes
from .page import Picture, Report, Score, percent

NOT_A_TEST = (
    "That score guided the training, so it is no test: assess the map on labels that were kept "
    "apart."
)


def _report(
    title: str, what: str, bands: Sequence[Band], pixels: Pixels, members: Indices, classes: Classes
) -> Report:
    counts = np.bincount(members, minlength=len(classes.names))
    return Report(
        title,
        f"{what}, trained on {len(pixels):,} pixels of {len(bands)} bands in {len(counts)} "
        "classes.",
        pictures=[parts.mean_spectra(bands, pixels, members, classes)],
        tables=[parts.size_table("Training pixels", "Class", counts, classes)],
    )


def knn_report(
    bands: Sequence[Band],
    pixels: Pixels,
    members: Indices,
    classes: Classes,
    k: int,
    scores: dict[int, float],
) -> Report:
    report = _report(
        "K nearest neighbours",
        f"A vote of {k} neighbour{'s' * (k > 1)}",
        bands,
        pixels,
        members,
        classes,
    )
    report.scores.append(
        Score("Neighbours", str(k), "by cross-validation" if scores else "as given")
    )
    if scores:
        report.scores.append(
            Score("Cross-validated accuracy", percent(scores[k]), "in spatial folds")
        )
        panels = {"Accuracy": {"Cross-validated": list(scores.values())}}
        report.pictures.insert(
            0,
            Picture(
                "Choice of k", figures.curves(list(scores), "Neighbours", panels, k), NOT_A_TEST
            ),
        )
    return report


def cnn_report(
    bands: Sequence[Band], pixels: Pixels, members: Indices, classes: Classes, history: History
) -> Report:
    report = _report("1-D convolutional network", "A spectral CNN", bands, pixels, members, classes)
    loss, accuracy, held_loss, held_accuracy = np.transpose(history.epochs)
    panels = {"Loss": {"Training": loss}, "Accuracy": {"Training": accuracy}}
    report.scores.append(Score("Epoch kept", str(history.kept), f"of {len(loss)}"))
    if validated := not np.isnan(held_loss).all():
        panels["Loss"]["Validation"], panels["Accuracy"]["Validation"] = held_loss, held_accuracy
        report.scores.append(
            Score(
                "Validation accuracy",
                percent(held_accuracy[history.kept - 1]),
                "on pixels held back",
            )
        )
    caption = (
        NOT_A_TEST.replace("That", "The validation")
        if validated
        else "There were too few pixels to hold any back for validation."
    )
    png = figures.curves(np.arange(1, len(loss) + 1), "Epoch", panels, history.kept)
    report.pictures.insert(0, Picture("Learning curves", png, caption))
    return report
