"""hsi:predict"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ..core.bands import wavelengths_of
from ..core.errors import HsiError
from ..core.runtime import log, phase
from ..core.scene import Scene
from ..declaring import kinds
from ..declaring.common import (
    DEVICE,
    MAP,
    MODEL_FILTER,
    Bands,
    ConfidenceOutput,
    CubeInput,
    Device,
    MaskInput,
    OutputPath,
    ProbabilitiesOutput,
    Scheduler,
    UncertaintyOutput,
)
from ..declaring.types import PENDING, FilePath
from ..io.cube import Cube
from ..io.in_memory import Raster
from ..io.model_file import Model
from ..pipeline.call import step
from ..pipeline.features import write_features
from ..pipeline.maps import feature_stages, write_map
from ..pipeline.models import load_model
from ..pipeline.other_sensors import meet
from ..pipeline.transfer import MOSTLY, judge, refitted_chain, transfer
from ..pipeline.value_maps import write_value_maps

STATISTICS = {"model": "Those of the training scene", "scene": "Refitted on this scene"}


@dataclass(frozen=True)
class Prediction:
    unfamiliar: Annotated[float, "Share of pixels outside the training scene's spread"]
    output: Path | Raster = PENDING
    confidence: Path | Raster = PENDING
    probabilities: Path | Raster = PENDING
    uncertainty: Path | Raster = PENDING


@step(title="Apply a model", group=MAP, tags="predict, inference, map, transfer")
def predict(
    input: CubeInput,
    model: Annotated[
        FilePath | Model,
        kinds.ModelFile("Model", "A .hsimodel file from any step.", filter=MODEL_FILTER),
    ],
    output: Annotated[
        OutputPath,
        kinds.CubeOutput("Map", "Classes, clusters, quantities or features, as the model gives."),
    ] = None,
    *,
    statistics: Annotated[
        str,
        kinds.Choice(
            "Band statistics",
            "Refit them for a scene of the same kinds of ground under other light or "
            "calibration, but not for a part of a scene.",
            choices=STATISTICS,
        ),
    ] = "model",
    allow_unfamiliar: Annotated[
        bool,
        kinds.Switch(
            "Map a scene that is unlike the training scene",
            "Otherwise it is refused. Such a map can be wholly wrong, as its confidence will show.",
            advanced=True,
        ),
    ] = False,
    device: Device = DEVICE,
    mask: MaskInput = None,
    bands: Bands = None,
    scheduler: Scheduler = None,
    confidence: ConfidenceOutput = None,
    probabilities: ProbabilitiesOutput = None,
    uncertainty: UncertaintyOutput = None,
) -> Prediction:
    """Applies any HSI Toolbox model to a cube.

    It finds the model's bands by wavelength, or resamples another sensor's to them. It runs every
    stage that the input has not been through, and refuses a scene that is unlike the training
    scene. Confidence falls on pixels that are, and uncertainty grows.

    Examples
    --------
    >>> model = hsi.train_knn("cube.tif", "labels.gpkg", field="class").model
    >>> hsi.predict("cube.tif", model, probabilities=True).probabilities.shape
    (64, 64, 7)
    """
    fitted = load_model(model)
    chain = fitted.chain
    _check_outputs(fitted, bool(confidence), bool(probabilities), bool(uncertainty))
    if (fitted.legend or fitted.uncertainty) and str(output).lower().endswith(".vrt"):
        raise HsiError("Only features can be a VRT: give this map a name that ends in .tif.")
    cube = Cube(input, mask)
    with phase(0, 0.15):
        n_done, resampling = meet(chain, cube, bands)
    stages = feature_stages(chain.stages[n_done:])
    spread = chain.spreads.get(n_done)  # none where the raster has been through every stage
    refit = statistics == "scene"
    with phase(0.15, 0.3):
        met = transfer(cube, spread, stages, refit, resampling) if spread else None
    unfamiliar = met.comparison.unfamiliar if met else 0.0
    is_by_position = not n_done and wavelengths_of(chain.bands) and not wavelengths_of(cube.used)
    if is_by_position and not (allow_unfamiliar or (met and met.comparison.on_another_scale)):
        _check_without_wavelengths(cube, unfamiliar)
    if met:
        is_trained = bool(fitted.legend or fitted.uncertainty)
        judge(met.comparison, cube.title, is_trained, insist=allow_unfamiliar)
        stages = met.stages
        if refit:
            chain = refitted_chain(chain, n_done, cube, stages)
    elif resampling:
        stages = [resampling, *stages]
    scene = Scene(cube).through(*stages)
    with phase(0.3, 1):
        if fitted.legend:
            write_map(
                cube,
                scene,
                fitted,
                output,
                confidence=confidence,
                probabilities=probabilities,
                device=device,
                familiarity=met.familiarity if met else None,
            )
        elif fitted.uncertainty:
            write_value_maps(cube, stages, fitted, output, uncertainty)
        elif output:
            write_features(Path(output), cube, scene, chain)
    return Prediction(unfamiliar)


def _check_outputs(model: Model, confidence: bool, probabilities: bool, uncertainty: bool) -> None:
    if not model.legend and (confidence or probabilities):
        made = "quantities" if model.uncertainty else "features"
        raise HsiError(
            f"This model makes {made}, not classes: leave out CONFIDENCE and PROBABILITIES."
        )
    if confidence and not model.classifier.gives_probabilities:
        raise HsiError("This model gives scores, as PROBABILITIES: leave out CONFIDENCE.")
    if uncertainty and not model.uncertainty:
        raise HsiError("Only a model from hsi:regress gives UNCERTAINTY: leave that out.")


def _check_without_wavelengths(cube: Cube, unfamiliar: float) -> None:
    if unfamiliar > MOSTLY:
        raise HsiError(
            f"{cube.title} has no wavelengths, and is unlike the model's training scene. "
            "Merge and VRT tools drop the tags that tell bands and features apart: give the "
            "original cube, or join cubes with hsi:mosaic. If it is a cube with the same bands, "
            "set STATISTICS=scene or ALLOW_UNFAMILIAR."
        )
    log.warning("%s has no wavelengths, so its bands are matched by position.", cube.title)
