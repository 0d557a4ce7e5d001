"""All the stages from a raster's bands to some features or classes."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from .bands import Band, find_bands
from .errors import HsiError
from .selection import Selection
from .spread import Spread
from .stage import Stage

FINGERPRINT_DIGITS = 16


@dataclass(frozen=True)
class Chain:
    bands: tuple[Band, ...]  # what the first stage takes
    band_total: int  # in the raster that they came from
    stages: tuple[Stage, ...] = ()
    spreads: dict[int, Spread] = field(default_factory=dict)  # of the input to some stages

    def then(self, *stages: Stage, spread: Spread | None = None) -> "Chain":
        """With more stages, which were fitted on pixels of that `spread`."""
        spreads = dict(self.spreads)
        if spread:
            spreads[len(self.stages)] = spread
        return replace(self, stages=self.stages + stages, spreads=spreads)

    @cached_property
    def fingerprints(self) -> list[str]:
        """Of the features before each stage, and after the last. They follow the stored form."""
        origin = [(b.number, b.wavelength, b.fingerprint, b.feature) for b in self.bands]
        digest = hashlib.sha256(json.dumps(origin).encode())
        fingerprints = [digest.hexdigest()[:FINGERPRINT_DIGITS]]
        for stage in self.stages:
            digest.update(stage.kind.encode())
            for value in stage.to_stored().values():
                is_array = isinstance(value, np.ndarray)
                digest.update(value.tobytes() if is_array else json.dumps(value).encode())
            fingerprints.append(digest.hexdigest()[:FINGERPRINT_DIGITS])
        return fingerprints

    def entry(self, bands: Sequence[Band]) -> tuple[int, list[Band]]:
        """How many stages a raster has been through, and its bands that the next one takes."""
        present = {band.fingerprint for band in bands if band.fingerprint}
        for n_done in range(len(self.stages), 0, -1):
            if self.fingerprints[n_done] in present:
                return self._entry_after(n_done, bands)
        needed = {band.fingerprint for band in self.bands if band.fingerprint}
        has_only_features = all(band.fingerprint or band.bad for band in bands)
        if present and has_only_features and not needed & present:
            remedy = "the features that it was fitted on" if needed else "the original cube"
            raise HsiError(
                "The raster holds features from another fit than the model's (a second PCA has "
                f"other axes, a second normalization other statistics): give {remedy} instead."
            )
        if needed and not present:
            raise HsiError(
                "The model takes only the features that it was fitted on, as the stages that "
                "made them were lost, and this raster has none of their tags: give those "
                "features, or train again on a raster straight from the step that made it."
            )
        return 0, find_bands(self.bands, self.band_total, bands)

    def _entry_after(self, n_done: int, bands: Sequence[Band]) -> tuple[int, list[Band]]:
        fingerprint = self.fingerprints[n_done]
        features = list(range(self.stages[n_done - 1].n_outputs))
        following = self.stages[n_done] if n_done < len(self.stages) else None
        if isinstance(following, Selection):  # the raster needs only the features that it picks
            n_done += 1
            features = following.features.tolist()
        wanted = [Band(index + 1, fingerprint=fingerprint, feature=index) for index in features]
        return n_done, find_bands(wanted, len(wanted), bands)
