"""hsi:reviewlabels"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typing_extensions import Unpack

from ..core.runtime import log
from ..declaring import kinds
from ..declaring.common import (
    MAP,
    SEED,
    Bands,
    CubeInput,
    LabelOptions,
    LabelsInput,
    MainReportOutput,
    MaskInput,
    OutputPath,
    Scheduler,
    Seed,
)
from ..declaring.types import PENDING
from ..io.cube import Cube
from ..io.labels import LabelSource
from ..io.vector_output import write_layer
from ..pipeline.call import step
from ..pipeline.inputs import open_input
from ..pipeline.label_layers import read_label_layer
from ..pipeline.provenance import write_report
from ..pipeline.reviewing import Reviewed, review_features, review_layer, suggested_features
from ..reports.findings import FINDINGS
from ..reports.page import Report
from ..reports.review import ReviewSummary, review_report
from ..reports.thumbnail import thumbnail_of_pixels


@dataclass(frozen=True)
class LabelReview:
    headline: Annotated[str, "What was found"]
    suspect: Annotated[int, "Patches that clearly look like another class"]
    mixed: Annotated[int, "Patches that hold two classes"]
    confused: Annotated[str, "The pairs of classes that cannot be told apart"]
    needy: Annotated[str, "The classes that need more patches"]
    review: Path | Any = PENDING
    suggestions: Path | Any = PENDING
    report: Path | None = None


@step(
    title="Review labels",
    group=MAP,
    tags="training areas, mislabelled, separability, active learning, where to label",
)
def review_labels(
    input: CubeInput,
    labels: LabelsInput,
    review: Annotated[
        OutputPath,
        kinds.VectorOutput(
            "Reviewed labels",
            "Your labels, with the fields finding, rank (1 is the most suspect), agreement, "
            "looks_like and mixed.",
            geometry="any",
        ),
    ] = None,
    suggestions: Annotated[
        OutputPath,
        kinds.VectorOutput(
            "Places to label",
            "Best first, with their likely classes. Points, or small squares if your labels are "
            "polygons, so that “Merge vector layers” can join the two.",
            geometry="any",
        ),
    ] = None,
    *,
    count: Annotated[
        int,
        kinds.Number(
            "Places to suggest", "Several small rounds beat a large one.", low=0, high=200
        ),
    ] = 10,
    mask: MaskInput = None,
    bands: Bands = None,
    scheduler: Scheduler = None,
    seed: Seed = SEED,
    report: MainReportOutput = None,
    **label_options: Unpack[LabelOptions],
) -> LabelReview:
    """Finds the labels that may be wrong or mixed, and says where to label next.

    Each patch is judged by a classifier that never saw it. The suggested places are doubtful,
    unlike each other, and inside even areas. Fill in the class of those that you recognise.

    Examples
    --------
    >>> found = hsi.review_labels("cube.tif", "labels.gpkg", field="class", count=3)
    >>> found.suggestions["priority"].tolist()
    [1, 2, 3]
    """
    source = open_input(input, mask, bands)
    layer = read_label_layer(LabelSource(labels, **label_options), source.cube, seed)
    reviewed = review_layer(source, layer, count if suggestions else 0, seed)
    summary = ReviewSummary.of(reviewed.examples, reviewed.review, reviewed.findings)
    headline = summary.headline(source.cube.title)
    log.info("%s", headline)
    if review:
        frame, style = review_features(reviewed)
        write_layer(Path(review), [frame], style)
    if suggestions:
        frame, style = suggested_features(reviewed, source)
        write_layer(Path(suggestions), [frame], style, layer.key)
    if report:
        write_report(report, _report(source.cube, reviewed, summary))
    return LabelReview(
        headline,
        suspect=summary.findings.count("suspect"),
        mixed=summary.findings.count("mixed"),
        confused="; ".join(summary.confused_pairs),
        needy=", ".join(summary.needy_classes),
    )


def _report(cube: Cube, reviewed: Reviewed, summary: ReviewSummary) -> Report:
    layer = reviewed.layer
    findings = np.array([list(FINDINGS).index(name) for name in summary.findings])[layer.rows]
    found = thumbnail_of_pixels(cube.shape, layer.positions, findings)
    return review_report(cube.title, cube.used, reviewed.examples, summary, found)
