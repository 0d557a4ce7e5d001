"""hsi:pca"""

from .. import options
from ..core.runtime import log, phase
from ..features.pca import fit_pca
from ..numerics.moments import Moments
from ..pipeline.apply import Fitted, save_features
from ..pipeline.call import Input, Output, step
from ..pipeline.components import check_components, report_components
from ..pipeline.source import open_source


@step("output", "model", "report")
def pca(
    input: Input,
    output: Output = None,
    *,
    components: int = 0,
    standardize: bool = options.STANDARDIZE,
    mask: Input = None,
    bands: str | None = None,
    model: Output = None,
    report: Output = None,
) -> Fitted:
    """Principal components, fitted on every valid pixel. With 0 `components`, by Kaiser's rule."""
    source = open_source(input, mask, bands)
    check_components(source, components)
    with phase(0.15, 0.6):
        projection, eigenvalues = fit_pca(
            source.scene.reduce(Moments.of_block), components, standardize
        )
    share = eigenvalues[: projection.n_outputs].sum() / (eigenvalues.sum() or 1)
    log.info("%d components hold %.1f%% of the variance.", projection.n_outputs, 100 * share)
    save_features(source, [projection], output, model)
    if report:
        report_components(report, source, projection, eigenvalues)
    return Fitted()
