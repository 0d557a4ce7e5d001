"""hsi:tsne"""

from dataclasses import dataclass

import numpy as np

from .. import options
from ..core.errors import HsiError
from ..core.runtime import log, phase
from ..features.tsne.placement import fit_tsne
from ..io.labels import Symbology, read_labels
from ..pipeline.apply import Fitted, save_features
from ..pipeline.call import Input, Output, step, write_report
from ..pipeline.source import open_source


@dataclass(frozen=True, kw_only=True)
class Embedding(Fitted):
    kl: float


@step("output", "model", "report")
def tsne(
    input: Input,
    output: Output = None,
    *,
    perplexity: float = options.PERPLEXITY,
    components: int = options.TSNE_COMPONENTS,
    standardize: bool = options.STANDARDIZE,
    sample_size: int = options.TSNE_SAMPLE_SIZE,
    labels: Input = None,
    field: str | None = None,
    zero_is_class: bool = False,
    symbology: Symbology | None = None,
    mask: Input = None,
    bands: str | None = None,
    seed: int = options.SEED,
    model: Output = None,
    report: Output = None,
) -> Embedding:
    """Embeds up to `sample_size` pixels and places the rest. `labels` only colour the report."""
    if not 1 <= components <= 3:
        raise HsiError(f"COMPONENTS is {components}, but t-SNE has from 1 to 3.")
    source = open_source(input, mask, bands)
    cube = source.cube
    known = (
        None if labels is None else read_labels(labels, cube.grid, field, zero_is_class, symbology)
    )
    with phase(0.15, 0.2):
        sample = source.scene.sample(sample_size, seed)
    with phase(0.2, 0.6):
        placement, kl = fit_tsne(sample.pixels, components, perplexity, standardize)
    log.info("Embedded %s pixels, with a KL divergence of %.4f.", f"{len(sample.pixels):,}", kl)
    save_features(source, [placement], output, model)
    if report:
        from ..reports.features import tsne_report

        members = np.full(len(sample.pixels), -1)
        if known:
            _, ours, theirs = np.intersect1d(sample.positions, known.positions, return_indices=True)
            members[ours] = known.classes[theirs]
        write_report(
            report,
            tsne_report(
                cube.title,
                cube.n_pixels,
                kl,
                placement.points,
                members,
                known.legend if known else None,
            ),
        )
    return Embedding(kl=kl)
