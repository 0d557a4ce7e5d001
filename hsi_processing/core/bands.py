"""What identifies a band, and how the bands that a model needs are found in another raster."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from .errors import HsiError
from .stored import Stored

MAX_TOLERANCE_NM = 10.0


@dataclass(frozen=True)
class Band(Stored):
    stored_fields = {
        "number": "number",
        "name": "name",
        "wavelength": "wavelength",
        "fwhm": "fwhm",
        "bad": "bad",
        "fingerprint": "fingerprint",
        "feature": "feature",
    }

    number: int  # in its file, from 1
    name: str = ""
    wavelength: float | None = None  # nm
    fwhm: float | None = None
    bad: bool = False
    fingerprint: str | None = None  # of the stages that made it, if they did
    feature: int | None = None  # which of their outputs it is


def wavelengths_of(bands: Sequence[Band]) -> list[float] | None:
    known = [band.wavelength for band in bands if band.wavelength is not None]
    return known if known and len(known) == len(bands) else None


def ranges(numbers: Iterable[int]) -> str:
    """1, 2, 3, 7 as "1-3,7", which is how BANDS takes them."""
    runs: list[list[int]] = []
    for number in sorted(numbers):
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


def describe(bands: Sequence[Band]) -> str:
    """Such as "bands 130-135 (1331 to 1461 nm)"."""
    text = f"band{'s' * (len(bands) > 1)} {ranges(band.number for band in bands)}"
    if known := wavelengths_of(bands):
        span = f"{min(known):.0f}" + f" to {max(known):.0f}" * (len(known) > 1)
        text += f" ({span} nm)"
    return text


def find_bands(wanted: Sequence[Band], wanted_total: int, bands: Sequence[Band]) -> list[Band]:
    """For each wanted band of a raster that had `wanted_total`, its counterpart in `bands`."""
    features: dict[object, Band] = {(b.fingerprint, b.feature): b for b in bands if b.fingerprint}
    found = {band: features.get((band.fingerprint, band.feature)) for band in wanted}
    wanted_raw = [band for band in wanted if not band.fingerprint]
    raw = [band for band in bands if not band.fingerprint]
    if wavelengths_of(wanted_raw) and wavelengths_of(raw):
        found.update(_nearest_wavelengths(wanted_raw, raw))
    elif wanted_raw:
        if len(bands) != wanted_total:
            raise HsiError(
                f"The model was fitted on a raster of {wanted_total} bands and this one has "
                f"{len(bands)}, with no wavelengths on both sides to match them by: give a "
                "raster with the same bands in the same order."
            )
        by_number = {number: band for number, band in enumerate(bands, 1) if not band.fingerprint}
        found.update({band: by_number.get(band.number) for band in wanted_raw})
    if missing := [band for band, match in found.items() if match is None]:
        raise HsiError(
            f"The raster lacks the model's {describe(missing)}: give a raster that has them, "
            "or fit the model again with BANDS set to those that both rasters have."
        )
    return [match for match in found.values() if match]


def _nearest_wavelengths(wanted: Sequence[Band], bands: Sequence[Band]) -> dict[Band, Band]:
    """One to one, closest pairs first, and never so far off that a neighbour could stand in."""
    ours, theirs = (np.array([band.wavelength for band in side]) for side in (wanted, bands))
    spacing = np.median(np.diff(np.sort(ours))) if len(ours) > 1 else np.inf
    gaps = np.abs(ours[:, None] - theirs)
    pairs = np.argwhere(gaps <= min(0.4 * spacing, MAX_TOLERANCE_NM))
    found: dict[Band, Band] = {}
    taken = set()
    for one, other in pairs[np.argsort(gaps[tuple(pairs.T)], kind="stable")]:
        if wanted[one] not in found and other not in taken:
            found[wanted[one]] = bands[other]
            taken.add(other)
    return found
