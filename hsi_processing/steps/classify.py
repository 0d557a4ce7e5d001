"""hsi:classify"""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

from typing_extensions import Unpack

from ..core.runtime import log, phase
from ..declaring import kinds
from ..declaring.common import (
    MAP,
    SEED,
    Bands,
    ConfidenceOutput,
    CubeInput,
    LabelOptions,
    MainReportOutput,
    MapOutput,
    MaskInput,
    ModelOutput,
    ProbabilitiesOutput,
    Scheduler,
    Seed,
    TrainingInput,
)
from ..declaring.types import PENDING
from ..io.in_memory import Raster
from ..learning.automatic import AutomaticLearner
from ..learning.experts import SPATIAL_EXPERTS, SPECTRAL_EXPERTS
from ..learning.learner import Fit, Learner
from ..numerics.spread import familiarity
from ..pipeline.call import step
from ..pipeline.features import Fitted
from ..pipeline.inputs import open_input
from ..pipeline.maps import write_map
from ..pipeline.models import save_model
from ..pipeline.provenance import write_report
from ..pipeline.training_sets import TrainingSet, training_set
from ..pipeline.validating import validate
from ..reports.thumbnail import thumbnail_of_pixels

METHODS = {
    "auto": "Automatic: spectra and their surroundings",
    "spectral": "Spectra alone, with no neighbours",
    "forest": "Random forest",
}


@dataclass(frozen=True, kw_only=True)
class Classified(Fitted):
    chosen: Annotated[str, "The classifier, in words"]
    headline: Annotated[str, "With a report: the score, or what to label to get one"] = ""
    oa: Annotated[
        float | None, "With a report, if the labels support it: the overall accuracy outside them"
    ] = None
    oa_low: Annotated[float | None, "Lower end of its likely range"] = None
    oa_high: Annotated[float | None, "Upper end of its likely range"] = None
    untested: Annotated[str, "With a report: the classes that could not be tested"] = ""
    confidence: Path | Raster = PENDING
    probabilities: Path | Raster = PENDING
    report: Path | None = None


@step(
    title="Classify (one step)", group=MAP, tags="supervised, automatic, land cover, classification"
)
def classify(
    input: CubeInput,
    labels: TrainingInput,
    output: MapOutput = None,
    *,
    method: Annotated[
        str,
        kinds.Choice(
            "Method",
            "Automatic gives the best map. The others map each pixel by itself; the forest is "
            "scikit-learn's, with 100 trees on all bands.",
            choices=METHODS,
        ),
    ] = "auto",
    mask: MaskInput = None,
    bands: Bands = None,
    scheduler: Scheduler = None,
    seed: Seed = SEED,
    confidence: ConfidenceOutput = None,
    probabilities: ProbabilitiesOutput = None,
    model: ModelOutput = None,
    report: MainReportOutput = None,
    **label_options: Unpack[LabelOptions],
) -> Classified:
    """Makes the best map that we can from a cube and labels, with nothing to tune.

    It blends classifiers of each spectrum and of its surroundings. Its report scores the map on
    patches that were held out, which takes at least two of most classes. Three or more are better.

    Examples
    --------
    >>> result = hsi.classify("cube.tif", "labels.gpkg", field="class")
    >>> result.output.legend.names[:3]
    ['Bare soil', 'Built-up', 'Forest']
    """
    source = open_input(input, mask, bands)
    known = training_set(source, labels, label_options, seed, needs_many=method == "forest")
    source, examples = known.source, known.examples
    cube = source.cube
    with phase(0.2, 0.28):
        learner = _learner(method, known, seed)
    with phase(0.28, 0.38):
        prepared = learner.prepare(source.scene, examples)
    with phase(0.38, 0.5):
        fit = learner.fit(prepared)
    chosen = getattr(fit, "description", "a random forest")
    log.info("Fitted %s.", chosen)
    fitted = save_model(model, known.model(fit.stages))
    result = Classified(model=fitted, chosen=chosen)
    if not (output or confidence or probabilities or report):
        return result
    with phase(0.5, 0.8 if report else 1):
        mapped = write_map(
            cube,
            source.scene.through(*fit.features),
            fitted,
            output,
            confidence=confidence,
            probabilities=probabilities,
            familiarity=partial(familiarity, fitted.chain.spreads[len(source.chain.stages)]),
        )
    if not report:
        return result
    if known.library:
        from ..reports.materials import library_map_report

        page = library_map_report(cube.used, known.library, chosen, mapped.picture, mapped.counts)
        write_report(report, page)
        return replace(result, headline=page.headline)
    from ..reports.classification import classification_report

    with phase(0.8, 0.97):
        validation = validate(learner, prepared)
    targets = examples.targets
    pictures = {
        "Map": mapped.picture,
        "Training labels": thumbnail_of_pixels(cube.shape, targets.positions, targets.classes),
    }
    page = classification_report(
        cube.title, cube.used, examples, fit, validation, pictures, mapped.counts
    )
    write_report(report, page)
    say = log.warning if validation.untested else log.info
    say("%s", page.headline)
    result = replace(result, headline=page.headline, untested=", ".join(validation.untested))
    oa = validation.oa
    return (
        replace(result, oa=oa.value, oa_low=float(oa.low), oa_high=float(oa.high)) if oa else result
    )


def _learner(method: str, known: TrainingSet, seed: int) -> Learner[Fit]:
    if method == "forest":
        from ..learning.forest import ForestLearner

        return ForestLearner(seed=seed)
    if known.library:
        from ..materials.fitting import LibraryLearner

        return LibraryLearner(library=known.library, seed=seed)
    source, labels = known.source, known.labels
    experts = SPATIAL_EXPERTS if method == "auto" else SPECTRAL_EXPERTS
    return AutomaticLearner.for_scene(
        source.scene, source.cube.sample, labels.positions, seed, experts
    )
