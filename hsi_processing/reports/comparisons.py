"""The reports of the three comparisons."""

from collections.abc import Mapping

import numpy as np

from ..assessment.intervals import Estimate
from ..assessment.mcnemar import Comparison
from ..core.arrays import Indices
from ..core.legend import Legend
from . import figures, parts
from .assessment import Contestant, NormalizationScore
from .page import Picture, Report, Score, Table, percent

AGREEMENT = [("The maps agree", "#c3cad3"), ("They disagree", "#d62f3a")]


def maps_report(
    titles: list[str],
    headline: str,
    accuracies: list[Estimate],
    test: Comparison,
    pixels: int,
    pictures: list[Indices],
    classes: Legend,
    notes: list[str],
) -> Report:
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
                Score(title, percent(oa.value), f"95% interval {parts.interval_text(oa)}")
                for title, oa in zip(titles, accuracies, strict=True)
            ),
            Score("McNemar's p", f"{test.p_value:.2g}", "pixels as independent"),
            Score("Spatial p", f"{test.spatial_p_value:.2g}", "patches or regions as independent"),
        ],
        notes,
        [
            parts.maps(dict(zip(titles, pictures, strict=True)), classes),
            Picture("Where they disagree", png, caption, AGREEMENT),
        ],
        [Table("Reference pixels", ["", "Pixels"], rows)],
    )


def normalizations_report(
    title: str, n_pixels: int, n_clusters: int, scores: list[NormalizationScore], best: str
) -> Report:
    by_method = {score.method: score for score in scores}
    kappas = {score.title: score.confusion.kappa for score in scores}
    rows = [
        [
            name,
            method,
            f"{confusion.kappa:.4f}",
            percent(confusion.overall),
            percent(confusion.average),
            iterations,
        ]
        for method, name, confusion, _, iterations in scores
    ]
    table = Table(
        "Scores",
        ["Method", "METHOD", "Kappa", "OA", "AA", "Iterations"],
        rows,
        "DBNDI k-means on the labelled pixels, with clusters matched to classes one to one. The "
        "three z-scores differ only by a shift, so they give the same clusters.",
    )
    return Report(
        "Comparison of normalizations",
        f"“{by_method[best].title}” gives the best {n_clusters} clusters of the {n_pixels:,} "
        f"labelled pixels of {title}.",
        scores=[
            Score("Best kappa", f"{by_method[best].confusion.kappa:.3f}", f"METHOD={best}"),
            Score("Without normalization", f"{by_method['none'].confusion.kappa:.3f}", "kappa"),
        ],
        pictures=[Picture("Kappa by method", figures.bars(kappas, "Kappa"))],
        tables=[table],
    )


def classifiers_report(
    contestants: list[Contestant],
    pictures: Mapping[str, Indices],
    legend: Legend,
    headline: str,
) -> Report:
    summary = Table(
        "Scores",
        ["Method", "OA (95% interval)", "AA", "Kappa", "Seconds"],
        [
            [
                title,
                parts.with_interval(scores.overall),
                percent(scores.average.value),
                f"{scores.kappa.value:.3f}",
                f"{seconds:.1f}",
            ]
            for _, title, scores, seconds in contestants
        ],
        "Seconds are for fitting, and classifying the test pixels.",
    )
    by_class = Table(
        "Producer's accuracy by class",
        ["Class", *(contestant.title for contestant in contestants)],
        [
            [
                name,
                *(percent(contestant.scores.producers[index].value) for contestant in contestants),
            ]
            for index, name in enumerate(legend.names)
        ],
        colours=legend.colours,
    )
    return Report(
        "Comparison of classifiers",
        headline,
        scores=[
            Score(title, percent(scores.overall.value), "overall accuracy")
            for _, title, scores, _ in contestants
        ],
        pictures=[parts.maps(pictures, legend)],
        tables=[summary, by_class],
    )
