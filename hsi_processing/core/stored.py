"""What a record looks like in a file, apart from what it looks like in Python."""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

S = TypeVar("S", bound="Stored")


class Stored:
    """A dataclass whose values are NumPy arrays or JSON, which is all that a model file holds."""

    # Each key in a file, and the field that it fills. Keys and their order belong to the format
    # (docs/model-format.md), and fingerprints depend on them. Fields may be renamed freely.
    stored_fields: ClassVar[Mapping[str, str]]

    def to_stored(self) -> dict[str, Any]:
        return {key: getattr(self, name) for key, name in self.stored_fields.items()}

    @classmethod
    def from_stored(cls: type[S], stored: Mapping[str, Any]) -> S:
        return cls(**{name: stored[key] for key, name in cls.stored_fields.items()})
