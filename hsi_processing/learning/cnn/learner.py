"""The network as a learner. Importing this module does not load torch."""

from dataclasses import dataclass
from typing import cast

from ...assessment.folds import validation_pixels
from ...core.runtime import log
from ...core.targets import Examples, Labels, Targets
from ..learner import Fit, Learner
from .history import History


@dataclass(frozen=True)
class CnnFit(Fit):
    history: History


@dataclass(frozen=True, kw_only=True)
class CnnLearner(Learner[CnnFit]):
    recipe: str = "tuned"  # or "paper"
    epochs: int = 0  # 0: as many as suit the examples
    device: str = "cpu"  # as torch names it

    def fit(self, examples: Examples[Targets]) -> CnnFit:
        from .training import fit_cnn

        labels = cast(Labels, examples.targets)
        held = validation_pixels(examples.coordinates, labels.strata, self.seed)
        log.info(
            "Training on the %s, with %s pixels held back for validation.",
            self.device.upper(),
            f"{held.sum():,}",
        )
        cnn, history = fit_cnn(
            examples.pixels,
            labels.classes,
            labels.n_classes,
            held,
            self.recipe,
            self.epochs,
            self.device,
            self.seed,
        )
        log.info("Kept the weights of epoch %d of %d.", history.kept, len(history.epochs))
        return CnnFit(self.features, cnn, history)
