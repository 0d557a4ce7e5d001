"""hsi:compareclassifiers"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from typing_extensions import Unpack

from ..assessment.confusion import ratio
from ..assessment.intervals import spatial_scores
from ..core.patches import fields_of, find_patches
from ..core.runtime import log, part_of_progress, phase
from ..core.targets import Examples, Labels, coordinates_of
from ..declaring.common import (
    ASSESS,
    DEVICE,
    SEED,
    STANDARDIZE,
    Bands,
    BlockSize,
    Buffer,
    CubeInput,
    Device,
    LabelOptions,
    LabelsInput,
    MainReportOutput,
    MaskInput,
    Scheduler,
    Seed,
    SplitMethod,
    TableOutput,
    TrainCount,
    TrainFraction,
)
from ..features.pca import fit_pca
from ..features.tsne.placement import fit_tsne
from ..io.labels import LabelSource
from ..io.model_file import Model
from ..io.reference import read_reference
from ..learning.automatic import AutomaticLearner
from ..learning.cnn.learner import CnnLearner
from ..learning.knn import KnnLearner
from ..learning.learner import Fit, Learner
from ..numerics.moments import Moments
from ..pipeline.call import step
from ..pipeline.devices import choose_device, has_torch, require_torch
from ..pipeline.inputs import Input, open_input
from ..pipeline.maps import write_map
from ..pipeline.provenance import write_report
from ..pipeline.splitting import SplitRule, split_input
from ..pipeline.stream_splitting import sampled_sides, split_stream
from ..reports.assessment import Contestant, write_contest
from ..reports.headlines import sentence, shared_clause, untested_clause
from ..reports.page import percent
from ..reports.thumbnail import thumbnail_of_pixels
from . import tsne

TITLES = {
    "pca_knn": "PCA + KNN",
    "tsne_knn": "t-SNE + KNN",
    "cnn": "1-D CNN",
    "classify": "One-step classifier",
}


@dataclass(frozen=True)
class ClassifierComparison:
    best: Annotated[str, "The method with the highest overall accuracy"]
    accuracies: Annotated[dict[str, float], "Each method's overall accuracy"]
    headline: Annotated[str, "The best score, with all that qualifies it"]
    report: Path | None = None
    table: Path | None = None


@step(title="Compare classifiers", group=ASSESS, tags="benchmark, knn, cnn, paper")
def compare_classifiers(
    input: CubeInput,
    labels: LabelsInput,
    *,
    method: SplitMethod = SplitRule.method,
    train_fraction: TrainFraction = SplitRule.train_fraction,
    train_count: TrainCount = SplitRule.train_count,
    buffer: Buffer = SplitRule.buffer,
    block_size: BlockSize = SplitRule.block_size,
    device: Device = DEVICE,
    mask: MaskInput = None,
    bands: Bands = None,
    scheduler: Scheduler = None,
    seed: Seed = SEED,
    report: MainReportOutput = None,
    table: TableOutput = None,
    **label_options: Unpack[LabelOptions],
) -> ClassifierComparison:
    """Trains and scores PCA + KNN, t-SNE + KNN, the 1-D CNN and the one-step classifier.

    All have their defaults, and one split of the labels. The first three are the study of
    Hariharan et al. (2021).

    Examples
    --------
    >>> result = hsi.compare_classifiers("cube.tif", "labels.gpkg", field="class")
    >>> list(result.accuracies)
    ['pca_knn', 'tsne_knn', 'cnn', 'classify']
    """
    source = open_input(input, mask, bands)
    label_source = LabelSource(labels, **label_options)
    known = read_reference(label_source, source.cube.grid, counts_outside=False)
    rule = SplitRule(method, train_fraction, train_count, buffer, block_size)
    with phase(0.15, 0.2):
        if known.stream:
            sides = sampled_sides(split_stream(source, known.stream, rule, seed))
        else:
            sides = split_input(source, known.labels, rule, seed)
        train = Examples.of(source.scene, sides.train, source.affordable(sides.train, seed))
    test = sides.test
    legend = test.legend
    coordinates = coordinates_of(test.positions, source.cube.grid.width)
    lattice = coordinates // sides.test_step  # on which the pixels of a patch touch
    patches = fields_of(lattice, test.classes)
    is_new = ~np.isin(test.positions, sides.shared)
    learners = _learners(source, sides.train, device, seed)
    contestants = []
    pictures = {}
    on_new_patches = {}
    for index, (name, make_learner) in enumerate(learners.items()):
        with part_of_progress(index, len(learners), start=0.2, end=0.95):
            start = time.perf_counter()
            learner = make_learner()
            fit = learner.fit(learner.prepare(source.scene, train))
            scene = source.scene.through(*fit.features)
            model = Model(source.chain.then(*fit.stages), legend)
            predicted = scene.apply_at(test.positions, model.classifier.predict)
            seconds = time.perf_counter() - start
            scores = spatial_scores(predicted, test.classes, len(legend), coordinates, patches)
            on_new_patches[name] = float(
                ratio((predicted == test.classes)[is_new].sum(), is_new.sum())
            )
            contestants.append(Contestant(name, TITLES[name], scores, seconds))
            log.info("%s: OA %.4f, in %.1f s.", TITLES[name], scores.overall.value, seconds)
            if report:
                pictures[TITLES[name]] = write_map(source.cube, scene, model).picture
    best = max(contestants, key=lambda contestant: contestant.scores.overall.value)
    n_new_patches = len(np.unique(find_patches(lattice, test.classes)[is_new]))
    sampled = "a sample of " if sides.test_step > 1 else ""
    headline = sentence(
        f"{best.title} is the best, and right on {percent(best.scores.overall.value)} of "
        f"{sampled}{len(test):,} test pixels, split from {len(train):,} training pixels by "
        f"{sides.description}",
        [
            shared_clause(1 - is_new.mean(), on_new_patches[best.name], n_new_patches),
            untested_clause(sides.counts.untested),
        ],
    )
    log.info("%s", headline)
    if table:
        write_contest(Path(table), contestants, legend)
    if report:
        from ..reports.comparisons import classifiers_report

        for title, side in (("Training labels", train.targets), ("Test labels", test)):
            pictures[title] = thumbnail_of_pixels(source.cube.shape, side.positions, side.classes)
        page = classifiers_report(contestants, pictures, legend, headline)
        write_report(report, page)
    accuracies = {contestant.name: contestant.scores.overall.value for contestant in contestants}
    return ClassifierComparison(best.name, accuracies, headline)


def _learners(
    source: Input, train: Labels, device: str, seed: int
) -> dict[str, Callable[[], Learner[Fit]]]:
    """How to make each. That fits its features, which counts towards its time."""
    scene = source.scene

    def pca_knn() -> KnnLearner:
        projection, _ = fit_pca(scene.reduce(Moments.of_block), 0, STANDARDIZE)
        return KnnLearner(features=(projection,), seed=seed)

    def tsne_knn() -> KnnLearner:
        pixels = scene.sample(tsne.SAMPLE_SIZE, seed).pixels
        placement, _ = fit_tsne(pixels, tsne.DIMENSIONS, tsne.PERPLEXITY, STANDARDIZE)
        return KnnLearner(features=(placement,), seed=seed)

    learners: dict[str, Callable[[], Learner[Fit]]] = {
        "pca_knn": pca_knn,
        "tsne_knn": tsne_knn,
        "cnn": lambda: CnnLearner(device=choose_device(device), seed=seed),
        "classify": lambda: AutomaticLearner.for_scene(
            scene, source.cube.sample, train.positions, seed
        ),
    }
    if has_torch():
        require_torch("The CNN")
    else:
        log.warning(
            "The CNN is left out, because torch is not installed: run hsi:setup with TORCH=cpu."
        )
        del learners["cnn"]
    return learners
