"""hsi:normalize"""

from .. import options
from ..core.runtime import phase
from ..features.normalization import fit_normalization
from ..pipeline.apply import Fitted, save_features
from ..pipeline.call import Input, Output, step
from ..pipeline.source import open_source


@step("output", "model", method=options.NORMALIZATIONS, ties=options.TIES)
def normalize(
    input: Input,
    output: Output = None,
    *,
    method: str = "minmax",
    ties: str = "dense",
    percentile: float = options.PERCENTILE,
    mask: Input = None,
    bands: str | None = None,
    model: Output = None,
) -> Fitted:
    """Rescales each band (or, for `cosine`, each pixel) by one of ten methods."""
    source = open_source(input, mask, bands)
    with phase(0.15, 0.6):
        stage = fit_normalization(source.scene, method, ties, percentile)
    save_features(source, [stage], output, model)
    return Fitted()
