"""hsi:mnf"""

from typing import Annotated

import numpy as np

from ..core.limits import MAX_BANDS
from ..core.runtime import log, phase
from ..declaring import kinds
from ..declaring.common import (
    FEATURES,
    Bands,
    CubeInput,
    MaskInput,
    ModelOutput,
    OutputPath,
    ReportOutput,
    Scheduler,
)
from ..features.mnf import fit_mnf, measure_noise
from ..pipeline.call import step
from ..pipeline.components import Components, require_bands, save_components
from ..pipeline.inputs import open_input


@step(
    title="Minimum noise fraction (MNF)",
    group=FEATURES,
    tags="dimensionality reduction, denoise, noise-adjusted",
)
def mnf(
    input: CubeInput,
    output: Annotated[
        OutputPath,
        kinds.CubeOutput("MNF components", "A band for each component, in units of noise."),
    ] = None,
    *,
    components: Annotated[
        int,
        kinds.Number(
            "Components (0: automatic)",
            "Automatic keeps those with more signal than noise, and at least three.",
            low=0,
            high=MAX_BANDS,
        ),
    ] = 0,
    mask: MaskInput = None,
    bands: Bands = None,
    scheduler: Scheduler = None,
    model: ModelOutput = None,
    report: ReportOutput = None,
) -> Components:
    """Reduces a cube to the combinations of bands with the best signal-to-noise ratio.

    Noise is measured from the differences between neighbouring pixels, so it suits scenes with even
    areas.

    Examples
    --------
    >>> hsi.mnf("cube.tif", components=5).output.shape
    (64, 64, 5)
    """
    source = open_input(input, mask, bands)
    require_bands(source, components)
    with phase(0.15, 0.6):
        projection, eigenvalues = fit_mnf(measure_noise(source.scene), components)
    log.info("Kept %d components.", projection.n_outputs)
    scale = np.ones(source.cube.n_features)
    return save_components(
        source, projection, eigenvalues, scale, output=output, model=model, report=report
    )
