"""hsi:resample"""

from typing import Annotated

from ..core.bands import describe_bands, wavelengths_of
from ..core.errors import HsiError
from ..core.runtime import log
from ..declaring import kinds
from ..declaring.common import (
    MATERIALS,
    Bands,
    CubeInput,
    MaskInput,
    ModelOutput,
    OutputPath,
    Scheduler,
)
from ..declaring.types import RasterSource
from ..features.resampling import Resampling
from ..io.model_file import Model
from ..pipeline.call import step
from ..pipeline.features import Fitted, save_features
from ..pipeline.inputs import open_input
from ..pipeline.target_bands import axis_of_target, typed_axis


@step(title="Resample spectra", group=MATERIALS, tags="convolve, sensor, simulate, bands, fwhm")
def resample(
    input: CubeInput,
    output: Annotated[
        OutputPath,
        kinds.CubeOutput("Resampled cube", "Bands that the input does not cover are nodata."),
    ] = None,
    *,
    target: Annotated[
        RasterSource | Model | None,
        kinds.Training("Bands of", "A raster, a model or a library."),
    ] = None,
    wavelengths: Annotated[
        str | None,
        kinds.BandList(
            "Or wavelengths",
            "In nm, each with its width if you know it (490:65, 560:35), or a range with a step "
            "(400-2400/10).",
        ),
    ] = None,
    mask: MaskInput = None,
    bands: Bands = None,
    scheduler: Scheduler = None,
    model: ModelOutput = None,
) -> Fitted:
    """Gives a cube the bands of another sensor, by their centres and widths.

    It never bridges a water-vapour gap. Libraries, and cubes for a model, are resampled unasked.

    Examples
    --------
    >>> hsi.resample("cube.tif", wavelengths="490:65, 560:35, 665:30, 842:115").output.shape
    (64, 64, 4)
    """
    if (target is None) == (not wavelengths):
        raise HsiError("Give either TARGET or WAVELENGTHS.")
    axis = typed_axis(wavelengths) if wavelengths else axis_of_target(target)
    source = open_input(input, mask, bands)
    cube = source.cube
    if not wavelengths_of(cube.used):
        raise HsiError(f"{cube.title} has no wavelengths to resample by: add them to its header.")
    stage = Resampling.between(cube.used, axis)
    if not stage.n_outputs:
        raise HsiError(
            f"{cube.title} has {describe_bands(cube.used)}, and so none of those from "
            f"{axis.centres.min():.0f} to {axis.centres.max():.0f} nm: check their unit."
        )
    if absent := [band for band in stage.bands if band.bad]:
        log.warning("%s does not cover the new %s.", cube.title, describe_bands(absent))
    return Fitted(model=save_features(source, [stage], output, model))
