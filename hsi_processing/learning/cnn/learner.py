"""The network as a learner. Importing this module does not load torch."""

from dataclasses import asdict, dataclass, replace

from ...assessment.folds import validation_pixels
from ...core.runtime import log
from ...core.stage import Predictor
from ...core.targets import Examples, Targets
from ..learner import Fit, Learner
from ..tasks import Classification, Task, task_of
from .device_thread import on_thread_of
from .history import History
from .network import Cnn, CnnRegressor, Network


@dataclass(frozen=True)
class CnnFit(Fit):
    history: History


@dataclass(frozen=True, kw_only=True)
class CnnLearner(Learner[CnnFit]):
    recipe: str = "tuned"  # or "paper"
    epochs: int = 0  # 0: as many as suit the examples
    device: str = "cpu"  # as torch names it

    def fit(self, examples: Examples[Targets]) -> CnnFit:
        from .training import Training

        is_validation = validation_pixels(examples.coordinates, examples.targets.strata, self.seed)
        log.info(
            "Training on the %s, with %s pixels held back for validation.",
            self.device.upper(),
            f"{is_validation.sum():,}",
        )
        task = task_of(examples.targets)

        def train() -> tuple[Network, History]:
            training = Training(task, recipe=self.recipe, device=self.device, seed=self.seed)
            return training.run(examples.pixels, is_validation, self.epochs)

        network, history = on_thread_of(self.device, train)
        log.info("Kept the weights of epoch %d of %d.", history.best_epoch, len(history.epochs))
        return CnnFit(self.features, _predictor(network, task), history)


def _predictor(network: Network, task: Task) -> Predictor:
    if isinstance(task, Classification):
        return Cnn(**asdict(network))
    weights, bias = task.in_measured_units(network.output.T, network.output_bias)
    network = replace(network, output=weights.T, output_bias=bias)
    return CnnRegressor(**asdict(network))
