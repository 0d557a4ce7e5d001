"""The stages that normalizations are fitted into. That of ranks is in rank.py."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Pixels
from ..core.stage import Transform


@dataclass(frozen=True)
class Normalization(Transform):
    """Remembers how it was fitted, so that it can be fitted again on another scene."""

    method: str
    ties: str
    percentile: float


@dataclass(frozen=True)
class Scaling(Normalization):
    """(min(pixels, ceiling) − centre) / unit."""

    kind = "scaling"
    stored_fields = {
        "method": "method",
        "ties": "ties",
        "percentile": "percentile",
        "centre": "centre",
        "unit": "unit",
        "ceiling": "ceiling",
    }

    centre: Pixels
    unit: Pixels
    ceiling: Pixels | None = None

    @property
    def n_outputs(self) -> int:
        return len(self.centre)

    def transform(self, pixels: Pixels) -> Pixels:
        result = pixels - self.centre if self.ceiling is None else np.minimum(pixels, self.ceiling)
        result /= self.unit
        return result


@dataclass(frozen=True)
class Cosine(Normalization):
    kind = "cosine"
    stored_fields = {
        "method": "method",
        "ties": "ties",
        "percentile": "percentile",
        "bands": "bands",
    }

    bands: int

    @property
    def n_outputs(self) -> int:
        return self.bands

    def transform(self, pixels: Pixels) -> Pixels:
        lengths = np.sqrt(np.einsum("ij,ij->i", pixels, pixels))
        return pixels / np.where(lengths > 0, lengths, 1)[:, None]
