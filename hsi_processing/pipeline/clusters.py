"""Writes the map, model and report of a fitted clustering."""

from collections.abc import Sequence

from ..core.block import ClassImage
from ..core.legend import Legend
from ..core.runtime import phase
from ..core.stage import Stage
from ..declaring.types import FilePath
from ..io.model_file import Model
from ..reports.page import Report
from .inputs import Input
from .maps import feature_stages, write_map
from .models import save_model
from .provenance import write_report

SPECTRA_PIXELS = 20_000  # enough for the mean spectrum of a small cluster


def save_clusters(
    source: Input,
    stages: Sequence[Stage],
    page: Report,
    *,
    output: FilePath | None,
    model: FilePath | None,
    report: FilePath | None,
    known: Sequence[ClassImage] | None = None,
) -> Model:
    """`page` has the step's own findings; the map, spectra and sizes are added to it."""
    legend = Legend.of_clusters(stages[-1].n_outputs)
    fitted = save_model(model, Model(source.then(*stages), legend))
    scene = source.scene.through(*feature_stages(stages))
    if output or report:
        with phase(0.7, 0.95):
            mapped = write_map(source.cube, scene, fitted, output, known=known)
    if report:
        from ..reports import parts

        sample = source.scene.sample(SPECTRA_PIXELS, seed=0)
        members = fitted.classifier.predict(scene.at(sample.positions).pixels)
        page.pictures[:0] = [
            parts.maps({"": mapped.picture}, legend),
            parts.mean_spectra(source.cube.used, sample.pixels, members, legend),
        ]
        page.tables.append(parts.size_table("Clusters", "Cluster", mapped.counts, legend))
        write_report(report, page)
    return fitted
