"""hsi:regress"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, cast

from ..assessment.value_errors import pooled
from ..core.runtime import log, phase
from ..declaring import kinds
from ..declaring.common import (
    CSV_FILTER,
    MAP,
    SEED,
    Bands,
    CubeInput,
    MainReportOutput,
    MaskInput,
    ModelOutput,
    OutputPath,
    Scheduler,
    Seed,
    UncertaintyOutput,
)
from ..declaring.types import PENDING, LayerSource
from ..io.in_memory import Raster
from ..pipeline import regressing
from ..pipeline.call import step
from ..pipeline.features import Fitted
from ..pipeline.inputs import open_input
from ..pipeline.maps import feature_stages
from ..pipeline.models import save_model
from ..pipeline.plot_sets import plot_set
from ..pipeline.provenance import write_report
from ..pipeline.value_maps import write_value_maps

METHODS = {"auto": "Automatic", "pls": "Partial least squares", "forest": "Random forest"}


@dataclass(frozen=True, kw_only=True)
class Regressed(Fitted):
    headline: Annotated[str, "The error, or what to measure to get one"]
    chosen: Annotated[str, "The model, in words"]
    rmse: Annotated[
        float | None, "Root mean square error on held-out plots, over all quantities, if supported"
    ]
    r2: Annotated[float | None, "R² on held-out plots; of several quantities, the mean"]
    basis: Annotated[str, "What those were found on: plots, or a library, which is not the scene"]
    plots: Annotated[int, "Plots or spectra that were used"]
    blank: Annotated[int, "Blank values that were dropped"]
    untested: Annotated[str, "The quantities that got no figure"]
    error_table: Annotated[
        dict[str, list[Any]], "The columns of TABLE, as `pandas.DataFrame` takes them"
    ]
    uncertainty: Path | Raster = PENDING
    report: Path | None = None
    table: Path | None = None


@step(
    title="Map a quantity",
    group=MAP,
    tags="regression, regress, pls, plsr, nitrogen, biomass, soil, cover, traits, continuous",
)
def regress(
    input: CubeInput,
    labels: Annotated[
        LayerSource,
        kinds.Plots("Plots", "Points, polygons, a raster or a library, with measured values."),
    ],
    output: Annotated[
        OutputPath, kinds.RasterOutput("Quantities", "A named band for each, in its own unit.")
    ] = None,
    *,
    field: Annotated[
        str | Sequence[str] | None,
        kinds.Fields(
            "Fields", "The numeric columns, with commas between them. Of a raster, empty is all."
        ),
    ] = None,
    method: Annotated[
        str,
        kinds.Choice(
            "Method",
            "Automatic gives the best map. PLS has its components chosen by cross-validation. The "
            "forest is scikit-learn's, with 100 trees.",
            choices=METHODS,
        ),
    ] = "auto",
    mask: MaskInput = None,
    bands: Bands = None,
    scheduler: Scheduler = None,
    seed: Seed = SEED,
    uncertainty: UncertaintyOutput = None,
    model: ModelOutput = None,
    report: MainReportOutput = None,
    table: Annotated[
        OutputPath,
        kinds.FileOutput(
            "Errors", "A row for each quantity, with intervals.", filter=CSV_FILTER, optional=True
        ),
    ] = None,
) -> Regressed:
    """Maps measured quantities, such as nitrogen, biomass or cover, from some dozens of plots.

    A plot is one observation, however many pixels it covers. The error is found on plots that were
    held out with their neighbours, which takes at least 15.

    Examples
    --------
    >>> import geopandas
    >>> plots = geopandas.read_file("labels.gpkg")
    >>> plots["cover"] = 100.0 * (plots["class"] == "Forest")
    >>> hsi.regress("cube.tif", plots, field="cover").output.band_names
    ['cover']
    """
    source = open_input(input, mask, bands)
    with phase(0.15, 0.2):
        known = plot_set(source, labels, cast(str | None, field), seed)
    cube = known.source.cube
    with phase(0.2, 0.28):
        learner = regressing.learner_for(method, known, seed)
    with phase(0.28, 0.35):
        examples = known.examples(learner.features)
    with phase(0.35, 0.4):
        fit = learner.fit(examples)
    chosen = regressing.describe(fit, known.names)
    log.info("Fitted %s.", chosen)
    with phase(0.4, 0.55):
        held_out = regressing.hold_out_plots(learner, known, examples)
    scores = regressing.scores_of(known, held_out)
    headline = scores.headline_of_fit(cube.title, is_library=not known.plots)
    say = log.warning if scores.unscored or not known.plots else log.info
    say("%s", headline)
    fitted = save_model(model, regressing.model_of(known, fit, held_out))
    with phase(0.55, 0.9):
        pictures = write_value_maps(cube, feature_stages(fit.stages), fitted, output, uncertainty)
    if table:
        scores.write_table(Path(table))
    if report:
        from ..reports.quantities import regression_report

        importance = regressing.band_importance(known, seed)
        page = regression_report(headline, scores, chosen, pictures, cube.used, importance)
        write_report(report, page)
    overall = pooled(scores.errors) if scores.scored else {}
    return Regressed(
        model=fitted,
        headline=headline,
        chosen=chosen,
        rmse=overall.get("rmse"),
        r2=overall.get("r2"),
        basis="plots" if known.plots else "library",
        plots=len(known.values),
        blank=known.n_blank,
        untested=", ".join(scores.unscored),
        error_table=scores.columns,
    )
