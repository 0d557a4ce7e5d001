"""The stages that normalizations are fitted into. That of ranks is in rank.py."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Pixels
from ..core.block import scaled
from ..core.executor import slices
from ..core.stage import Transform

CACHED_VALUES = 100_000  # that stay in a core's own cache


@dataclass(frozen=True)
class Normalization(Transform):
    """A normalization with its settings, so that it can be fitted again on another scene."""

    keeps_bands = True

    method: str
    ties: str  # how "rank" ranks equal values: "dense" or "average"
    percentile: float  # at which "trim" caps each band


@dataclass(frozen=True)
class Scaling(Normalization):
    """Per band: (pixels − centre) / unit or, with a ceiling, min(pixels, ceiling) / unit."""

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
        return self._scale(pixels, bands=slice(None))

    def transform_stored(
        self, stored: NDArray[Any], scale: Pixels | None, offset: Pixels | None
    ) -> Pixels | None:
        """A few whole bands at a time take half as long as chunks of pixels, if they lie so."""
        if not stored.flags.f_contiguous or stored.shape[1] != self.n_outputs:
            return None
        result = np.empty_like(stored, np.float32)
        for bands in slices(self.n_outputs, max(CACHED_VALUES // len(stored), 1)):
            scaling = (None if one is None else one[bands] for one in (scale, offset))
            self._scale(scaled(stored[:, bands], *scaling), bands, out=result[:, bands])
        return result

    def _scale(self, pixels: Pixels, bands: slice, out: Pixels | None = None) -> Pixels:
        if self.ceiling is None:
            result = np.subtract(pixels, self.centre[bands], out=out)
        else:
            result = np.minimum(pixels, self.ceiling[bands], out=out)
        result /= self.unit[bands]
        return result


@dataclass(frozen=True)
class Cosine(Normalization):
    """Scales each pixel to a Euclidean length of 1. A pixel of zeros stays as it is."""

    kind = "cosine"
    stored_fields = {
        "method": "method",
        "ties": "ties",
        "percentile": "percentile",
        "bands": "n_features",
    }

    n_features: int

    @property
    def n_outputs(self) -> int:
        return self.n_features

    def transform(self, pixels: Pixels) -> Pixels:
        norms = np.sqrt(np.einsum("ij,ij->i", pixels, pixels))
        return pixels / np.where(norms > 0, norms, 1)[:, None]
