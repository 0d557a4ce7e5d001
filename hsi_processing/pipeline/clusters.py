"""Writes the map, model and report of a fitted clustering."""

from collections.abc import Sequence

from ..core.legend import Legend
from ..core.runtime import phase
from ..core.stage import Stage
from ..io.model_file import Model, write_model
from ..reports.page import Report
from .apply import feature_stages, write_map
from .call import Output, as_path, write_report
from .source import Source

SPECTRA_PIXELS = 20_000


def save_clusters(
    source: Source,
    stages: Sequence[Stage],
    output: Output,
    model: Output,
    report: Output,
    page: Report,
) -> None:
    """`page` has the step's own findings; the map, spectra and sizes are added to it."""
    legend = Legend.of_clusters(stages[-1].n_outputs)
    fitted = Model(source.then(*stages), legend)
    scene = source.scene.through(*feature_stages(stages))
    if model:
        write_model(as_path(model), fitted)
    if output or report:
        with phase(0.7, 0.95):
            mapped = write_map(source.cube, scene, fitted, output)
    if report:
        from ..reports import parts

        sample = source.scene.sample(SPECTRA_PIXELS, 0)
        members = fitted.classifier.predict(scene.at(sample.positions).pixels)
        page.pictures[:0] = [
            parts.maps({"": mapped.picture}, legend),
            parts.mean_spectra(source.cube.used, sample.pixels, members, legend),
        ]
        page.tables.append(parts.size_table("Clusters", "Cluster", mapped.counts, legend))
        write_report(report, page)
