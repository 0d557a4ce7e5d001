"""The reports of the three comparisons."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import options
from ..assessment.intervals import Estimate
from ..assessment.mcnemar import Comparison
from ..core.arrays import Indices
from . import figures, parts
from .assessment import Classes, Contestant
from .page import Picture, Report, Score, Table, percent

SIGNIFICANT = 0.05
AGREEMENT = [("The maps agree", "#c3cad3"), ("They disagree", "#d62f3a")]


def maps_report(
    titles: list[str],
    accuracies: list[Estimate],
    test: Comparison,
    pixels: int,
    pictures: list[Indices],
    classes: Classes,
    notes: list[str],
) -> Report:
    better, worse = titles if test.only_first >= test.only_second else titles[::-1]
    if test.spatial_p_value < SIGNIFICANT:
        headline = f"{better} is more accurate than {worse}, by more than chance."
    elif test.p_value < SIGNIFICANT:
        headline = f"{better} leads, but in so few places that chance may explain it."
    else:
        headline = "The two maps do not differ in accuracy by more than chance."
    both = (pictures[0] >= 0) & (pictures[1] >= 0)
    differences = np.where(both, pictures[0] != pictures[1], -1)
    png = figures.images({"": figures.coloured(differences, [colour for _, colour in AGREEMENT])})
    caption = f"They disagree on {percent(float(differences[both].mean()))} of the pixels shown."
    rows = [
        [f"Only {titles[0]} is right", f"{test.only_first:,}"],
        [f"Only {titles[1]} is right", f"{test.only_second:,}"],
        ["Both or neither", f"{pixels - test.only_first - test.only_second:,}"],
    ]
    return Report(
        "Comparison of two maps",
        headline,
        [
            *(
                Score(title, percent(oa.value), f"95% interval {parts.span(oa)}")
                for title, oa in zip(titles, accuracies, strict=True)
            ),
            Score("McNemar's p", f"{test.p_value:.2g}", "pixels as independent"),
            Score("Spatial p", f"{test.spatial_p_value:.2g}", "regions as independent"),
        ],
        notes,
        [
            parts.maps(dict(zip(titles, pictures, strict=True)), classes),
            Picture("Where they disagree", png, caption, AGREEMENT),
        ],
        [Table("Reference pixels", ["", "Pixels"], rows)],
    )


def normalizations_report(
    title: str, pixels: int, clusters: int, rows: Sequence[Sequence[Any]], best: str
) -> Report:
    kappas = {row[0]: row[1] for row in rows}
    names = options.NORMALIZATIONS
    return Report(
        "Comparison of normalizations",
        f"“{names[best]}” gives the best {clusters} clusters of the {pixels:,} labelled pixels of "
        f"{title}.",
        [
            Score("Best kappa", f"{kappas[best]:.3f}", f"METHOD={best}"),
            Score("Without normalization", f"{kappas['none']:.3f}", "kappa"),
        ],
        pictures=[
            Picture(
                "Kappa by method",
                figures.bars({names[method]: kappa for method, kappa in kappas.items()}, "Kappa"),
            )
        ],
        tables=[
            Table(
                "Scores",
                ["Method", "METHOD", "Kappa", "OA", "AA", "Iterations"],
                [
                    [names[method], method, f"{kappa:.4f}", percent(oa), percent(aa), steps]
                    for method, kappa, oa, aa, _, steps in rows
                ],
                "DBNDI k-means on the labelled pixels, with clusters matched to classes one to "
                "one. The three z-scores differ only by a shift, so they give the same clusters.",
            )
        ],
    )


def classifiers_report(
    contestants: list[Contestant],
    pictures: Mapping[str, Indices],
    classes: Classes,
    split: str,
    counts: tuple[int, int],
) -> Report:
    titles = [options.CLASSIFIERS[contestant.name] for contestant in contestants]
    best = int(np.argmax([contestant.scores.overall.value for contestant in contestants]))
    summary = [
        [
            title,
            parts.with_span(s.overall),
            percent(s.average.value),
            f"{s.kappa.value:.3f}",
            f"{seconds:.1f}",
        ]
        for title, (_, s, seconds) in zip(titles, contestants, strict=True)
    ]
    by_class = [
        [name, *(percent(c.scores.producers[at].value) for c in contestants)]
        for at, name in enumerate(classes.names)
    ]
    return Report(
        "Comparison of classifiers",
        f"The best on {counts[1]:,} test pixels is: {titles[best]}. The labels were split by "
        f"{split}, with {counts[0]:,} pixels for training.",
        [
            Score(title, percent(c.scores.overall.value), "overall accuracy")
            for title, c in zip(titles, contestants, strict=True)
        ],
        [
            "A random split puts test pixels beside training pixels, which flatters every "
            "method, and the spatial one most."
        ]
        * split.startswith("random"),
        [parts.maps(pictures, classes)],
        [
            Table(
                "Scores",
                ["Method", "OA (95% interval)", "AA", "Kappa", "Seconds"],
                summary,
                "Seconds are for fitting, and classifying the test pixels.",
            ),
            Table(
                "Producer's accuracy by class",
                ["Class", *titles],
                by_class,
                colours=classes.colours,
            ),
        ],
    )
