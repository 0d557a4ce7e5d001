"""hsi:compareclassifiers"""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from .. import options
from ..assessment.intervals import spatial_scores
from ..core.runtime import log, phase
from ..core.scene import FeatureStage
from ..core.stage import Stage
from ..features.pca import fit_pca
from ..features.tsne.placement import fit_tsne
from ..io.labels import Symbology
from ..io.model_file import Model
from ..learning.cnn.devices import has_torch
from ..numerics.moments import Moments
from ..pipeline.apply import feature_stages, write_map
from ..pipeline.automatic import learn_automatically
from ..pipeline.call import Input, Output, as_path, step, write_report
from ..pipeline.learners import learn_cnn, learn_knn
from ..pipeline.source import Examples, Source, open_source, training_examples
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
        examples.only(split.train),
        examples.only(split.test),
        examples.labels.legend,
    )
    learners = _learners(source, train, device, seed)
    contestants, pictures = [], {}
    for done, (name, learn) in enumerate(learners.items()):
        with phase(0.2 + 0.75 * done / len(learners), 0.2 + 0.75 * (done + 1) / len(learners)):
            start = time.perf_counter()
            stages = learn()
            scene, model = (
                source.scene.through(*feature_stages(stages)),
                Model(source.chain.then(*stages), legend),
            )
            mapped = model.classifier.predict(scene.at(test.labels.positions).pixels)
            seconds = time.perf_counter() - start
            scores = spatial_scores(mapped, test.classes, len(legend), test.places)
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
            title: thumbnail_of_pixels(source.cube.shape, part.labels.positions, part.classes)
            for title, part in (("Training labels", train), ("Test labels", test))
        }
        counts = len(train.classes), len(test.classes)
        write_report(
            report,
            classifiers_report(contestants, pictures | references, legend, description, counts),
        )
    return ClassifierComparison(max(accuracies, key=accuracies.__getitem__), accuracies)


def _learners(
    source: Source, train: Examples, device: str, seed: int
) -> dict[str, Callable[[], list[Stage]]]:
    def with_knn(features: FeatureStage) -> list[Stage]:
        pixels = source.scene.through(features).at(train.labels.positions).pixels
        return [features, learn_knn(replace(train, pixels=pixels), 0, seed)[0]]

    def embedding() -> FeatureStage:
        pixels = source.scene.sample(options.TSNE_SAMPLE_SIZE, seed).pixels
        return fit_tsne(pixels, options.TSNE_COMPONENTS, options.PERPLEXITY, options.STANDARDIZE)[0]

    learners: dict[str, Callable[[], list[Stage]]] = {
        "pca_knn": lambda: with_knn(
            fit_pca(source.scene.reduce(Moments.of_block), 0, options.STANDARDIZE)[0]
        ),
        "tsne_knn": lambda: with_knn(embedding()),
        "cnn": lambda: [learn_cnn(train, "tuned", 0, device, seed)[0]],
        "classify": lambda: learn_automatically(source, train, seed).stages,
    }
    if not has_torch():
        log.warning(
            "The CNN is left out, because torch is not installed: run hsi:setup with TORCH=cpu."
        )
        del learners["cnn"]
    return learners
