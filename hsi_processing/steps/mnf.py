"""hsi:mnf"""

from ..core.runtime import log, phase
from ..features.mnf import fit_mnf, measure_noise
from ..pipeline.apply import Fitted, save_features
from ..pipeline.call import Input, Output, step
from ..pipeline.components import check_components, report_components
from ..pipeline.source import open_source


@step("output", "model", "report")
def mnf(
    input: Input,
    output: Output = None,
    *,
    components: int = 0,
    mask: Input = None,
    bands: str | None = None,
    model: Output = None,
    report: Output = None,
) -> Fitted:
    """Minimum noise fraction. With 0 `components`, those with more signal than noise."""
    source = open_source(input, mask, bands)
    check_components(source, components)
    with phase(0.15, 0.6):
        projection, eigenvalues = fit_mnf(measure_noise(source.scene), components)
    log.info("Kept %d components.", projection.n_outputs)
    save_features(source, [projection], output, model)
    if report:
        report_components(report, source, projection, eigenvalues)
    return Fitted()
