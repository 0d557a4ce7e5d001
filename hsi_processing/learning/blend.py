"""The fitted one-step model: a sum of kernel models, each on its own view of the features."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..core.arrays import Indices, Pixels
from ..core.stage import Classifier, Regressor
from .kernel_ridge import KernelModel
from .softmax import softmax


class Member(NamedTuple):
    """A model of the view `pixels[:, columns] * factors`. Its weights include its share."""

    columns: Indices
    factors: Pixels
    model: KernelModel


@dataclass(frozen=True, kw_only=True)
class _Blend:
    members: tuple[Member, ...]

    @property
    def n_outputs(self) -> int:
        return self.members[0].model.n_outputs

    def outputs(self, pixels: Pixels) -> Pixels:
        first, *others = (
            model.outputs(pixels[:, columns] * factors) for columns, factors, model in self.members
        )
        return sum(others, start=first)


@dataclass(frozen=True, kw_only=True)
class BlendClassifier(_Blend, Classifier):
    kind = "blend"
    stored_fields = {"inverse_temperature": "inverse_temperature"}
    # The keys of member 0 are "0.columns", "0.factors", and these after "0.".
    stored_model_fields = {
        "kernel": "kernel",
        "centre": "centre",
        "scale": "scale",
        "landmarks": "landmarks",
        "weights": "weights",
        "bias": "bias",
    }

    inverse_temperature: float

    def to_stored(self) -> dict[str, Any]:
        stored = super().to_stored() | {"members": len(self.members)}
        for index, (columns, factors, model) in enumerate(self.members):
            stored |= {f"{index}.columns": columns, f"{index}.factors": factors}
            for key, name in self.stored_model_fields.items():
                stored[f"{index}.{key}"] = getattr(model, name)
        return stored

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "BlendClassifier":
        members = []
        for index in range(stored["members"]):
            fields = {
                name: stored[f"{index}.{key}"] for key, name in cls.stored_model_fields.items()
            }
            view = stored[f"{index}.columns"], stored[f"{index}.factors"]
            members.append(Member(*view, KernelModel(**fields)))
        return cls(members=tuple(members), inverse_temperature=stored["inverse_temperature"])

    def predict(self, pixels: Pixels) -> Indices:
        return self.outputs(pixels).argmax(axis=1)

    def probabilities(self, pixels: Pixels) -> Pixels:
        return softmax(self.outputs(pixels), self.inverse_temperature)


@dataclass(frozen=True, kw_only=True)
class BlendRegressor(_Blend, Regressor):
    """With one output for each quantity, in its measured unit."""

    def predict(self, pixels: Pixels) -> Pixels:
        return self.outputs(pixels)
