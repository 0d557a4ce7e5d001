"""hsi:classify"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from typing_extensions import Unpack

from ..assessment.intervals import spatial_scores
from ..core.runtime import log, phase
from ..declaring.common import (
    MAP,
    SEED,
    Bands,
    ConfidenceOutput,
    CubeInput,
    LabelOptions,
    LabelsInput,
    MainReportOutput,
    MapOutput,
    MaskInput,
    ModelOutput,
    Scheduler,
    Seed,
)
from ..declaring.types import PENDING
from ..io.in_memory import Raster
from ..io.labels import LabelSource
from ..learning.automatic import AutomaticLearner
from ..learning.cross_validation import cross_validate
from ..numerics.spread import familiarity
from ..pipeline.call import step
from ..pipeline.features import Fitted
from ..pipeline.inputs import open_input, training_examples
from ..pipeline.maps import write_map
from ..pipeline.models import save_model
from ..pipeline.provenance import write_report
from ..reports.thumbnail import thumbnail_of_pixels


@dataclass(frozen=True, kw_only=True)
class Classified(Fitted):
    chosen: Annotated[str, "The features and the classifier, in words"]
    oa: Annotated[float | None, "Overall accuracy by spatial cross-validation, with a report"]
    confidence: Path | Raster = PENDING
    report: Path | None = None


@step(
    title="Classify (one step)", group=MAP, tags="supervised, automatic, land cover, classification"
)
def classify(
    input: CubeInput,
    labels: LabelsInput,
    output: MapOutput = None,
    *,
    mask: MaskInput = None,
    bands: Bands = None,
    scheduler: Scheduler = None,
    seed: Seed = SEED,
    confidence: ConfidenceOutput = None,
    model: ModelOutput = None,
    report: MainReportOutput = None,
    **label_options: Unpack[LabelOptions],
) -> Classified:
    """Makes the best map that we can from a cube and labels, with nothing to tune.

    It chooses spectral and spatial features and a classifier from the labels alone. Its report
    scores the map on blocks of labels that had no say in that choice.

    Examples
    --------
    >>> result = hsi.classify("cube.tif", "labels.gpkg", field="class")
    >>> result.output.legend.names[:3]
    ['Bare soil', 'Built-up', 'Forest']
    """
    source = open_input(input, mask, bands)
    cube = source.cube
    known = LabelSource(labels, **label_options).read(cube.grid)
    examples = training_examples(source, known, seed)
    with phase(0.2, 0.28):
        learner = AutomaticLearner.for_scene(source.scene, cube.sample.positions, seed)
    with phase(0.28, 0.38):
        prepared = learner.prepare(source.scene, examples)
    with phase(0.38, 0.5):
        fit = learner.fit(prepared)
    log.info("Chose %s.", fit.description)
    targets = examples.targets
    fitted = save_model(model, source.trained_model(fit.stages, examples, known))
    if output or confidence or report:
        with phase(0.5, 0.8 if report else 1):
            spread = fitted.chain.spreads[len(source.chain.stages)]
            scene = source.scene.through(*fit.features)
            mapped = write_map(
                cube,
                scene,
                fitted,
                output,
                confidence=confidence,
                familiarity=partial(familiarity, spread),
            )
    if not report:
        return Classified(model=fitted, chosen=fit.description, oa=None)
    from ..reports.classification import classification_report

    with phase(0.8, 0.97):
        held_out = cross_validate(learner, prepared)
    scores = spatial_scores(
        held_out.predicted, targets.classes, targets.n_classes, examples.coordinates
    )
    log.info("Spatially cross-validated OA: %.4f.", scores.overall.value)
    pictures = {
        "Map": mapped.picture,
        "Training labels": thumbnail_of_pixels(cube.shape, targets.positions, targets.classes),
    }
    page = classification_report(
        cube.title,
        cube.used,
        examples,
        fit.choice,
        scores,
        held_out.buffer,
        pictures,
        mapped.counts,
    )
    write_report(report, page)
    return Classified(model=fitted, chosen=fit.description, oa=scores.overall.value)
