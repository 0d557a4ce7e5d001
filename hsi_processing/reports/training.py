"""The reports of the two train steps.

`pixels` is the n_pixels × n_bands training set, and `members` is each pixel's class index.
"""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Indices, Pixels
from ..core.bands import Band
from ..core.legend import Legend
from ..learning.cnn.history import History
from . import figures, parts
from .page import Picture, Report, Score, percent

NOT_A_TEST = "guided the training, so it is no test: assess the map on labels that were kept apart."


def _training_report(
    title: str, model: str, bands: Sequence[Band], pixels: Pixels, members: Indices, legend: Legend
) -> Report:
    """What both reports say of the training set. `model` begins the headline."""
    counts = np.bincount(members, minlength=len(legend.names))
    return Report(
        title,
        f"{model}, trained on {len(pixels):,} pixels of {len(bands)} bands in {len(counts)} "
        "classes.",
        pictures=[parts.mean_spectra(bands, pixels, members, legend)],
        tables=[parts.size_table("Training pixels", "Class", counts, legend)],
    )


def knn_report(
    bands: Sequence[Band],
    pixels: Pixels,
    members: Indices,
    legend: Legend,
    k: int,
    scores: dict[int, float],
) -> Report:
    """Describes a KNN. `scores` is the cross-validated accuracy by k, or empty if k was given."""
    model = f"A vote of {k} neighbours" if k > 1 else f"A vote of {k} neighbour"
    report = _training_report("K nearest neighbours", model, bands, pixels, members, legend)
    if not scores:
        report.scores.append(Score("Neighbours", str(k), "as given"))
        return report
    report.scores.append(Score("Neighbours", str(k), "by cross-validation"))
    report.scores.append(Score("Cross-validated accuracy", percent(scores[k]), "in spatial folds"))
    panels = {"Accuracy": {"Cross-validated": list(scores.values())}}
    png = figures.curves(list(scores), "Neighbours", panels, chosen=k)
    report.pictures.insert(0, Picture("Choice of k", png, f"That score {NOT_A_TEST}"))
    return report


def cnn_report(
    bands: Sequence[Band], pixels: Pixels, members: Indices, legend: Legend, history: History
) -> Report:
    """Describes a CNN, with its learning curves."""
    report = _training_report(
        "1-D convolutional network", "A spectral CNN", bands, pixels, members, legend
    )
    loss, accuracy, validation_loss, validation_accuracy = np.transpose(history.epochs)
    panels = {"Loss": {"Training": loss}, "Accuracy": {"Training": accuracy}}
    report.scores.append(Score("Epoch kept", str(history.best_epoch), f"of {len(loss)}"))
    if np.isnan(validation_loss).all():
        caption = "There were too few pixels to hold any back for validation."
    else:
        caption = f"The validation score {NOT_A_TEST}"
        panels["Loss"]["Validation"] = validation_loss
        panels["Accuracy"]["Validation"] = validation_accuracy
        kept_accuracy = percent(validation_accuracy[history.best_epoch - 1])
        report.scores.append(Score("Validation accuracy", kept_accuracy, "on pixels held back"))
    png = figures.curves(np.arange(1, len(loss) + 1), "Epoch", panels, history.best_epoch)
    report.pictures.insert(0, Picture("Learning curves", png, caption))
    return report
