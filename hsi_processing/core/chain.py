"""All the stages from a raster's bands to some features or classes."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from .bands import Band, find_bands
from .errors import HsiError
from .selection import Selection
from .spread import Spread
from .stage import Stage


@dataclass(frozen=True)
class Chain:
    bands: tuple[Band, ...]  # what the first stage takes
    band_total: int  # in the raster that they came from
    stages: tuple[Stage, ...] = ()
    spreads: dict[int, Spread] = field(default_factory=dict)  # of the input to some stages

    def then(self, *stages: Stage, spread: Spread | None = None) -> "Chain":
        spreads = self.spreads | ({len(self.stages): spread} if spread else {})
        return replace(self, stages=self.stages + stages, spreads=spreads)

    @cached_property
    def fingerprints(self) -> list[str]:
        """Of the features before each stage, and after the last."""
        origin = [(b.number, b.wavelength, b.fingerprint, b.feature) for b in self.bands]
        digest = hashlib.sha256(json.dumps(origin).encode())
        prints = [digest.hexdigest()[:16]]
        for stage in self.stages:
            digest.update(stage.kind.encode())
            for value in contents(stage).values():
                is_array = isinstance(value, np.ndarray)
                digest.update(value.tobytes() if is_array else json.dumps(value).encode())
            prints.append(digest.hexdigest()[:16])
        return prints

    def entry(self, bands: Sequence[Band]) -> tuple[int, list[Band]]:
        """How many stages a raster has been through, and its bands that the next one takes."""
        theirs = {band.fingerprint for band in bands if band.fingerprint}
        for done in range(len(self.stages), 0, -1):
            if self.fingerprints[done] in theirs:
                return self._entry_after(done, bands)
        needed = {band.fingerprint for band in self.bands if band.fingerprint}
        if theirs and not needed & theirs and all(b.fingerprint or b.bad for b in bands):
            remedy = "the features that it was fitted on" if needed else "the original cube"
            raise HsiError(
                "The raster holds features from another fit than the model's (a second PCA has "
                f"other axes, a second normalization other statistics): give {remedy} instead."
            )
        if needed and not theirs:
            raise HsiError(
                "The model takes only the features that it was fitted on, as the stages that "
                "made them were lost, and this raster has none of their tags: give those "
                "features, or train again on a raster straight from the step that made it."
            )
        return 0, find_bands(self.bands, self.band_total, bands)

    def _entry_after(self, done: int, bands: Sequence[Band]) -> tuple[int, list[Band]]:
        fingerprint, features = self.fingerprints[done], list(range(self.stages[done - 1].width))
        following = self.stages[done] if done < len(self.stages) else None
        if isinstance(following, Selection):
            done, features = done + 1, following.features.tolist()
        wanted = [Band(index + 1, fingerprint=fingerprint, feature=index) for index in features]
        return done, find_bands(wanted, len(wanted), bands)


def contents(record: Any) -> dict[str, Any]:
    """A dataclass's fields, uncopied."""
    return {part.name: getattr(record, part.name) for part in fields(record)}
