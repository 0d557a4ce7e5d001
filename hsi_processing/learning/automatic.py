"""The one-step learner: blends kernel models of several views, as far as held-out patches say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask, Pixels
from ..core.executor import on_threads
from ..core.sampling import Sample
from ..core.scene import Scene
from ..core.stage import Classifier, Predictor
from ..core.targets import Examples, Targets, coordinates_of
from ..features.views import Stack, fit_bases, fit_spectral_bases
from .blend import BlendClassifier, BlendRegressor, Member
from .experts import SPATIAL_EXPERTS, Expert
from .held_out import held_out_groups, members_by_size, typical_gap
from .kernel_ridge import HeldOut, fit_kernel_ridge, hold_out, landmark_budget, with_likeliest_alpha
from .learner import Fit, Learner
from .stacking import Mixture, evidence_weights, fit_mixture
from .tasks import Classification, Task, task_of

MAX_COMPARED = 1500  # pixels on which the experts are compared; each inverts a matrix so wide
MAX_TUNED = 300  # pixels from which the noise of values is estimated
MAX_FITTED = 20_000  # pixels that they are fitted to, which bounds the time
MIN_LANDMARKS = 600  # of an expert, however small its share of the budget


class Share(NamedTuple):
    """An expert's part in a blend."""

    name: str
    prior: float
    share: float


@dataclass(frozen=True)
class AutomaticFit(Fit):
    shares: list[Share]
    is_needed: Mask  # the features, of all the experts', that the predictor takes

    @property
    def description(self) -> str:
        ranked = sorted(self.shares, key=lambda one: -one.share)
        return "a blend of " + ", ".join(
            f"{one.name} ({one.share:.0%})" for one in ranked if one.share
        )

    def predict(self, pixels: Pixels) -> NDArray[Any]:
        return self.predictor.predict(pixels[:, self.is_needed])

    def probabilities(self, pixels: Pixels) -> Pixels:
        """Of a fit to classes."""
        return cast(Classifier, self.predictor).probabilities(pixels[:, self.is_needed])


@dataclass(frozen=True, kw_only=True)
class AutomaticLearner(Learner[AutomaticFit]):
    """Has nothing to tune. Make one with `for_scene`."""

    experts: Sequence[Expert]
    stack: Stack  # of all their views
    unlabelled: Indices  # the coordinates of some of the pixels that are to be mapped
    drops_features: bool = True  # that no expert with a share takes

    @staticmethod
    def for_scene(
        scene: Scene,
        sample: Sample,
        labelled: Indices,
        seed: int,
        experts: Sequence[Expert] = SPATIAL_EXPERTS,
    ) -> "AutomaticLearner":
        """Fits the views to a scene. Of the labels, it needs only their positions.

        The sample should be spread all over the scene.
        """
        if any(part.basis == "mnf" for expert in experts for part in expert.view.parts):
            bases = fit_bases(scene, sample.positions)
        else:
            bases = fit_spectral_bases(scene, sample)
        stack = bases.stack([expert.view for expert in experts])
        unlabelled = sample.positions[~np.isin(sample.positions, labelled)]
        return AutomaticLearner(
            features=tuple(stack.stages()),
            seed=seed,
            experts=experts,
            stack=stack,
            unlabelled=coordinates_of(unlabelled, scene.shape[1]),
        )

    def fit(self, examples: Examples[Targets]) -> AutomaticFit:
        few = examples.thinned(MAX_TUNED, self.seed)
        experts = [self._tuned(one, few) if one.is_tuned else one for one in self.experts]
        return replace(self, experts=experts)._fit(examples)

    def _tuned(self, expert: Expert, examples: Examples[Targets]) -> Expert:
        pixels = self.stack.extract(examples.pixels, expert.view)
        targets = task_of(examples.targets).matrix
        tuned = with_likeliest_alpha(pixels, targets, expert.hyperparameters)
        return expert._replace(hyperparameters=tuned)

    def _fit(self, examples: Examples[Targets]) -> AutomaticFit:
        priors = np.array([expert.prior for expert in self.experts])
        compared = examples.thinned(MAX_COMPARED, self.seed)
        groups = held_out_groups(compared, typical_gap(examples.coordinates, self.unlabelled))
        weights = evidence_weights(groups, compared.targets.strata)
        task = task_of(compared.targets)
        found = self.held_out(compared.pixels, task.matrix, groups) if weights.any() else []
        outputs = np.array([expert.outputs for expert in found])
        mixture = fit_mixture(outputs, task, weights, priors)
        views = [
            expert.view for expert, share in zip(self.experts, mixture.shares, strict=True) if share
        ]
        stack = self.stack.bases.stack(views) if self.drops_features else self.stack
        is_needed = stack.is_used[self.stack.is_used]
        fitted = examples.thinned(MAX_FITTED, self.seed)
        predictor = self._fit_blend(
            stack, fitted.pixels[:, is_needed], task_of(fitted.targets), mixture
        )
        shares = [
            Share(expert.view.name, prior / priors.sum(), share)
            for expert, prior, share in zip(self.experts, priors, mixture.shares, strict=True)
        ]
        return AutomaticFit(tuple(stack.stages()), predictor, shares, is_needed)

    def held_out(self, stacked: Pixels, targets: Pixels, groups: Indices) -> list[HeldOut]:
        """Each expert's outputs for each pixel, from a model that never saw that pixel's group."""
        members = members_by_size(groups)

        def of_expert(expert: Expert) -> HeldOut:
            pixels = self.stack.extract(stacked, expert.view)
            return hold_out(pixels, targets, expert.hyperparameters, members)

        return list(on_threads(of_expert, self.experts))

    def _fit_blend(self, stack: Stack, stacked: Pixels, task: Task, mixture: Mixture) -> Predictor:
        budget = landmark_budget(len(stacked))

        def fit_member(index: int) -> Member:
            view, hyperparameters, *_ = self.experts[index]
            share = np.float32(mixture.shares[index])
            n_landmarks = max(int(share * budget), MIN_LANDMARKS)
            columns, factors = stack.columns(view)
            pixels = stacked[:, columns] * factors
            model = fit_kernel_ridge(pixels, task, hyperparameters, n_landmarks, self.seed)
            weights, bias = task.in_measured_units(model.weights, model.bias)
            return Member(
                columns, factors, replace(model, weights=share * weights, bias=share * bias)
            )

        members = tuple(on_threads(fit_member, np.flatnonzero(mixture.shares).tolist()))
        if isinstance(task, Classification):
            return BlendClassifier(members=members, inverse_temperature=mixture.inverse_temperature)
        return BlendRegressor(members=members)
