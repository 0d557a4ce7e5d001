"""hsi:spectra"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typing_extensions import Unpack

from ..core.errors import HsiError
from ..core.library import Library
from ..core.runtime import log
from ..core.targets import Examples
from ..declaring import kinds
from ..declaring.common import (
    CSV_FILTER,
    MATERIALS,
    SEED,
    Bands,
    CubeInput,
    LabelOptions,
    LabelsInput,
    MaskInput,
    OutputPath,
    ReportOutput,
    Scheduler,
)
from ..io.label_samples import read_for_learning
from ..io.labels import LabelSource
from ..pipeline.call import step
from ..pipeline.inputs import open_input
from ..pipeline.libraries import write_library
from ..pipeline.provenance import write_report


@dataclass(frozen=True)
class Extracted:
    count: Annotated[int, "Spectra in the library"]
    library: Annotated[Library, "Its spectra, in the bands in use, and their classes"]
    output: Path | None = None
    report: Path | None = None


@step(title="Make a library", group=MATERIALS, tags="spectral library, signatures, endmembers, roi")
def spectra(
    input: CubeInput,
    labels: LabelsInput,
    output: Annotated[
        OutputPath,
        kinds.FileOutput("Library", "A table with a column for each spectrum.", filter=CSV_FILTER),
    ] = None,
    *,
    by_patch: Annotated[
        bool,
        kinds.Switch(
            "A spectrum for each patch", "It keeps a class's variety, which unmixing allows for."
        ),
    ] = False,
    mask: MaskInput = None,
    bands: Bands = None,
    scheduler: Scheduler = None,
    report: ReportOutput = None,
    **label_options: Unpack[LabelOptions],
) -> Extracted:
    """Makes a spectral library of the mean spectrum of each labelled class.

    Examples
    --------
    >>> hsi.spectra("cube.tif", "labels.gpkg", "library.csv", field="class").count
    7
    """
    source = open_input(input, mask, bands)
    known = read_for_learning(LabelSource(labels, **label_options), source.cube.grid, source.scene)
    examples = Examples.of(source.scene, known, source.affordable(known, SEED))
    if not len(examples):
        raise HsiError("Every labelled pixel lies on nodata or outside MASK: label others.")
    targets = examples.targets
    if absent := targets.empty_classes:
        log.warning("No usable pixel has the class %s, so it is left out.", ", ".join(absent))
    library = Library.of_means(examples, by_patch)
    if output:
        write_library(Path(output), library, source)
    if report:
        from ..reports.materials import library_report

        counts = targets.without_empty_classes().counts
        write_report(report, library_report(source.cube.used, library, counts))
    return Extracted(count=len(library.spectra), library=library)
