"""hsi:filterspectra"""

from typing import Annotated

from ..core.bands import wavelengths_of
from ..core.errors import HsiError
from ..core.runtime import log
from ..declaring import kinds
from ..declaring.common import (
    NORMALIZE,
    Bands,
    CubeInput,
    MaskInput,
    ModelOutput,
    OutputPath,
    Scheduler,
)
from ..features.spectral_filters import SpectralFilter
from ..pipeline.call import step
from ..pipeline.features import Fitted, save_features
from ..pipeline.inputs import open_input

METHODS = {
    "continuum": "Continuum removal",
    "snv": "Standard normal variate",
    "smooth": "Savitzky-Golay smoothing",
    "derivative": "Savitzky-Golay derivative",
}


@step(
    title="Filter spectra",
    group=NORMALIZE,
    tags="continuum removal, snv, savitzky-golay, smooth, derivative, preprocess",
)
def filter_spectra(
    input: CubeInput,
    output: Annotated[
        OutputPath,
        kinds.CubeOutput("Filtered cube", "Bands that were left out stay in place, as nodata."),
    ] = None,
    *,
    method: Annotated[
        str,
        kinds.Choice(
            "Method",
            "The first two take out brightness. A derivative is per nanometre.",
            choices=METHODS,
        ),
    ] = "continuum",
    window: Annotated[
        int, kinds.Number("Window, in bands", "For Savitzky-Golay. It is odd.", low=3, high=201)
    ] = 7,
    degree: Annotated[
        int, kinds.Number("Degree", "Of the polynomial in a window.", low=1, high=6, advanced=True)
    ] = 2,
    order: Annotated[
        int, kinds.Number("Order of the derivative", "At most the degree.", low=1, high=4)
    ] = 1,
    mask: MaskInput = None,
    bands: Bands = None,
    scheduler: Scheduler = None,
    model: ModelOutput = None,
) -> Fitted:
    """Removes each spectrum's continuum, standardizes it, smooths it or takes its derivative.

    It works on true wavelengths, and no window reaches across a gap. Band positions, names and
    wavelengths are kept.

    Examples
    --------
    >>> float(hsi.filter_spectra("cube.tif", method="continuum").output.max())
    1.0
    """
    if method in ("smooth", "derivative") and not (window % 2 and window > degree >= order):
        raise HsiError("WINDOW must be odd and above DEGREE, and ORDER at most DEGREE.")
    source = open_input(input, mask, bands)
    cube = source.cube
    if method != "snv" and not wavelengths_of(cube.used):
        log.warning("%s has no wavelengths, so its band numbers stand in for them.", cube.title)
    stage = SpectralFilter.of(cube.used, method, window=window, degree=degree, order=order)
    return Fitted(model=save_features(source, [stage], output, model))
