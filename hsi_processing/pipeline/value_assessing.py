"""Scores a map of quantities against measured plots."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..assessment.value_errors import errors_of
from ..core.arrays import Mask
from ..core.errors import HsiError
from ..core.pixel_set import PixelSet
from ..core.plots import Plots
from ..io.class_mapping import ClassMapping, read_mapping
from ..io.labels import LabelSource
from ..io.overlay import Overlay
from ..io.plots import read_plots
from ..io.tags import Tags
from ..io.training import TrainingPixels, TrainingRecord
from ..io.value_rasters import quantity_names, read_values_at
from ..reports import headlines
from ..reports.headlines import counted
from ..reports.value_scores import ValueScores
from .models import load_model
from .origin import is_model, own_training, title_of_training
from .quantity_matching import has_arbitrary_bands, pair_by_name, pair_one_to_one, unit_factor
from .scoring import require_pixels


@dataclass(frozen=True, kw_only=True)
class ValueFindings:
    title: str  # of the map
    scores: ValueScores
    qualifications: list[str]
    notes: list[str]
    overlap: str  # "known", "declared" or "unknown"
    n_pixels: int
    n_excluded: int  # pixels, as the next
    n_unmapped: int
    n_outside: int  # plots
    n_blank: int  # values
    scored_share: float  # of the plots, those with training pixels aside

    @property
    def headline(self) -> str:
        plots = counted(self.scores.n_plots, "plot")
        statement = f"{self.title} has {self.scores.statement} on {plots}"
        return headlines.sentence(statement, self.qualifications)


def assess_values(
    raster: Overlay,
    source: LabelSource,
    *,
    match: str,
    mapping: ClassMapping | None,
    training: Any,
    include_training: bool,
) -> ValueFindings:
    band_names = quantity_names(raster)
    likely = [*band_names, *(new for _, new in read_mapping(mapping or ""))]
    measured = read_plots(source, raster.grid, likely)
    plots = measured.plots
    at_pixels = read_values_at(raster, raster.bands, plots.pixels)
    on_data = np.isfinite(at_pixels.pixels).any(axis=1)[plots.pixel_numbers]
    is_trained, overlap = _training_among(plots, raster, training, source, likely)
    is_excluded = is_trained[plots.owners] & on_data & (not include_training)
    require_pixels(on_data, usable=on_data & ~is_excluded)
    scored = plots.with_pairs(on_data & ~is_excluded)
    by_band = scored.means(at_pixels).astype(np.float64)

    if match == "onetoone" or (match != "none" and has_arbitrary_bands(raster) and not mapping):
        pairs = pair_one_to_one(by_band, scored.values)
    else:
        pairs = pair_by_name(raster, plots.names, mapping)
    names = [plots.names[quantity] for quantity in pairs]
    observed = scored.values[:, list(pairs)]
    mapped = by_band[:, list(pairs.values())]
    is_pair = np.isfinite(mapped + observed)
    require_pixels(is_pair, is_pair)
    factor = unit_factor(mapped, observed)
    mapped *= factor
    centres = scored.centres(raster.grid.width)
    errors = [
        errors_of(mapped[rows, column], observed[rows, column], centres[rows])
        for column, rows in enumerate(is_pair.T)
    ]

    n_off_map = int((~plots.any(on_data)).sum()) + measured.n_outside
    declared = None if training is None else title_of_training(training)
    qualifications = [
        f"{counted(n_off_map, 'more plot')} had no mapped pixel" if n_off_map else "",
        headlines.overlap_clause(overlap, raster.title, declared),
        headlines.UNWEIGHTED if measured.has_design else "",
    ]
    if include_training and is_trained.any():
        qualifications.append(f"{is_trained.sum():,} were used for training, so this is too good")
    if factor != 1:
        qualifications.append(f"the map was multiplied by {factor:g}, to the reference's unit")
    if unpaired := [name for name in plots.names if name not in names]:
        qualifications.append(f"the map has no band for {', '.join(unpaired)}")
    notes = [
        f"The band {band_names[band]} was scored as {plots.names[quantity]}."
        for quantity, band in pairs.items()
        if band_names[band] != plots.names[quantity]
    ]
    if n_left_out := int(plots.any(is_excluded).sum()):
        notes.append(f"Left out {counted(n_left_out, 'plot')} with pixels that were trained on.")
    return ValueFindings(
        title=raster.title,
        scores=ValueScores(names, errors, mapped, observed),
        qualifications=list(filter(None, qualifications)),
        notes=notes,
        overlap=overlap,
        n_pixels=len(scored.pixels),
        n_excluded=int(is_excluded.sum()),
        n_unmapped=int((~on_data).sum()),
        n_outside=measured.n_outside,
        n_blank=measured.n_blank,
        scored_share=len(scored) / (len(scored) + n_off_map),
    )


def _training_among(
    plots: Plots, raster: Overlay, training: Any, like: LabelSource, likely: list[str]
) -> tuple[Mask, str]:
    """Which plots have a training pixel, and how well those are known."""
    own = own_training(raster)
    covered = own.covers(plots.positions)
    is_untrained = raster.tags.is_computed and not raster.tags.training
    overlap = "known" if is_untrained or own.speaks_for(plots.positions) else "unknown"
    if training is None:
        return plots.any(covered), overlap
    if is_model(training):
        record = load_model(training).training
    else:
        trained_on = read_plots(replace(like, source=training), raster.grid, likely).plots
        record = TrainingRecord(raster.grid, PixelSet.of(trained_on.pixels), scene=None)
    scene = Tags(scene=raster.tags.scene)
    declared = TrainingPixels.find([record] if record else [], raster.grid, scene)
    if overlap == "unknown" and (record is None or len(declared.on_map)):
        overlap = "declared"
    return plots.any(covered | declared.covers(plots.positions)), overlap


def require_no_class_options(match: str, sampling: str, matrix: Any) -> None:
    if match == "majority" or sampling == "stratified" or matrix:
        raise HsiError(
            "The map and the reference hold quantities, which have no classes: leave out MATRIX, "
            "MATCH=majority and SAMPLING=stratified."
        )
