"""Reviews a layer of labels on a cube, and suggests further ones."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core.arrays import Indices, union
from ..core.errors import HsiError
from ..core.runtime import log, phase
from ..core.targets import Examples, Labels
from ..io.layer_style import Category, LayerStyle
from ..io.vector_output import with_columns
from ..labelling.review import Members, Review, review_patches
from ..labelling.suggestions import Suggestions, candidates_among, evenness, suggest
from ..learning.automatic import MAX_COMPARED, AutomaticLearner
from ..learning.experts import FIELDS
from ..reports.findings import FINDINGS
from .inputs import Input, read_examples
from .label_layers import LabelLayer

SUGGESTION_COLOUR = "#ff00d4"  # which no ground has
DECIMALS = 2


@dataclass(frozen=True)
class Reviewed:
    layer: LabelLayer
    examples: Examples[Labels]  # some pixels of each patch, with their spectra
    n_pixels: Indices  # that each row of the layer has on the cube
    review: Review
    suggestions: Suggestions

    @property
    def findings(self) -> list[str]:
        return np.where(self.n_pixels, self.review.findings, "unused").tolist()


def review_layer(source: Input, layer: LabelLayer, count: int, seed: int) -> Reviewed:
    scene = source.scene
    labels = layer.labels
    with phase(0.15, 0.25):
        members = Members(layer.rows, layer.positions)
        members = members.subset(np.isin(members.pixels, scene.valid_among(labels.positions)))
        if not len(members.pixels):
            raise HsiError(
                "Every label lies on nodata or outside MASK: label pixels that have data."
            )
        n_pixels = layer.n_pixels
        if n_pixels is None:
            n_pixels = np.bincount(members.patches, minlength=len(layer.frame))
        members = members.thinned(seed)
        keep = np.searchsorted(labels.positions, union([members.pixels]))
        if len(members.pixels) < n_pixels.sum():
            log.info("Large patches are judged by a sample of their pixels.")
        examples = read_examples(scene, labels, keep)
    positions = examples.targets.positions
    with phase(0.25, 0.35):
        learner = AutomaticLearner.for_scene(scene, source.cube.sample, labels.positions, seed)
    candidates = candidates_among(source.cube.sample.positions, layer.visited, scene.shape[1])
    candidates = candidates if count else candidates[:0]
    with phase(0.35, 0.7):  # one pass serves both, since smoothing is the slow part
        seen = scene.through(*learner.features).at(union([positions, candidates]))
    prepared = replace(examples, pixels=seen.pixels[np.searchsorted(seen.positions, positions)])
    with phase(0.7, 0.8):
        members = members._replace(pixels=np.searchsorted(positions, members.pixels))
        review = review_patches(learner, prepared, members, len(layer.frame))

    suggestions = Suggestions(candidates, np.empty((0, examples.targets.n_classes), np.float32))
    if len(candidates):
        with phase(0.8, 0.85):
            fit = learner.fit(prepared.thinned(MAX_COMPARED, seed))
        with phase(0.85, 0.9):
            even = evenness(scene, learner.stack.bases, candidates)
        stacked = seen.pixels[np.searchsorted(seen.positions, candidates)]
        rated = Suggestions(candidates, fit.probabilities(stacked))
        features = learner.stack.extract(stacked, FIELDS.view)
        suggestions = suggest(rated, features, even, count, scene.shape[1], seed)
    if len(suggestions.positions) < count:
        log.info("There is room beside the labels for %d suggestions.", len(suggestions.positions))
    return Reviewed(layer, examples, n_pixels, review, suggestions)


def review_features(reviewed: Reviewed) -> tuple[Any, LayerStyle]:
    """The user's labels, with our findings."""
    import pandas

    review = reviewed.review
    names = np.array(reviewed.examples.targets.legend.names, object)
    ranks = pandas.array([None] * len(review.classes), "Int32")
    ranks[review.most_suspect_first] = np.arange(1, review.is_tested.sum() + 1)
    columns = {
        "finding": reviewed.findings,
        "rank": ranks,
        "agreement": review.agreement.round(DECIMALS),
        "looks_like": pandas.array(
            np.where(review.is_tested, names[review.looks_like], np.array(None)), "string"
        ),
        "mixed": review.is_mixed,
        "pixels": reviewed.n_pixels,
    }
    categories = [
        Category(name, finding.label, finding.colour) for name, finding in FINDINGS.items()
    ]
    style = LayerStyle(categories=categories, by="finding", is_outline=True)
    frame = reviewed.layer.frame
    if set(columns) <= set(frame.columns):  # the labels were mended in an earlier review's layer
        frame = frame.drop(columns=list(columns))
    return with_columns(frame, columns), style


def suggested_features(reviewed: Reviewed, source: Input) -> tuple[Any, LayerStyle]:
    layer = reviewed.layer
    positions, probabilities = reviewed.suggestions
    names = np.array(reviewed.examples.targets.legend.names, object)
    runner_up, best = np.argsort(probabilities, axis=1)[:, -2:].T
    columns = {
        "priority": np.arange(1, len(positions) + 1, dtype=np.int32),
        "likely": names[best],
        "runner_up": names[runner_up],
    }
    legend = layer.labels.legend
    values = legend.names if layer.labels.is_text else map(str, legend.ids)
    style = LayerStyle(
        categories=[Category("", "", SUGGESTION_COLOUR)],
        is_outline=True,
        label="priority",
        choices={layer.field: list(zip(legend.names, values, strict=True))},
    )
    return layer.blank_at(positions, source.cube.grid, columns), style
