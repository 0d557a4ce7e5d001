"""What a regression learns from: plots on the cube, or a library's spectra."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.arrays import Indices, Pixels, Vector
from ..core.errors import HsiError
from ..core.limits import MAX_PLOTS
from ..core.pixel_set import PixelSet
from ..core.plots import Plots
from ..core.runtime import log
from ..core.sampling import subsample
from ..core.stage import FeatureStage
from ..core.targets import Examples, Measurements, coordinates_of
from ..io.labels import LabelSource, listed_fields
from ..io.libraries.reading import columns_of, read_library
from ..io.measurements import read_measurements
from ..io.plots import read_plots
from ..io.training import TrainingRecord
from ..learning.held_out import SIDES, typical_gap
from .inputs import Input
from .libraries import spectra_for, through_stages
from .training_sets import unless_library

MIN_PLOTS = 5  # to fit anything


@dataclass(frozen=True, kw_only=True)
class PlotSet:
    source: Input  # on the bands that a library has too
    names: list[str]
    values: Vector  # plots × quantities
    spectra: Pixels  # each plot's mean
    coordinates: Indices
    sites: Indices  # plots that are never parted: those of one pixel, or scans of one sample
    n_blank: int
    plots: Plots | None = None  # none for a library
    record: TrainingRecord | None = None

    @property
    def labelled(self) -> Indices:
        return self.plots.pixels if self.plots else np.empty(0, np.int64)

    def gap(self, rows: Indices) -> float:
        """How far the pixels to be mapped typically lie from some of the plots."""
        sample = self.source.cube.sample.positions
        unlabelled = sample[~self.record.pixels.has(sample)] if self.record else sample[:0]
        width = self.source.cube.shape[1]
        return typical_gap(self.coordinates[rows], coordinates_of(unlabelled, width))

    def examples(self, features: tuple[FeatureStage, ...] = ()) -> Examples[Measurements]:
        """One for each plot, with the mean of its pixels' features."""
        pixels = self.spectra
        if features and self.plots:
            pixels = self.plots.means(self.source.scene.through(*features).at(self.plots.pixels))
        elif features:
            pixels = through_stages(pixels, features, self.source.cube.title)
        measured = Measurements(np.arange(len(pixels)), self.values, tuple(self.names))
        return Examples(measured, pixels, self.coordinates, patches=None)


def plot_set(source: Input, file: Any, field: str | None, seed: int) -> PlotSet:
    known = unless_library(file, lambda: _from_plots(source, LabelSource(file, field), seed))
    known = known or _from_library(source, file, field)
    _require_variety(known, is_chosen=bool(listed_fields(field, known.names)))
    return known


def _from_plots(source: Input, labels: LabelSource, seed: int) -> PlotSet:
    cube = source.cube
    measured = read_plots(labels, cube.grid)
    plots = measured.plots
    # Plots that a sample passes over lie between the others, and are no test either.
    record = TrainingRecord(cube.grid, PixelSet.of(plots.pixels), cube.identity)
    if len(plots) > MAX_PLOTS:
        log.info("Using a sample of %s of the %s plots.", f"{MAX_PLOTS:,}", f"{len(plots):,}")
        numbers = np.arange(len(plots))
        plots = plots.subset(np.isin(numbers, subsample(numbers, MAX_PLOTS, seed)))
    plots = plots.with_at_most(source.max_examples, seed)
    sample = source.scene.at(plots.pixels)
    usable = plots.with_pairs(np.isin(plots.positions, sample.positions))
    if not len(usable):
        raise HsiError("Every plot lies on nodata or outside MASK: give plots that have data.")
    if n_dropped := len(plots) - len(usable):
        log.warning("Dropped %d plots that lie on nodata or outside MASK.", n_dropped)
    log.info("%s plots on %s pixels.", f"{len(usable):,}", f"{len(sample.positions):,}")
    return PlotSet(
        source=source,
        names=usable.names,
        values=usable.values,
        spectra=usable.means(sample),
        coordinates=usable.centres(cube.shape[1]),
        sites=usable.sites,
        n_blank=measured.n_blank,
        plots=usable,
        record=record,
    )


def _from_library(source: Input, file: Any, field: str | None) -> PlotSet:
    parts = read_library(file)
    names, values = read_measurements(columns_of(parts), field, owner="The spectra")
    source, spectra, is_kept = spectra_for(source, file, parts, np.isfinite(values).any(axis=1))
    # Scans of one sample have its values. They stand in one place, far from every other.
    _, firsts, kinds = np.unique(
        np.nan_to_num(values[is_kept], nan=np.inf), axis=0, return_index=True, return_inverse=True
    )
    sites = kinds.ravel()
    coordinates = np.column_stack([np.zeros_like(sites), firsts[sites] * max(SIDES)])
    return PlotSet(
        source=source,
        names=names,
        values=values[is_kept],
        spectra=spectra,
        coordinates=coordinates,
        sites=sites,
        n_blank=int(np.isnan(values).sum()),
    )


def _require_variety(known: PlotSet, is_chosen: bool) -> None:
    """Of all a raster's bands, some may be constant, as for a class that no plot has."""
    constant = []
    for name, column in zip(known.names, known.values.T, strict=True):
        values = column[np.isfinite(column)]
        if len(values) < MIN_PLOTS:
            raise HsiError(
                f"Only {len(values)} usable plots have a value of {name}: a map takes at least "
                f"{MIN_PLOTS}, and a good one some dozens."
            )
        if not np.ptp(values):
            constant.append(f"{name} is constant, at {values[0]:g} in every plot")
    if constant and (is_chosen or len(constant) == len(known.names)):
        raise HsiError(f"{constant[0]}, so there is nothing to learn: choose another FIELD.")
    for statement in constant:
        log.warning("%s, so its map is too.", statement)
