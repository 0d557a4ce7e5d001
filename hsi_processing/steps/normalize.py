"""hsi:normalize"""

from typing import Annotated, Any

from ..core.runtime import phase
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
from ..declaring.declaration import Variant
from ..features.normalization import STATISTICS, fit_normalization
from ..pipeline.call import step
from ..pipeline.features import Fitted, save_features
from ..pipeline.inputs import open_input

NORMALIZATIONS = {
    "minmax": "Min-max",
    "trim": "Trimming",
    "mean": "Z-score about the mean",
    "median": "Z-score about the median",
    "mode": "Z-score about the mode",
    "l1": "1-norm",
    "l2": "2-norm",
    "linf": "Maximum norm",
    "rank": "Rank",
    "cosine": "Cosine",
    "none": "None",
}
FORMULAS = {
    "minmax": "Scales each band from 0 at its minimum to 1 at its maximum.",
    "trim": "Clips each band at a high percentile, and divides by that value.",
    "mean": "Subtracts each band's mean, and divides by its standard deviation.",
    "median": "Subtracts each band's median, and divides by its standard deviation.",
    "mode": "Subtracts each band's commonest value, and divides by its standard deviation.",
    "l1": "Divides each band by the sum of its absolute values.",
    "l2": "Divides each band by the root of its sum of squares.",
    "linf": "Divides each band by its largest absolute value.",
    "rank": "Replaces each value by its rank in its band, up to 1.",
    "cosine": "Divides each pixel's spectrum by its length, so that only its shape counts, and "
    "not its brightness.",
}
TIE_RULES = {"dense": "Rank among distinct values", "average": "Mean rank of tied pixels"}
TIES = "dense"
PERCENTILE = 95.0


def _variant(method: str) -> Variant:
    """An algorithm for one method, without the parameters of the others."""
    fixed: dict[str, Any] = {"method": method}
    if method != "rank":
        fixed["ties"] = TIES
    if method != "trim":
        fixed["percentile"] = PERCENTILE
    return Variant(
        suffix=method,
        title=f"Normalize: {NORMALIZATIONS[method].lower()}",
        help=f"{FORMULAS[method]} Band positions, names and wavelengths are kept.",
        fixed=fixed,
    )


@step(
    title="Normalize",
    group=NORMALIZE,
    tags="scale, standardize, preprocess",
    variants=[_variant(method) for method in FORMULAS],
)
def normalize(
    input: CubeInput,
    output: Annotated[
        OutputPath,
        kinds.CubeOutput(
            "Normalized cube",
            "Bands that were left out stay in place, as nodata. A .vrt refers to the input where "
            "the method allows, and takes next to no time or space.",
            is_virtual_if_temporary=True,
        ),
    ] = None,
    *,
    method: Annotated[
        str,
        kinds.Choice(
            "Method",
            "“Compare normalizations” finds the one that clusters a scene best.",
            choices=NORMALIZATIONS,
        ),
    ] = "minmax",
    ties: Annotated[
        str,
        kinds.Choice(
            "Ties, for rank", "How equal values are ranked.", choices=TIE_RULES, advanced=True
        ),
    ] = TIES,
    percentile: Annotated[
        float,
        kinds.Number(
            "Percentile, for trimming",
            "Values above it are clipped.",
            low=1,
            high=100,
            advanced=True,
        ),
    ] = PERCENTILE,
    mask: MaskInput = None,
    bands: Bands = None,
    scheduler: Scheduler = None,
    model: ModelOutput = None,
) -> Fitted:
    """Rescales a cube by one of ten methods, from statistics of all its valid pixels.

    Band positions, names and wavelengths are kept.

    Examples
    --------
    >>> float(hsi.normalize("cube.tif", method="minmax").output.max())
    1.0
    """
    statistic = STATISTICS.get(method)
    source = open_input(input, mask, bands, statistic)
    with phase(0.5 if statistic else 0.15, 0.6):
        stage = fit_normalization(source.scene, method, ties, percentile)
    return Fitted(model=save_features(source, [stage], output, model))
