"""The linear stage that PCA, MNF and discriminants are fitted into."""

from dataclasses import dataclass

from ..core.arrays import Pixels
from ..core.stage import Transform

NAME_PREFIXES = {"pca": "PC", "mnf": "MNF"}  # of the features that each method puts out


@dataclass(frozen=True)
class Projection(Transform):
    """Projects pixels on some axes: (pixels − centre) @ axes."""

    kind = "projection"
    stored_fields = {"method": "method", "centre": "centre", "axes": "axes"}

    method: str  # what fitted it, such as "pca"
    centre: Pixels  # per feature
    axes: Pixels  # n_features × n_components

    @property
    def n_outputs(self) -> int:
        return self.axes.shape[1]

    def transform(self, pixels: Pixels) -> Pixels:
        return (pixels - self.centre) @ self.axes

    def weighted(self, factors: Pixels) -> "Projection":
        """With each component times a factor, and without those whose factor is 0."""
        return Projection(self.method, self.centre, (self.axes * factors)[:, factors != 0])

    def feature_names(self) -> list[str]:
        prefix = NAME_PREFIXES.get(self.method, self.method.capitalize())
        return [f"{prefix} {number}" for number in range(1, self.n_outputs + 1)]
