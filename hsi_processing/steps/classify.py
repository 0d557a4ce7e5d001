"""hsi:classify"""

from dataclasses import dataclass
from pathlib import Path

from .. import options
from ..assessment.intervals import spatial_scores
from ..core.runtime import log, phase
from ..io.labels import Symbology
from ..io.model_file import Model, write_model
from ..learning.automatic import AutomaticLearner
from ..learning.cross_validation import cross_validate
from ..pipeline.apply import Fitted, feature_stages, write_map
from ..pipeline.call import Input, Output, as_path, step, write_report
from ..pipeline.source import open_source, training_examples
from ..reports.thumbnail import thumbnail_of_pixels


@dataclass(frozen=True, kw_only=True)
class Classified(Fitted):
    chosen: str  # the features and the classifier, in words
    oa: float | None  # spatially cross-validated, which is done only for a report
    confidence: Path | None = None


@step("output", "confidence", "model", "report")
def classify(
    input: Input,
    labels: Input,
    output: Output = None,
    *,
    field: str | None = None,
    zero_is_class: bool = False,
    symbology: Symbology | None = None,
    mask: Input = None,
    bands: str | None = None,
    seed: int = options.SEED,
    confidence: Output = None,
    model: Output = None,
    report: Output = None,
) -> Classified:
    """A map in one step, with features and a classifier chosen from the labels alone."""
    source = open_source(input, mask, bands)
    cube = source.cube
    examples = training_examples(source, labels, field, zero_is_class, symbology, seed)
    with phase(0.2, 0.5):
        learner = AutomaticLearner.for_scene(source.scene, cube.sample.positions, seed)
        prepared = learner.prepare(source.scene, examples)
        learnt = learner.fit(prepared)
    legend, stages, oa = examples.targets.legend, learnt.stages, None
    fitted = Model(source.then(*stages), legend, source.training_record(examples.targets))
    if model:
        write_model(as_path(model), fitted)
    if output or confidence or report:
        with phase(0.5, 0.8 if report else 1):
            mapped = write_map(
                cube, source.scene.through(*feature_stages(stages)), fitted, output, confidence
            )
    if report:
        from ..reports.classification import classification_report

        with phase(0.8, 0.97):
            guesses, buffer = cross_validate(learner, prepared)
        scores = spatial_scores(
            guesses, examples.targets.classes, len(legend), examples.coordinates
        )
        oa = scores.overall.value
        log.info("Spatially cross-validated OA: %.4f.", oa)
        pictures = {
            "Map": mapped.picture,
            "Training labels": thumbnail_of_pixels(
                cube.shape, examples.targets.positions, examples.targets.classes
            ),
        }
        spectra = cube.used, examples.pixels, examples.targets.classes
        write_report(
            report,
            classification_report(
                cube.title, learnt.choice, scores, buffer, pictures, mapped.counts, spectra, legend
            ),
        )
    return Classified(chosen=learnt.description, oa=oa)
