"""The one interface of everything that learns classes or values from examples."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from numpy.typing import NDArray

from ..core.arrays import Pixels
from ..core.scene import Scene
from ..core.stage import FeatureStage, Predictor, Stage
from ..core.targets import Examples, Targets

T = TypeVar("T", bound=Targets)


@dataclass(frozen=True)
class Fit:
    """What was learnt. A learner's own subclass adds what its report shows."""

    features: tuple[FeatureStage, ...]  # from the scene to the predictor's input
    predictor: Predictor  # a classifier for `Labels`, and a regressor for `Measurements`

    @property
    def stages(self) -> tuple[Stage, ...]:
        return (*self.features, self.predictor)

    def predict(self, pixels: Pixels) -> NDArray[Any]:
        """The classes or values of pixels that have been through the learner's `features`."""
        return self.predictor.predict(pixels)


F_co = TypeVar("F_co", bound=Fit, covariant=True)


@dataclass(frozen=True, kw_only=True)
class Learner(ABC, Generic[F_co]):
    """A method with its settings. It keeps nothing from a fit, so folds can share one."""

    # How it sees a scene. These are fitted without any targets, so they leak none into a fold.
    features: tuple[FeatureStage, ...] = ()
    seed: int = 0

    def prepare(self, scene: Scene, examples: Examples[T]) -> Examples[T]:
        """Examples of a scene, as `fit` and `Fit.predict` take them."""
        if not self.features:
            return examples
        sample = scene.through(*self.features).at(examples.targets.positions)
        return replace(examples, pixels=sample.pixels)

    @abstractmethod
    def fit(self, examples: Examples[Targets]) -> F_co:
        """Learns from prepared examples."""
