"""hsi:spatialfeatures"""

from typing import Annotated

import numpy as np

from ..core.runtime import log, phase
from ..core.stage import FeatureStage
from ..declaring import kinds
from ..declaring.common import (
    FEATURES,
    Bands,
    CubeInput,
    MaskInput,
    ModelOutput,
    OutputPath,
    Scheduler,
)
from ..features.mnf import fit_mnf, measure_noise
from ..features.smoothing import Smoothing, fit_guide
from ..pipeline.call import step
from ..pipeline.features import Fitted, save_features
from ..pipeline.inputs import open_input

MAX_FEATURES = 40  # an input with more would make a stack of hundreds, so it is reduced first,
REDUCED = 20  # to so many MNF components
# Smoothing shrinks the spread of its output, so wider scales get more weight in any distance.
SCALE_WEIGHTS = (0.5, 0.7, 1, 1.5)


@step(
    title="Spatial features",
    group=FEATURES,
    tags="edge-preserving, smoothing, texture, context, filter",
)
def spatial_features(
    input: CubeInput,
    output: Annotated[
        OutputPath, kinds.CubeOutput("Spatial features", "The components at each scale.")
    ] = None,
    *,
    mask: MaskInput = None,
    bands: Bands = None,
    scheduler: Scheduler = None,
    model: ModelOutput = None,
) -> Fitted:
    """Smooths a raster at several scales without crossing its edges, and stacks the results.

    A classifier then sees each pixel's surroundings. A cube of many bands is first reduced by MNF.

    Examples
    --------
    >>> components = hsi.pca("cube.tif", components=2).output
    >>> hsi.spatial_features(components).output.band_names[:4]
    ['PC 1', 'PC 2', 'PC 1 fine', 'PC 2 fine']
    """
    source = open_input(input, mask, bands)
    stages: list[FeatureStage] = []
    names = [band.name or f"Band {band.number}" for band in source.cube.used]
    if source.cube.n_features > MAX_FEATURES:
        log.info("Reducing the bands to %d MNF components first.", REDUCED)
        with phase(0.15, 0.4):
            projection, _ = fit_mnf(measure_noise(source.scene), REDUCED)
        stages.append(projection)
        names = projection.feature_names()
    with phase(0.4, 0.6):
        guide = fit_guide(source.scene.through(*stages), source.cube.sample.positions)
    weights = np.outer(SCALE_WEIGHTS, np.ones(len(names))).astype(np.float32)
    stages.append(Smoothing(guide, weights, names))
    return Fitted(model=save_features(source, stages, output, model))
