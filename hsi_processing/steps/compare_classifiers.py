"""hsi:compareclassifiers"""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from .. import options
from ..assessment.intervals import spatial_scores
from ..core.runtime import log, phase
from ..core.stage import FeatureStage
from ..features.pca import fit_pca
from ..features.tsne.placement import fit_tsne
from ..io.labels import Symbology
from ..io.model_file import Model
from ..learning.automatic import AutomaticLearner
from ..learning.cnn.learner import CnnLearner
from ..learning.knn import KnnLearner
from ..learning.learner import Fit, Learner
from ..numerics.moments import Moments
from ..pipeline.apply import feature_stages, write_map
from ..pipeline.call import Input, Output, as_path, step, write_report
from ..pipeline.devices import choose_device, has_torch
from ..pipeline.source import Source, open_source, training_examples
from ..pipeline.splitting import leading_components, split_examples
from ..reports.assessment import Contestant, write_contest
from ..reports.thumbnail import thumbnail_of_pixels


@dataclass(frozen=True)
class ClassifierComparison:
    best: str
    accuracies: dict[str, float]
    report: Path | None = None
    table: Path | None = None


@step("report", "table", method=options.SPLITS, device=options.DEVICES)
def compare_classifiers(
    input: Input,
    labels: Input,
    *,
    field: str | None = None,
    zero_is_class: bool = False,
    symbology: Symbology | None = None,
    method: str = "blocks",
    train_fraction: float = options.TRAIN_FRACTION,
    train_count: int = 0,
    buffer: float | None = None,
    block_size: int = 0,
    device: str = "auto",
    mask: Input = None,
    bands: str | None = None,
    seed: int = options.SEED,
    report: Output = None,
    table: Output = None,
) -> ClassifierComparison:
    """PCA + KNN, t-SNE + KNN, the CNN and `classify`, each with its defaults, on one split."""
    source = open_source(input, mask, bands)
    examples = training_examples(source, labels, field, zero_is_class, symbology, seed)
    reduced = replace(examples, pixels=leading_components(source).transform(examples.pixels))
    split, description = split_examples(
        reduced, method, train_fraction, train_count, buffer, block_size, seed
    )
    train, test, legend = (
        examples.subset(split.train),
        examples.subset(split.test),
        examples.targets.legend,
    )
    learners = _learners(source, device, seed)
    contestants, pictures = [], {}
    for done, (name, learn) in enumerate(learners.items()):
        with phase(0.2 + 0.75 * done / len(learners), 0.2 + 0.75 * (done + 1) / len(learners)):
            start = time.perf_counter()
            learner = learn()
            stages = learner.fit(learner.prepare(source.scene, train)).stages
            scene, model = (
                source.scene.through(*feature_stages(stages)),
                Model(source.chain.then(*stages), legend),
            )
            mapped = model.classifier.predict(scene.at(test.targets.positions).pixels)
            seconds = time.perf_counter() - start
            scores = spatial_scores(mapped, test.targets.classes, len(legend), test.coordinates)
            contestants.append(Contestant(name, scores, seconds))
            log.info(
                "%s: OA %.4f, in %.1f s.", options.CLASSIFIERS[name], scores.overall.value, seconds
            )
            if report:
                pictures[options.CLASSIFIERS[name]] = write_map(
                    source.cube, scene, model, None
                ).picture
    accuracies = {contestant.name: contestant.scores.overall.value for contestant in contestants}
    if table:
        write_contest(as_path(table), contestants, legend)
    if report:
        from ..reports.comparisons import classifiers_report

        references = {
            title: thumbnail_of_pixels(
                source.cube.shape, part.targets.positions, part.targets.classes
            )
            for title, part in (("Training labels", train), ("Test labels", test))
        }
        counts = len(train.targets.classes), len(test.targets.classes)
        write_report(
            report,
            classifiers_report(contestants, pictures | references, legend, description, counts),
        )
    return ClassifierComparison(max(accuracies, key=accuracies.__getitem__), accuracies)


def _learners(source: Source, device: str, seed: int) -> dict[str, Callable[[], Learner[Fit]]]:
    def embedding() -> FeatureStage:
        pixels = source.scene.sample(options.TSNE_SAMPLE_SIZE, seed).pixels
        return fit_tsne(pixels, options.TSNE_COMPONENTS, options.PERPLEXITY, options.STANDARDIZE)[0]

    def components() -> FeatureStage:
        return fit_pca(source.scene.reduce(Moments.of_block), 0, options.STANDARDIZE)[0]

    learners: dict[str, Callable[[], Learner[Fit]]] = {
        "pca_knn": lambda: KnnLearner(features=(components(),), seed=seed),
        "tsne_knn": lambda: KnnLearner(features=(embedding(),), seed=seed),
        "cnn": lambda: CnnLearner(device=choose_device(device), seed=seed),
        "classify": lambda: AutomaticLearner.for_scene(
            source.scene, source.cube.sample.positions, seed
        ),
    }
    if not has_torch():
        log.warning(
            "The CNN is left out, because torch is not installed: run hsi:setup with TORCH=cpu."
        )
        del learners["cnn"]
    return learners
