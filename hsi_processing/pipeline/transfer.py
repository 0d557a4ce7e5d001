"""Carrying a model to another scene: how unlike it is, and refitting on it."""

import numpy as np

from ..core.arrays import Pixels
from ..core.errors import HsiError
from ..core.runtime import log
from ..core.scene import Scene
from ..core.spread import Spread
from ..core.stage import FeatureStage
from ..features.normalization import fit_normalization
from ..features.scaling import Cosine, Normalization, Scaling
from ..io.cube import Cube
from ..numerics.moments import Moments, safe_divisor
from ..numerics.spread import compare_with

NOTEWORTHY_SHARE = 0.1  # of unfamiliar pixels; parts of the training scene itself stay far below
REFIT = "If the scene covers the same kinds of ground as the training scene, set STATISTICS=scene"


def check_scene(cube: Cube, spread: Spread, stages: list[FeatureStage]) -> float:
    """The share of a cube's pixels that lie outside the training scene's spread."""
    pixels = cube.sample.pixels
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
        f"{comparison.unfamiliar:.1%} of the pixels lie outside the spread of the training scene"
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


def refit(
    cube: Cube, spread: Spread, stages: list[FeatureStage]
) -> tuple[list[FeatureStage], float]:
    """The stages with their normalization fitted on this cube, and the share still unfamiliar.

    Where they start with none, each band gets the mean and deviation that it had in training.
    """
    matching = _moment_matching(cube.sample.pixels, spread)
    unfamiliar = compare_with(spread, matching.transform(cube.sample.pixels)).unfamiliar
    first = stages[0] if stages else None
    if isinstance(first, Normalization) and first.method not in ("cosine", "none"):
        log.info("Refitted the %s normalization on this scene.", first.method)
        refitted = fit_normalization(Scene(cube), first.method, first.ties, first.percentile)
        return [refitted, *stages[1:]], unfamiliar
    log.info("Gave each band the mean and deviation that it had in the training scene.")
    return [matching, *stages], unfamiliar


def _moment_matching(pixels: Pixels, spread: Spread) -> Scaling:
    moments = Moments.of(pixels, covariances=False)
    unit = safe_divisor(moments.std) / spread.std
    centre = moments.mean - spread.mean * unit
    return Scaling(
        method="none",
        ties="dense",
        percentile=0,
        centre=centre.astype(np.float32),
        unit=unit.astype(np.float32),
    )
