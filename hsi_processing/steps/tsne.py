"""hsi:tsne"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from typing_extensions import Unpack

from ..core.runtime import log, phase
from ..declaring import kinds
from ..declaring.common import (
    FEATURES,
    LABELS_HELP,
    SEED,
    STANDARDIZE,
    Bands,
    CubeInput,
    LabelOptions,
    MaskInput,
    ModelOutput,
    OutputPath,
    ReportOutput,
    Scheduler,
    Seed,
    Standardize,
)
from ..declaring.types import LayerSource
from ..features.tsne.placement import fit_tsne
from ..io.labels import LabelSource
from ..io.reference import read_reference
from ..pipeline.call import step
from ..pipeline.features import Fitted, save_features
from ..pipeline.inputs import open_input
from ..pipeline.provenance import write_report

PERPLEXITY = 30.0  # the usual choice, as in scikit-learn and openTSNE
DIMENSIONS = 2
SAMPLE_SIZE = 25_000  # takes seconds, and holds a scene such as Indian Pines whole


@dataclass(frozen=True, kw_only=True)
class Embedding(Fitted):
    kl: Annotated[float, "Kullback-Leibler divergence"]
    report: Path | None = None


@step(
    title="t-SNE",
    group=FEATURES,
    tags="embedding, manifold, dimensionality reduction, scatter plot, tsne",
)
def tsne(
    input: CubeInput,
    output: Annotated[
        OutputPath, kinds.RasterOutput("t-SNE coordinates", "A band for each dimension.")
    ] = None,
    *,
    perplexity: Annotated[
        float,
        kinds.Number(
            "Perplexity", "About how many neighbours each pixel attends to.", low=2, high=200
        ),
    ] = PERPLEXITY,
    components: Annotated[
        int, kinds.Number("Dimensions", "Three are much slower than two.", low=1, high=3)
    ] = DIMENSIONS,
    standardize: Standardize = STANDARDIZE,
    labels: Annotated[
        LayerSource | None, kinds.Labels("Labels, to colour the report's plot", LABELS_HELP)
    ] = None,
    sample_size: Annotated[
        int,
        kinds.Number(
            "Most pixels to fit",
            "Up to this many, every pixel is embedded.",
            low=100,
            high=200_000,
            advanced=True,
        ),
    ] = SAMPLE_SIZE,
    mask: MaskInput = None,
    bands: Bands = None,
    scheduler: Scheduler = None,
    seed: Seed = SEED,
    model: ModelOutput = None,
    report: ReportOutput = None,
    **label_options: Unpack[LabelOptions],
) -> Embedding:
    """Gives each pixel coordinates in which similar spectra lie close together.

    A large scene is fitted on a sample, and its other pixels, like those of a second scene, are
    placed in the same space.

    Examples
    --------
    >>> hsi.tsne("cube.tif", sample_size=500).output.shape
    (64, 64, 2)
    """
    source = open_input(input, mask, bands)
    cube = source.cube
    known = None
    if labels is not None:
        label_source = LabelSource(labels, **label_options)
        known = read_reference(label_source, cube.grid, counts_outside=False)
    with phase(0.15, 0.2):
        sample = source.scene.sample(sample_size, seed)
    with phase(0.2, 0.6):
        placement, kl = fit_tsne(sample.pixels, components, perplexity, standardize)
    log.info("Embedded %s pixels, with a KL divergence of %.4f.", f"{len(sample.pixels):,}", kl)
    fitted = save_features(source, [placement], output, model)
    if report:
        from ..reports.features import tsne_report

        classes = known.at(sample.positions) if known else np.full(len(sample.positions), -1)
        legend = known.labels.legend if known else None
        write_report(
            report, tsne_report(cube.title, cube.n_pixels, kl, placement.points, classes, legend)
        )
    return Embedding(model=fitted, kl=kl)
