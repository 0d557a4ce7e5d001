"""hsi:pca"""

from typing import Annotated

import numpy as np

from ..core.limits import MAX_BANDS
from ..core.runtime import log, phase
from ..declaring import kinds
from ..declaring.common import (
    FEATURES,
    STANDARDIZE,
    Bands,
    CubeInput,
    MaskInput,
    ModelOutput,
    OutputPath,
    ReportOutput,
    Scheduler,
    Standardize,
)
from ..features.pca import fit_pca
from ..numerics.moments import Moments, safe_divisor
from ..pipeline.call import step
from ..pipeline.components import Components, require_bands, save_components
from ..pipeline.inputs import open_input


@step(
    title="Principal components (PCA)",
    group=FEATURES,
    tags="dimensionality reduction, scree, eigenvalues",
)
def pca(
    input: CubeInput,
    output: Annotated[
        OutputPath, kinds.CubeOutput("Principal components", "A band for each component.")
    ] = None,
    *,
    components: Annotated[
        int,
        kinds.Number(
            "Components (0: automatic)",
            "Automatic keeps those with an eigenvalue above the mean, and at least three.",
            low=0,
            high=MAX_BANDS,
        ),
    ] = 0,
    standardize: Standardize = STANDARDIZE,
    mask: MaskInput = None,
    bands: Bands = None,
    scheduler: Scheduler = None,
    model: ModelOutput = None,
    report: ReportOutput = None,
) -> Components:
    """Reduces a cube to the few combinations of bands that vary most.

    They are fitted on every valid pixel.

    Examples
    --------
    >>> result = hsi.pca("cube.tif", components=3)
    >>> result.output.shape, result.loadings.shape
    ((64, 64, 3), (120, 3))
    """
    source = open_input(input, mask, bands, Moments.of_block)
    require_bands(source, components)
    with phase(0.5, 0.6):
        moments = source.scene.reduce(Moments.of_block)
    projection, eigenvalues = fit_pca(moments, components, standardize)
    share = eigenvalues[: projection.n_outputs].sum() / (eigenvalues.sum() or 1)
    log.info("%d components hold %.1f%% of the variance.", projection.n_outputs, 100 * share)
    scale = safe_divisor(moments.std) if standardize else np.ones(source.cube.n_features)
    return save_components(
        source, projection, eigenvalues, scale, output=output, model=model, report=report
    )
