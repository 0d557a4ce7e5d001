"""The one-step learner: chooses a view and a kernel by cross-validation, then fits the best."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels
from ..core.executor import on_threads
from ..core.sampling import stratified_subsample
from ..core.scene import Scene
from ..core.stage import Predictor
from ..core.targets import Examples, Targets, coordinates_of
from ..features.views import Stack, View, fit_bases
from ..numerics.distances import squared_distances
from .calibration import fit_inverse_temperature
from .candidates import CANDIDATES, Candidate, is_bold
from .distance_matching import matched_squares
from .kernel_ridge import (
    Hyperparameters,
    KernelRidge,
    KernelRidgeRegressor,
    fit_kernel_ridge,
    held_out_outputs,
    median_square,
)
from .learner import Fit, Learner
from .tasks import Classification, Task, task_of

MAX_COMPARED = 1500  # pixels on which the candidates are compared; each inverts a matrix so wide
MAX_FITTED = 20_000  # pixels that the best is fitted to, which bounds the time
ROW_STRIDE = 2**20  # numbers pixels for subsampling, alike in a scene of any width
# Times the error. Where that is large, trials are noisy and bold candidates must win clearly.
HANDICAP = 0.15
KERNEL_NAMES = {"rbf": "Gaussian", "laplace": "Laplace"}


@dataclass(frozen=True, kw_only=True)
class Trial:
    """How one view and kernel did on held-out squares."""

    view: View
    hyperparameters: Hyperparameters
    task: Task  # of the compared pixels
    outputs: Pixels  # for each of them, from a model that never saw its square

    @property
    def accuracy(self) -> float:
        """The share of right classes, or R²."""
        return self.task.accuracy(self.outputs)

    @property
    def merit(self) -> float:
        """What trials are ranked by. Higher is better."""
        merit = self.task.merit(self.outputs)
        if is_bold(self.view, self.hyperparameters):
            merit -= HANDICAP * (1 - self.accuracy)
        return merit

    @property
    def description(self) -> str:
        kernel = KERNEL_NAMES[self.hyperparameters.kernel]
        predictor = "classifier" if isinstance(self.task, Classification) else "regressor"
        alpha = self.hyperparameters.alpha
        return f"{self.view.name}, and a {kernel} kernel {predictor} with a ridge of {alpha:g}"


@dataclass(frozen=True)
class Choice:
    trials: list[Trial]
    best: Trial
    square_side: int  # the side of the squares that were held out


@dataclass(frozen=True)
class AutomaticFit(Fit):
    stack: Stack
    choice: Choice

    @property
    def description(self) -> str:
        return self.choice.best.description

    def predict(self, pixels: Pixels) -> NDArray[Any]:
        """Takes the chosen view out of prepared pixels, which hold every view, and predicts."""
        return self.predictor.predict(self.stack.extract(pixels, self.choice.best.view))


@dataclass(frozen=True, kw_only=True)
class AutomaticLearner(Learner[AutomaticFit]):
    """Has nothing to tune. Make one with `for_scene`."""

    stack: Stack  # of all the candidates' views
    scene_coordinates: Indices  # of pixels all over the scene

    @staticmethod
    def for_scene(scene: Scene, sample_positions: Indices, seed: int) -> "AutomaticLearner":
        """Fits the views to a scene. The sample's positions should be spread all over it."""
        bases = fit_bases(scene, sample_positions)
        stack = bases.stack([candidate.view for candidate in CANDIDATES])
        return AutomaticLearner(
            features=tuple(stack.stages()),
            seed=seed,
            stack=stack,
            scene_coordinates=coordinates_of(sample_positions, scene.shape[1]),
        )

    def fit(self, examples: Examples[Targets]) -> AutomaticFit:
        choice = self._choose(self._subsample(examples, MAX_COMPARED))
        predictor = self._fit_predictor(choice.best, self._subsample(examples, MAX_FITTED))
        features = self.stack.bases.stages(choice.best.view)
        return AutomaticFit(tuple(features), predictor, self.stack, choice)

    def _subsample(self, examples: Examples[Targets], size: int) -> Examples[Targets]:
        rows, columns = examples.coordinates.T
        positions = rows * ROW_STRIDE + columns
        chosen = stratified_subsample(positions, examples.targets.strata, size, self.seed)
        return examples.subset(chosen)

    def _choose(self, examples: Examples[Targets]) -> Choice:
        """Tries every candidate on the same held-out squares."""
        task = task_of(examples.targets)
        held_out = matched_squares(
            examples.coordinates, examples.targets.strata, self.scene_coordinates
        )

        def try_candidate(candidate: Candidate) -> list[Trial]:
            pixels = self.stack.extract(examples.pixels, candidate.view)
            return _try_kernels(candidate, pixels, task, held_out.groups)

        trials = [trial for found in on_threads(try_candidate, CANDIDATES) for trial in found]
        best = max(trials, key=lambda trial: trial.merit)
        return Choice(trials, best, square_side=held_out.side)

    def _fit_predictor(self, trial: Trial, examples: Examples[Targets]) -> Predictor:
        task = task_of(examples.targets)
        pixels = self.stack.extract(examples.pixels, trial.view)
        model = fit_kernel_ridge(pixels, task, trial.hyperparameters, self.seed)
        if isinstance(task, Classification):
            inverse_temperature = fit_inverse_temperature(trial.outputs, trial.task.matrix)
            return KernelRidge(**asdict(model), inverse_temperature=inverse_temperature)
        weights, bias = task.in_measured_units(model.weights, model.bias)
        model = replace(model, weights=weights, bias=bias)
        return KernelRidgeRegressor(**asdict(model))


def _try_kernels(
    candidate: Candidate, pixels: Pixels, task: Task, groups: list[Indices]
) -> list[Trial]:
    """Cross-validates a candidate's grid on pixels in its view, from one matrix of distances."""
    centred = pixels - pixels.mean(axis=0)
    squares = squared_distances(centred, centred)
    squares /= median_square(squares)
    return [
        Trial(
            view=candidate.view,
            hyperparameters=hyperparameters,
            task=task,
            outputs=held_out_outputs(squares, task.matrix, hyperparameters, groups),
        )
        for hyperparameters in candidate.grid
    ]
