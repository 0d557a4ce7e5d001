"""The first pass over a cube: it counts what the rules of validity exclude, and draws a sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.bands import Band, describe_bands
from ..core.block import Block, Box, take_pixels
from ..core.sampling import Sample, random_keys
from ..core.scene import Mergeable
from .validity import fill, gaps
from .validity.cubes import CubeValidity, Verdict
from .validity.edges import on_edge
from .validity.gaps import Bridge
from .validity.missing import MAX_MAGNITUDE, plausible_limit

SAMPLE_SIZE = 6000  # pixels for quick estimates; few enough to keep for every cube
SAMPLE_SEED = 0  # fixed, so that the sample belongs to the cube and not to a run
OVERSAMPLING = 4  # leaves enough for the sample where most of the scene turns out invalid


class Note(NamedTuple):
    """What became of some pixels."""

    what: str
    why: str
    is_much: bool  # or unexpected, so that it deserves a warning


@dataclass
class Survey:
    """What was found in one block, or in several merged. Only pixels that are inside count."""

    n_fill: int
    zeros: fill.Repeat  # the fill that is 0 throughout
    n_with_data: int  # pixels that have a value in any band in use
    n_complete: int  # and in every one
    n_bridgeable: int
    n_missing: Indices  # per band, among the pixels with any data
    largest: float
    repeats: dict[bytes, fill.Repeat]
    samples: list[Sample]  # of complete pixels, as stored and with any witnesses
    partial: list[NDArray[Any]]  # the other pixels of that sample, which have gaps
    gaps: list[Mask]  # pixels × bands: what those lack
    occupied: list[Box]  # boxes with any data
    is_all_valid: bool
    extremes: NDArray[Any] | None  # see `Verdict`; only where every pixel is complete
    statistic: Mergeable | None = None  # that a step asked for, of the complete pixels

    @staticmethod
    def of(
        block: Block, verdict: Verdict, validity: CubeValidity, shape: tuple[int, int], area: int
    ) -> "Survey":
        """Surveys a block that has every pixel of its box. The cube's tiles have `area` pixels."""
        is_fill, has_data, is_complete, missing, largest, extremes = verdict
        positions = block.positions(shape[1])
        is_drawn = random_keys(positions, SAMPLE_SEED) < OVERSAMPLING * SAMPLE_SIZE / area
        is_partial = has_data & ~is_complete
        lacking = np.empty((0, validity.n_used), bool)
        if missing is not None:
            lacking = take_pixels(missing, is_partial)
        repeats = []
        edge = on_edge(block.box, shape).ravel()
        if validity.may_have_fill:
            repeats = fill.find_repeats(block.stored, has_data, edge)
        is_zero = is_fill & (block.stored[:, 0] == 0)
        sampled, sampled_partial = is_drawn & is_complete, is_drawn & is_partial
        return Survey(
            n_fill=int(is_fill.sum()),
            zeros=fill.Repeat(np.zeros(1), int(is_zero.sum()), bool(edge[is_zero].any())),
            n_with_data=int(has_data.sum()),
            n_complete=int(is_complete.sum()),
            n_bridgeable=int(gaps.is_bridgeable(lacking.sum(axis=1), validity.n_used).sum()),
            n_missing=lacking.sum(axis=0),
            largest=largest,
            repeats={repeat.spectrum.tobytes(): repeat for repeat in repeats},
            samples=[Sample(positions[sampled], take_pixels(block.stored, sampled))],
            partial=[take_pixels(block.stored, sampled_partial)],
            gaps=[lacking[is_drawn[is_partial]]],
            occupied=[block.box] if has_data.any() else [],
            is_all_valid=not (is_fill.any() or (missing is not None and missing.any())),
            extremes=extremes if is_complete.all() else None,
        )

    def merge(self, other: "Survey") -> "Survey":
        self.n_fill += other.n_fill
        self.zeros = self.zeros.merge(other.zeros)
        self.n_with_data += other.n_with_data
        self.n_complete += other.n_complete
        self.n_bridgeable += other.n_bridgeable
        self.n_missing += other.n_missing
        self.largest = max(self.largest, other.largest)
        for key, repeat in other.repeats.items():
            self.repeats[key] = repeat.merge(self.repeats[key]) if key in self.repeats else repeat
        self.samples += other.samples
        self.partial += other.partial
        self.gaps += other.gaps
        self.occupied += other.occupied
        self.is_all_valid &= other.is_all_valid
        if self.extremes is None or other.extremes is None:
            self.extremes = None
        else:
            ends = np.vstack([self.extremes, other.extremes])
            self.extremes = np.array([ends.min(axis=0), ends.max(axis=0)])
        if self.statistic is None:
            self.statistic = other.statistic
        elif other.statistic is not None:
            self.statistic = self.statistic.merge(other.statistic)
        return self

    @property
    def sample(self) -> Sample:
        self.samples = [Sample.joined(self.samples)]
        return self.samples[0]

    def teach(self, validity: CubeValidity) -> bool:
        """Adds the fill and the absurd values that it has found. If there are any, survey again."""
        sample: NDArray[Any] = self.sample.thinned(SAMPLE_SIZE, SAMPLE_SEED).pixels
        may_be_ground = validity.zero_is_fill and self.zeros.n_pixels
        if may_be_ground and fill.is_dark_ground(self.zeros, sample, self.n_with_data):
            validity.zero_is_fill = False
            return True
        if spectra := fill.fill_spectra(list(self.repeats.values()), sample):
            validity.fill_spectra += spectra
            return True
        limit = plausible_limit(sample[:, : validity.n_used]) if self.largest else np.inf
        if self.largest > limit:
            validity.values.limit = limit
        return self.largest > limit

    def empty_bands(self, validity: CubeValidity) -> Mask:
        """Those that are missing in most pixels."""
        is_empty = self.n_missing > gaps.MAX_MISSING_SHARE * self.n_with_data
        if validity.values.includes_zero and len(sample := self.sample.pixels):
            is_empty |= (sample[:, : validity.n_used] == 0).mean(axis=0) > gaps.DEAD_SHARE
        return is_empty

    def costly_bands(self) -> Mask:
        lacking = np.concatenate(self.gaps)
        n_sampled = len(lacking) + len(self.sample.positions)
        return gaps.costly_bands(lacking, n_sampled, self.n_missing, self.n_with_data)

    def bridge(self) -> Bridge:
        """From every value in the sample: no pixel need be whole."""
        missing = np.concatenate(self.gaps)
        n_used = missing.shape[1]
        partial = np.concatenate(self.partial)
        return Bridge.of(self.sample.pixels[:, :n_used], partial[:, :n_used], missing)

    def notes(self, bands: Sequence[Band], n_bridged: int, limit: float) -> list[Note]:
        notes = []
        if self.n_fill:
            why = "they have one value in every band, or all have one spectrum that no ground has"
            notes.append(Note(f"Left out {self.n_fill:,} pixels of undeclared fill", why, True))
        if limit < MAX_MAGNITUDE:
            why = "they are out of all proportion to the rest of the scene"
            notes.append(Note(f"Left out the values beyond ±{limit:.3g}", why, True))
        worst = list(compress(bands, self.n_missing >= self.n_missing.max() / 2))
        why = f"they lack a value in some bands, most often in {describe_bands(worst)}"
        if n_bridged:
            notes.append(Note(f"Filled in {n_bridged:,} pixels from their other bands", why, True))
        if n_lost := self.n_with_data - self.n_complete - n_bridged:
            is_much = gaps.is_notable(n_lost, self.n_with_data)
            notes.append(Note(f"Left out {n_lost:,} pixels", why, is_much))
        return notes
