"""The kinds of fitted stage that a model chains together.

A stage is a frozen dataclass. Its methods are called from several threads at once, a few thousand
pixels at a time, so they keep no state and start no threads.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from numpy.typing import NDArray

from .arrays import Image, Indices, Mask, Pixels
from .stored import Stored

CHUNK_VALUES = 400_000  # a chunk and its temporaries stay in the processor's cache


class Stage(Stored, ABC):
    kind: ClassVar[str]  # its name in model files; see pipeline/models.py

    @property
    @abstractmethod
    def n_outputs(self) -> int:
        """How many features or quantities it puts out, or how many classes it tells apart."""

    def feature_names(self) -> list[str]:
        return [f"Feature {number}" for number in range(1, self.n_outputs + 1)]


class Transform(Stage):
    """Maps each pixel by itself."""

    chunk_values: ClassVar[int] = CHUNK_VALUES
    keeps_bands: ClassVar[bool] = False  # whether its outputs are still bands of a spectrum

    @abstractmethod
    def transform(self, pixels: Pixels) -> Pixels: ...

    def transform_stored(
        self, stored: NDArray[Any], scale: Pixels | None, offset: Pixels | None
    ) -> Pixels | None:
        """The same for a whole block as its file stores it, where the stage has a faster way."""
        return None


class SpatialTransform(Stage):
    """Maps each pixel with the help of its surroundings."""

    @property
    @abstractmethod
    def halo(self) -> int:
        """How many pixels away an input can still change an output."""

    @abstractmethod
    def transform_image(self, image: Image, valid: Mask, wanted: Mask) -> Pixels:
        """The `wanted` pixels, in row order. `image` is 0 where it is not `valid`."""


class Classifier(Stage):
    """Ends a chain: gives each pixel one of `n_outputs` classes or clusters, counted from 0."""

    can_use_gpu: ClassVar[bool] = False
    gives_probabilities: ClassVar[bool] = True  # else scores, and −1 for a pixel of no class

    @abstractmethod
    def probabilities(self, pixels: Pixels) -> Pixels: ...

    def predict(self, pixels: Pixels) -> Indices:
        return self.probabilities(pixels).argmax(axis=1)

    def rate(self, pixels: Pixels) -> tuple[Indices, Pixels]:
        """Both the classes and the probabilities."""
        probabilities = self.probabilities(pixels)
        return probabilities.argmax(axis=1), probabilities

    def on_device(self, device: str) -> "Classifier":
        """The same classifier, computing on a torch device ("cpu", "cuda", "mps") if it can."""
        return self


class Regressor(Transform):
    """Ends a chain with a value for each quantity. It is applied and written like any features."""

    @abstractmethod
    def predict(self, pixels: Pixels) -> Pixels: ...

    def transform(self, pixels: Pixels) -> Pixels:
        return self.predict(pixels)


FeatureStage = Transform | SpatialTransform
Predictor = Classifier | Regressor
