"""The fitted one-step model: a sum of kernel models, each on its own view of the features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..core.arrays import Indices, Pixels
from ..core.stage import Classifier, Regressor, Stage
from .kernel_ridge import KernelModel
from .softmax import softmax

B = TypeVar("B", bound="_Blend")
# The stored keys of member 0 are "0.columns", "0.factors", and these after "0.".
STORED_MODEL_FIELDS = {
    "kernel": "kernel",
    "centre": "centre",
    "scale": "scale",
    "landmarks": "landmarks",
    "weights": "weights",
    "bias": "bias",
}


class Member(NamedTuple):
    """A model of the view `pixels[:, columns] * factors`. Its weights include its share."""

    columns: Indices
    factors: Pixels
    model: KernelModel


@dataclass(frozen=True, kw_only=True)
class _Blend(Stage):
    members: tuple[Member, ...]

    @property
    def n_outputs(self) -> int:
        return self.members[0].model.n_outputs

    def outputs(self, pixels: Pixels) -> Pixels:
        first, *others = (
            model.outputs(pixels[:, columns] * factors) for columns, factors, model in self.members
        )
        return sum(others, start=first)

    def to_stored(self) -> dict[str, Any]:
        stored = super().to_stored() | {"members": len(self.members)}
        for index, (columns, factors, model) in enumerate(self.members):
            stored |= {f"{index}.columns": columns, f"{index}.factors": factors}
            for key, name in STORED_MODEL_FIELDS.items():
                stored[f"{index}.{key}"] = getattr(model, name)
        return stored

    @classmethod
    def from_stored(cls: type[B], stored: Mapping[str, Any]) -> B:
        members = []
        for index in range(stored["members"]):
            fields = {name: stored[f"{index}.{key}"] for key, name in STORED_MODEL_FIELDS.items()}
            view = stored[f"{index}.columns"], stored[f"{index}.factors"]
            members.append(Member(*view, KernelModel(**fields)))
        own = {name: stored[key] for key, name in cls.stored_fields.items()}
        return cls(members=tuple(members), **own)


@dataclass(frozen=True, kw_only=True)
class BlendClassifier(_Blend, Classifier):
    kind = "blend"
    stored_fields = {"inverse_temperature": "inverse_temperature"}

    inverse_temperature: float

    def predict(self, pixels: Pixels) -> Indices:
        return self.outputs(pixels).argmax(axis=1)

    def probabilities(self, pixels: Pixels) -> Pixels:
        return softmax(self.outputs(pixels), self.inverse_temperature)


@dataclass(frozen=True, kw_only=True)
class BlendRegressor(_Blend, Regressor):
    """With one output for each quantity, in its measured unit."""

    kind = "blend_regressor"
    stored_fields = {}

    def predict(self, pixels: Pixels) -> Pixels:
        return self.outputs(pixels)

    @staticmethod
    def joined(parts: Sequence["BlendRegressor"], columns: Sequence[Indices]) -> "BlendRegressor":
        """One that puts out each part's quantities in that part's `columns`."""
        identity = np.eye(sum(map(len, columns)), dtype=np.float32)

        def widened(member: Member, own: Indices) -> Member:
            weights, bias = member.model.weights @ identity[own], member.model.bias @ identity[own]
            return member._replace(model=replace(member.model, weights=weights, bias=bias))

        members = [
            widened(member, own)
            for part, own in zip(parts, columns, strict=True)
            for member in part.members
        ]
        return BlendRegressor(members=tuple(members))
