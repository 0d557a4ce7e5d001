"""The stage that picks features."""

from dataclasses import dataclass

from .arrays import Indices, Pixels
from .stage import Transform


@dataclass(frozen=True)
class Selection(Transform):
    """Some of the features, in a given order."""

    kind = "selection"
    features: Indices

    @property
    def width(self) -> int:
        return len(self.features)

    def transform(self, pixels: Pixels) -> Pixels:
        return pixels[:, self.features]
