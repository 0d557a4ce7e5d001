"""The report of hsi:classify."""

from collections.abc import Mapping, Sequence

from ..assessment.intervals import Scores
from ..core.arrays import Indices
from ..core.bands import Band
from ..core.targets import Examples, Labels
from ..learning.automatic import Choice
from . import parts
from .page import Report, Table, percent


def classification_report(
    title: str,
    bands: Sequence[Band],
    examples: Examples[Labels],
    choice: Choice,
    scores: Scores,
    buffer: int,
    pictures: Mapping[str, Indices],
    mapped_counts: Indices,
) -> Report:
    classes = examples.targets.legend
    counts = scores.confusion.matrix
    trials = sorted(choice.trials, key=lambda trial: -trial.merit)
    apart = (
        f"with no training pixel within {buffer} pixels of them"
        if buffer
        else "but too close together for a buffer"
    )
    return Report(
        "Classification",
        f"The map of {title} is right on {percent(scores.overall.value)} of {counts.sum():,} "
        "labelled pixels, by spatial cross-validation.",
        parts.headline_scores(scores),
        pictures=[
            parts.maps(pictures, classes),
            parts.confusion_picture(counts, classes),
            parts.mean_spectra(bands, examples.pixels, examples.targets.classes, classes),
        ],
        tables=[
            parts.class_table(scores, counts, classes),
            parts.size_table("Mapped classes", "Class", mapped_counts, classes),
            Table(
                "What was tried, with the choice first",
                ["Features and classifier", "Accuracy"],
                [
                    [trial.description[0].upper() + trial.description[1:], percent(trial.accuracy)]
                    for trial in trials
                ],
                f"With squares of {choice.square_side} pixels held out in turn. These figures "
                "made the choice, by the margins behind them, so they are no test.",
            ),
        ],
        notes=[
            f"The labels were scored in folds of compact blocks, {apart}. Features and classifier "
            "were chosen anew without each fold. The map uses all labels.",
            "Where training and scored blocks lie in the same fields, new fields will score "
            "lower. To measure that, split the labels by whole polygons.",
        ],
    )
