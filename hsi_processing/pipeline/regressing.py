"""Fits a regression to some plots, and finds how far it can be trusted."""

from dataclasses import replace
from typing import cast

import numpy as np

from ..assessment.value_errors import Errors, errors_of
from ..core.limits import MIN_SITES
from ..core.plots import measured_together
from ..core.runtime import part_of_progress
from ..core.sampling import subsample
from ..core.targets import Examples, Measurements
from ..io.model_file import Model
from ..learning.automatic import MAX_COMPARED, AutomaticFit, AutomaticLearner
from ..learning.cross_validation import cross_validate, plan_plot_folds
from ..learning.experts import SPATIAL_VALUE_EXPERTS, SPECTRAL_VALUE_EXPERTS
from ..learning.pls import PlsFit, PlsLearner
from ..learning.quantities import QuantityFit, QuantityLearner
from ..learning.uncertainty import HeldOutValues, fit_uncertainty
from ..reports.value_scores import ValueScores
from .plot_sets import PlotSet


def learner_for(method: str, known: PlotSet, seed: int) -> QuantityLearner:
    if method == "pls":
        return QuantityLearner(learner=PlsLearner(seed=seed), sharing="none", keeps_limits=False)
    if method == "forest":
        from ..learning.forest import ForestLearner

        # In one forest, the quantity with the largest numbers would decide every split.
        forest = ForestLearner(seed=seed)
        return QuantityLearner(learner=forest, sharing="parts", keeps_limits=False)
    source = known.source
    experts = SPATIAL_VALUE_EXPERTS if known.plots else SPECTRAL_VALUE_EXPERTS
    automatic = AutomaticLearner.for_scene(
        source.scene, source.cube.sample, known.labelled, seed, experts
    )
    automatic = replace(automatic, drops_features=len(measured_together(known.values)) == 1)
    return QuantityLearner(
        features=automatic.features, seed=seed, learner=automatic, sharing="any", keeps_limits=True
    )


def describe(fit: QuantityFit, names: list[str]) -> str:
    descriptions = {}
    for one, columns in zip(fit.fits, fit.columns, strict=True):
        if isinstance(one, AutomaticFit):
            description = one.description
        elif isinstance(one, PlsFit):
            description = f"PLS with {one.n_components} component{'s' * (one.n_components > 1)}"
        else:
            return "a random forest"
        descriptions[", ".join(names[column] for column in columns)] = description
    if len(descriptions) == 1:
        return description
    return "; ".join(f"for {quantities}, {text}" for quantities, text in descriptions.items())


def hold_out_plots(
    learner: QuantityLearner, known: PlotSet, examples: Examples[Measurements]
) -> list[HeldOutValues]:
    """For the quantities that have plots enough."""
    held_out = []
    sets = measured_together(known.values)
    for index, (is_measured, columns) in enumerate(sets):
        plots = np.flatnonzero(is_measured)
        plots = plots[subsample(plots, MAX_COMPARED, learner.seed)]
        if len(np.unique(known.sites[plots])) < MIN_SITES:
            continue
        own = replace(examples, targets=examples.targets.of_quantities(columns)).subset(plots)
        folds = plan_plot_folds(own, known.sites[plots], known.gap(plots))
        with part_of_progress(index, len(sets)):
            predicted = cross_validate(learner, own, folds)
        held_out.append(HeldOutValues(plots, columns, folds, predicted))
    return held_out


def scores_of(known: PlotSet, held_out: list[HeldOutValues]) -> ValueScores:
    predicted = np.full_like(known.values, np.nan)
    errors = [Errors(int(count)) for count in np.isfinite(known.values).sum(axis=0)]
    for plots, columns, _, values in held_out:
        predicted[np.ix_(plots, columns)] = values
        for column in columns:
            measured = known.values[plots, column]
            if np.ptp(measured):  # of a constant, an error of 0 would say nothing of the scene
                coordinates = known.coordinates[plots]
                errors[column] = errors_of(predicted[plots, column], measured, coordinates)
    return ValueScores(known.names, errors, predicted, known.values)


def model_of(known: PlotSet, fit: QuantityFit, held_out: list[HeldOutValues]) -> Model:
    source = known.source
    sample = source.cube.sample.pixels
    uncertainty = fit_uncertainty(sample, known.spectra, known.values, known.names, held_out)
    return Model(source.then(*fit.stages), training=known.record, uncertainty=uncertainty)


def band_importance(known: PlotSet, seed: int) -> np.ndarray:
    """Quantities × bands, by PLS."""
    fit = learner_for("pls", known, seed).fit(known.examples())
    return np.array([cast(PlsFit, one).importance for one in fit.fits])
