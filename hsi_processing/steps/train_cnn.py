"""hsi:traincnn"""

from dataclasses import dataclass
from pathlib import Path

from .. import options
from ..core.runtime import phase
from ..io.labels import Symbology
from ..io.model_file import Model, write_model
from ..learning.cnn.learner import CnnLearner
from ..pipeline.call import Input, Output, as_path, step, write_report
from ..pipeline.devices import choose_device, require_torch
from ..pipeline.source import open_source, training_examples


@dataclass(frozen=True)
class TrainedCnn:
    epoch: int  # whose weights the model has
    model: Path | None = None
    report: Path | None = None


@step("model", "report", recipe=options.RECIPES, device=options.DEVICES)
def train_cnn(
    input: Input,
    labels: Input,
    model: Output,
    *,
    field: str | None = None,
    zero_is_class: bool = False,
    symbology: Symbology | None = None,
    recipe: str = "tuned",
    epochs: int = 0,
    device: str = "auto",
    mask: Input = None,
    bands: str | None = None,
    seed: int = options.SEED,
    report: Output = None,
) -> TrainedCnn:
    """The 1-D CNN of Hu et al. (2015). With 0 `epochs`, their number suits the labels."""
    require_torch("Training the CNN")
    source = open_source(input, mask, bands)
    examples = training_examples(source, labels, field, zero_is_class, symbology, seed)
    with phase(0.2, 0.95):
        fit = CnnLearner(recipe=recipe, epochs=epochs, device=choose_device(device), seed=seed).fit(
            examples
        )
    cnn, history = fit.predictor, fit.history
    legend = examples.targets.legend
    write_model(
        as_path(model), Model(source.then(cnn), legend, source.training_record(examples.targets))
    )
    if report:
        from ..reports.training import cnn_report

        write_report(
            report,
            cnn_report(
                source.cube.used, examples.pixels, examples.targets.classes, legend, history
            ),
        )
    return TrainedCnn(history.kept)
