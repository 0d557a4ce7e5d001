"""hsi:predict"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .. import options
from ..core.arrays import Pixels
from ..core.bands import describe, wavelengths_of
from ..core.chain import Chain
from ..core.errors import HsiError
from ..core.runtime import log, phase
from ..core.scene import Scene
from ..core.spread import Spread
from ..core.stage import FeatureStage
from ..features.normalization import fit_normalization
from ..features.scaling import Cosine, Normalization, Scaling
from ..io.band_list import choose_bands
from ..io.cube import Cube
from ..io.model_file import read_model
from ..numerics.moments import Moments, divisor
from ..numerics.spread import compare_with
from ..pipeline.apply import feature_stages, write_features, write_map
from ..pipeline.call import Input, Output, as_path, step

NOTEWORTHY_SHARE = 0.1  # of unfamiliar pixels
REFIT = "If the scene covers the same kinds of ground as the training scene, set STATISTICS=scene"


@dataclass(frozen=True)
class Prediction:
    unfamiliar: float  # the share of pixels outside the spread of the training scene
    output: Path | None = None
    confidence: Path | None = None
    probabilities: Path | None = None


@step(
    "output", "confidence", "probabilities", statistics=options.STATISTICS, device=options.DEVICES
)
def predict(
    input: Input,
    model: Input,
    output: Output = None,
    *,
    statistics: str = "model",
    device: str = "auto",
    mask: Input = None,
    bands: str | None = None,
    confidence: Output = None,
    probabilities: Output = None,
) -> Prediction:
    """Applies any model to a cube, or to features from part-way along the model's chain."""
    fitted, cube = read_model(model), Cube(input, mask)
    if not fitted.legend and (confidence or probabilities):
        raise HsiError(
            "This model makes features, not classes: leave out CONFIDENCE and PROBABILITIES."
        )
    chain = fitted.chain
    chosen = choose_bands(bands or "", cube.bands)
    # BANDS may strip a cube down to the model's own raster, or repeat the model's own choice.
    done, needed = chain.entry(cube.bands if len(cube.bands) == chain.band_total else chosen)
    if barred := sorted(set(needed) - set(chosen), key=needed.index):
        raise HsiError(f"The model needs {describe(barred)}, which BANDS leaves out: clear BANDS.")
    with phase(0, 0.15):
        cube.use(needed)
    stages = feature_stages(chain.stages[done:])
    with phase(0.15, 0.3):
        if statistics == "scene":
            stages, unfamiliar = _refitted(cube, chain, done, stages)
        else:
            unfamiliar = _check_scene(cube, chain, done, stages)
    if not done and wavelengths_of(chain.bands) and not wavelengths_of(needed):
        if unfamiliar > 0.5:
            raise HsiError(
                f"{cube.title} has no wavelengths, and is unlike the model's training scene. "
                "Merge and VRT tools drop the tags that tell bands and features apart: give the "
                "original cube, or join cubes with hsi:mosaic."
            )
        log.warning("%s has no wavelengths, so its bands are matched by position.", cube.title)
    scene = Scene(cube).through(*stages)
    with phase(0.3, 1):
        if fitted.legend:
            write_map(cube, scene, fitted, output, confidence, probabilities, device)
        elif output:
            write_features(as_path(output), cube, scene, chain)
    return Prediction(unfamiliar)


def _check_scene(cube: Cube, chain: Chain, done: int, stages: list[FeatureStage]) -> float:
    spread, pixels = chain.spreads.get(done), cube.sample.pixels
    if spread is None:
        return 0.0  # the raster has been through every stage already
    ignores_gain = bool(stages) and isinstance(stages[0], Cosine)
    if ignores_gain:
        pixels = pixels * np.float32(1 / (compare_with(spread, pixels).magnitude or 1))
    comparison = compare_with(spread, pixels)
    if comparison.on_another_scale:
        raise HsiError(
            f"{cube.title} is on another scale than the model's training scene: its values are "
            f"{comparison.magnitude:.3g} times as large. Give the raw cube in the same units, or "
            "declare its scale, or set STATISTICS=scene."
        )
    share = (
        f"{100 * comparison.unfamiliar:.1f}% of the pixels lie outside the spread of the training "
        "scene"
    )
    if comparison.gain and not ignores_gain:
        log.warning(
            "The scene is systematically shifted from the training scene, like a gain of %+.1f%%, "
            "and %s. %s.",
            100 * (comparison.gain - 1),
            share,
            REFIT,
        )
    elif comparison.unfamiliar > NOTEWORTHY_SHARE:
        log.warning("%s: they may be other materials, or a systematic shift. %s.", share, REFIT)
    else:
        log.info("%s.", share)
    return comparison.unfamiliar


def _refitted(
    cube: Cube, chain: Chain, done: int, stages: list[FeatureStage]
) -> tuple[list[FeatureStage], float]:
    """With the normalization fitted on this scene or, where the chain has none, moments matched."""
    spread = chain.spreads.get(done)
    if spread is None:
        return stages, 0.0
    matching = _matching(cube.sample.pixels, spread)
    unfamiliar = compare_with(spread, matching.transform(cube.sample.pixels)).unfamiliar
    first = stages[0] if stages else None
    if isinstance(first, Normalization) and first.method not in ("cosine", "none"):
        log.info("Refitted the %s normalization on this scene.", first.method)
        refitted = fit_normalization(Scene(cube), first.method, first.ties, first.percentile)
        return [refitted, *stages[1:]], unfamiliar
    log.info("Gave each band the mean and deviation that it had in the training scene.")
    return [matching, *stages], unfamiliar


def _matching(pixels: Pixels, spread: Spread) -> Scaling:
    moments = Moments.of(pixels, cross=False)
    unit = divisor(moments.deviation) / spread.deviation
    return Scaling(
        "none", "dense", 0, *np.asarray([moments.mean - spread.mean * unit, unit], np.float32)
    )
