"""BANDS: a list of band numbers or wavelengths, as users type it."""

import re
from collections.abc import Sequence

import numpy as np

from ..core.bands import MAX_TOLERANCE_NM, Band, wavelengths_of
from ..core.errors import HsiError

RANGE = re.compile(
    r"""
    \s* (?P<first>\d+(?:\.\d+)?) \s* (?:nm)? \s*
    (?: [-–] \s* (?P<last>\d+(?:\.\d+)?) \s* (?:nm)? \s* )?
    """,
    re.VERBOSE,
)


def choose_bands(text: str, bands: Sequence[Band]) -> list[Band]:
    """The bands that a text such as "1-103,109" or "420-1340nm" names, in file order.

    An empty text names them all.
    """
    chosen: set[Band] = set()
    for part in filter(str.strip, re.split("[,;]", text)):
        match = RANGE.fullmatch(part.lower())
        in_nm = "nm" in part.lower()
        if not match or ("." in part and not in_nm):
            raise HsiError(
                f"BANDS cannot be read at “{part.strip()}”: write band numbers such as "
                "1-103,109-149, or wavelengths such as 420-1340nm,1460-1790nm."
            )
        first = float(match["first"])
        last = float(match["last"] or first)
        low, high = sorted((first, last))
        select = _by_wavelength if in_nm else _by_number
        chosen.update(select(low, high, bands))
    return [band for band in bands if band in chosen or not chosen]


def _by_number(low: float, high: float, bands: Sequence[Band]) -> list[Band]:
    if low < 1 or high > bands[-1].number:
        raise HsiError(
            f"BANDS names band {low if low < 1 else high:g}, but the raster has bands 1 to "
            f"{bands[-1].number}: correct it, or add “nm” if you meant wavelengths."
        )
    return [band for band in bands if low <= band.number <= high]


def _by_wavelength(low: float, high: float, bands: Sequence[Band]) -> list[Band]:
    """The bands from `low` to `high` nm. A single wavelength names the band nearest to it."""
    wavelengths = wavelengths_of(bands)
    if not wavelengths:
        raise HsiError("BANDS is in nanometres, but the raster has no wavelengths: use numbers.")
    if (
        low == high
        and min(wavelengths) - MAX_TOLERANCE_NM <= low <= max(wavelengths) + MAX_TOLERANCE_NM
    ):
        nearest = int(np.abs(np.subtract(wavelengths, low)).argmin())
        return [bands[nearest]]
    inside = [band for band, nm in zip(bands, wavelengths, strict=True) if low <= nm <= high]
    if not inside:
        raise HsiError(
            f"BANDS names {low:g}-{high:g} nm, where the raster has no band: its bands lie "
            f"from {min(wavelengths):.0f} to {max(wavelengths):.0f} nm."
        )
    return inside
