"""hsi:trainknn"""

from dataclasses import dataclass
from pathlib import Path

from .. import options
from ..core.runtime import phase
from ..io.labels import Symbology
from ..io.model_file import Model, write_model
from ..learning.knn import KnnLearner
from ..pipeline.call import Input, Output, as_path, step, write_report
from ..pipeline.source import open_source, training_examples


@dataclass(frozen=True)
class TrainedKnn:
    neighbors: int
    model: Path | None = None
    report: Path | None = None


@step("model", "report")
def train_knn(
    input: Input,
    labels: Input,
    model: Output,
    *,
    field: str | None = None,
    zero_is_class: bool = False,
    symbology: Symbology | None = None,
    neighbors: int = 0,
    mask: Input = None,
    bands: str | None = None,
    seed: int = options.SEED,
    report: Output = None,
) -> TrainedKnn:
    """K nearest neighbours. With 0 `neighbors`, k is chosen by spatial cross-validation."""
    source = open_source(input, mask, bands)
    examples = training_examples(source, labels, field, zero_is_class, symbology, seed)
    with phase(0.2, 0.9):
        fit = KnnLearner(n_neighbors=neighbors, seed=seed).fit(examples)
    knn, k, scores = fit.predictor, fit.n_neighbors, fit.scores
    legend = examples.targets.legend
    write_model(
        as_path(model), Model(source.then(knn), legend, source.training_record(examples.targets))
    )
    if report:
        from ..reports.training import knn_report

        write_report(
            report,
            knn_report(
                source.cube.used, examples.pixels, examples.targets.classes, legend, k, scores
            ),
        )
    return TrainedKnn(k)
