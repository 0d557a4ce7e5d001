"""Carrying a model to another scene: how unlike it is, and refitting on it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Pixels, Vector
from ..core.chain import Chain
from ..core.errors import HsiError
from ..core.runtime import log
from ..core.scene import Scene
from ..core.spread import Spread
from ..core.stage import FeatureStage
from ..features.normalization import fit_normalization
from ..features.resampling import Resampling
from ..features.scaling import Cosine, Normalization, Scaling
from ..io.cube import Cube
from ..numerics.moments import Moments, safe_divisor
from ..numerics.spread import Comparison, compare_with, familiarity, fit_spread

MOSTLY = 0.5
NOTEWORTHY_SHARE = 0.1  # of unfamiliar pixels; parts of the training scene itself stay far below
REFIT = "If the scene covers the same kinds of ground as the training scene, set STATISTICS=scene"


@dataclass(frozen=True)
class Transfer:
    """How a model's stages meet a cube."""

    stages: list[FeatureStage]
    comparison: Comparison  # with the training scene
    familiarity: Callable[[Pixels], Pixels]  # of the cube's own pixels


def transfer(
    cube: Cube,
    spread: Spread,
    stages: list[FeatureStage],
    refit: bool,
    resampling: Resampling | None,
) -> Transfer:
    """With `refit`, the stages start with statistics of this cube."""
    lead = [resampling] if resampling else []

    def resampled(pixels: Pixels) -> Pixels:
        return resampling.transform(pixels) if resampling else pixels

    pixels = resampled(cube.sample.pixels)
    levelling = None  # takes out those differences that the stages will not see
    if refit:
        levelling = _moment_matching(pixels, spread)
        stages = _refitted(Scene(cube).through(*lead), stages, levelling)
    elif stages and isinstance(stages[0], Cosine):
        gain = compare_with(spread, pixels).magnitude or 1
        levelling = _scaling(np.zeros(pixels.shape[1]), np.full(pixels.shape[1], gain))

    def levelled(pixels: Pixels) -> Pixels:
        return levelling.transform(pixels) if levelling else pixels

    comparison = compare_with(spread, levelled(pixels))
    if levelling:
        comparison = comparison._replace(gain=None, is_rescaled=False)
    return Transfer(
        [*lead, *stages],
        comparison,
        lambda pixels: familiarity(spread, levelled(resampled(pixels))),
    )


def judge(comparison: Comparison, title: str, is_trained: bool, insist: bool) -> None:
    """Refuses a scene that the model cannot know, unless the user insists, and logs the rest."""
    share = (
        f"{comparison.unfamiliar:.1%} of the pixels lie outside the spread of the training scene"
    )
    gain = f"a gain of {comparison.gain - 1:+.1%}" if comparison.gain else ""
    if comparison.on_another_scale and not insist:
        raise HsiError(
            f"{title} is on another scale than the model's training scene: its values are "
            f"{comparison.magnitude:.3g} times as large. Give the raw cube in the same units, or "
            "declare its scale, or set STATISTICS=scene."
        )
    if comparison.unfamiliar > MOSTLY and is_trained and not insist:
        likeness = f", as after {gain}" if gain else ""
        raise HsiError(
            f"{title} is unlike the model's training scene: {share}{likeness}. {REFIT}. Otherwise "
            "train on this scene, or set ALLOW_UNFAMILIAR to map it all the same."
        )
    if comparison.is_rescaled and is_trained and not insist:
        raise HsiError(
            f"{title} is like the model's training scene after {gain}, which would change its "
            "map: set STATISTICS=scene to undo that, or ALLOW_UNFAMILIAR to map it as it is."
        )
    if gain:
        log.warning(
            "The scene is systematically shifted from the training scene, like %s, and %s. %s.",
            gain,
            share,
            REFIT,
        )
    elif comparison.unfamiliar > NOTEWORTHY_SHARE:
        log.warning("%s: they may be other materials, or a systematic shift. %s.", share, REFIT)
    else:
        log.info("%s.", share)


def refitted_chain(chain: Chain, n_done: int, cube: Cube, stages: list[FeatureStage]) -> Chain:
    """The chain that `stages` make of a cube which has been through `n_done` of another's."""
    start = Chain(cube.used, band_total=len(cube.bands))
    if n_done:
        spreads = {index: spread for index, spread in chain.spreads.items() if index < n_done}
        start = replace(chain, stages=chain.stages[:n_done], spreads=spreads)
    return start.then(*stages, spread=fit_spread(cube.sample.pixels))


def _refitted(scene: Scene, stages: list[FeatureStage], matching: Scaling) -> list[FeatureStage]:
    """With their normalization fitted on this cube or, where they start with none, `matching`."""
    first = stages[0] if stages else None
    if isinstance(first, Normalization) and first.method not in ("cosine", "none"):
        log.info("Refitted the %s normalization on this scene.", first.method)
        refitted = fit_normalization(scene, first.method, first.ties, first.percentile)
        return [refitted, *stages[1:]]
    log.info("Gave each band the mean and deviation that it had in the training scene.")
    return [matching, *stages]


def _moment_matching(pixels: Pixels, spread: Spread) -> Scaling:
    moments = Moments.of(pixels, covariances=False)
    unit = safe_divisor(moments.std) / spread.std
    centre = moments.mean - spread.mean * unit
    return _scaling(centre, unit)


def _scaling(centre: Vector, unit: Vector) -> Scaling:
    return Scaling(
        method="none",
        ties="dense",
        percentile=0,
        centre=centre.astype(np.float32),
        unit=unit.astype(np.float32),
    )
