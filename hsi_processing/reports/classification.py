"""The report of hsi:classify."""

from collections.abc import Mapping, Sequence

from ..core.arrays import Indices
from ..core.bands import Band
from ..core.targets import Examples, Labels
from ..learning.automatic import AutomaticFit
from ..learning.learner import Fit
from . import parts
from .page import Report, Score, Table, percent
from .validation import Validation


def classification_report(
    title: str,
    bands: Sequence[Band],
    examples: Examples[Labels],
    fit: Fit,
    validation: Validation,
    pictures: Mapping[str, Indices],
    mapped_counts: Indices,
) -> Report:
    legend = validation.legend
    report = Report("Classification", validation.headline(title))
    report.pictures.append(parts.maps(pictures, legend))
    report.tables.append(_labels_table(validation))
    oa = validation.oa
    scores = validation.scores
    if oa and scores:
        likely = f"likely {oa.low:.0%} to {oa.high:.0%}"
        report.scores.append(Score("Overall accuracy", f"{oa.value:.0%}", likely))
        report.pictures.append(parts.confusion_picture(scores.confusion.matrix, legend))
        report.tables.append(parts.class_table(scores, scores.confusion.matrix, legend))
        report.notes += _method_notes(validation)
    n_tested = len(legend) - len(validation.untested)
    report.scores += [
        Score("Patches", f"{validation.patches_by_class.sum():,}", f"of {len(examples):,} pixels"),
        Score("Classes that can be tested", f"{n_tested} of {len(legend)}"),
    ]
    report.pictures.append(
        parts.mean_spectra(bands, examples.pixels, examples.targets.classes, legend)
    )
    report.tables.append(parts.size_table("Mapped classes", "Class", mapped_counts, legend))
    if isinstance(fit, AutomaticFit):
        report.tables.append(_blend_table(fit))
    return report


def _labels_table(validation: Validation) -> Table:
    legend = validation.legend
    by_class = zip(
        legend.names, validation.patches_by_class, validation.pixels_by_class, strict=True
    )
    rows = [
        [name, f"{n_patches:,}", f"{n_pixels:,}", "untested" if name in validation.untested else ""]
        for name, n_patches, n_pixels in by_class
    ]
    caption = "More patches, in other parts of the scene, help far more than larger ones."
    return Table(
        "Training labels", ["Class", "Patches", "Pixels", ""], rows, caption, legend.colours
    )


def _blend_table(fit: AutomaticFit) -> Table:
    rows = [
        [one.name[0].upper() + one.name[1:], percent(one.prior), percent(one.share)]
        for one in fit.shares
    ]
    caption = "Shares move from their start only as far as held-out labels give cause."
    return Table("The blend", ["What each model sees", "At the start", "Share"], rows, caption)


def _method_notes(validation: Validation) -> list[str]:
    apart = (
        f", and no training pixel lay within {validation.buffer} pixels of it"
        if validation.buffer
        else ""
    )
    units = "regions" if validation.by_regions else "patches"
    return [
        f"The whole fit was made anew without each of {validation.n_folds} folds{apart}. The map "
        "itself uses all labels.",
        f"In the overall accuracy, {units} count alike. The tables count pixels. The likely range "
        "is no 95% interval, which takes a random sample and “Assess accuracy”.",
    ]
