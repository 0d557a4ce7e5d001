"""hsi:spatialfeatures"""

import numpy as np

from ..core.runtime import log, phase
from ..core.stage import FeatureStage
from ..features.mnf import fit_mnf, measure_noise
from ..features.smoothing import Smoothing, fit_guide
from ..pipeline.apply import Fitted, save_features
from ..pipeline.call import Input, Output, step
from ..pipeline.source import open_source

MAX_FEATURES = 40  # an input with more is reduced first,
REDUCED = 20  # to so many MNF components
# Smoothing shrinks the spread of its output, so wider scales get more weight in any distance.
SCALE_WEIGHTS = (0.5, 0.7, 1, 1.5)


@step("output", "model")
def spatial_features(
    input: Input,
    output: Output = None,
    *,
    mask: Input = None,
    bands: str | None = None,
    model: Output = None,
) -> Fitted:
    """The bands (or, for a cube, its MNF components), alone and smoothed at three scales."""
    source = open_source(input, mask, bands)
    stages: list[FeatureStage] = []
    names = [band.name or f"Band {band.number}" for band in source.cube.used]
    if source.cube.n_features > MAX_FEATURES:
        log.info("Reducing the bands to %d MNF components first.", REDUCED)
        with phase(0.15, 0.4):
            stages.append(fit_mnf(measure_noise(source.scene), REDUCED)[0])
        names = stages[0].feature_names()
    with phase(0.4, 0.6):
        guide = fit_guide(source.scene.through(*stages), source.cube.sample.positions)
    stages.append(
        Smoothing(
            guide, np.asarray(np.outer(SCALE_WEIGHTS, np.ones(len(names))), np.float32), names
        )
    )
    save_features(source, stages, output, model)
    return Fitted()
