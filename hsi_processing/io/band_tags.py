"""Band names, wavelengths and flags, in the places where GDAL, ENVI and EnMAP-Box keep them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from rasterio.enums import ColorInterp

from ..core.arrays import Pixels
from ..core.bands import Band, wavelengths_of
from ..core.errors import HsiError
from ..core.limits import MAX_BANDS
from .tags import feature_tags, read_feature

NANOMETRES_IN = {"nm": 1, "nanometers": 1, "um": 1e3, "µm": 1e3, "μm": 1e3, "micrometers": 1e3}


def read_bands(dataset: Any) -> list[Band]:
    """Every band but an alpha band."""
    if dataset.count > MAX_BANDS:
        raise HsiError(f"The raster has {dataset.count} bands, and the limit is {MAX_BANDS}.")
    shared = _lowered(dataset.tags()) | _lowered(dataset.tags(ns="ENVI"))
    lists = {key: _listed(shared.get(key), dataset.count) for key in ("wavelength", "fwhm", "bbl")}
    described = zip(dataset.indexes, dataset.descriptions, dataset.colorinterp, strict=True)
    own = {
        number: (
            name or "",
            _lowered(dataset.tags(number, "ENVI")) | _lowered(dataset.tags(number)),
        )
        for number, name, colour in described
        if colour != ColorInterp.alpha
    }

    def numbers(key: str, *aliases: str) -> list[float | None]:
        # A band's own tags come first: they follow it when bands are dropped or reordered.
        return [
            _number(next((tags[k] for k in (key, *aliases) if k in tags), lists[key][number - 1]))
            for number, (_, tags) in own.items()
        ]

    wavelengths, widths = numbers("wavelength", "netcdf_dim_wavelength"), numbers("fwhm")
    first_tags = next(iter(own.values()))[1]
    unit = (shared | first_tags).get("wavelength_units", "")
    if not any(wavelengths):
        imagery = [dataset.tags(number, "IMAGERY") for number in own]
        wavelengths = [_number(tags.get("CENTRAL_WAVELENGTH_UM")) for tags in imagery]
        widths, unit = [_number(tags.get("FWHM_UM")) for tags in imagery], "um"
    factor = _nanometres_in(unit, wavelengths)
    flags = numbers("bbl")
    return [
        Band(
            number,
            name,
            round(wavelength * factor, 6) if wavelength and factor else None,
            round(width * factor, 6) if width and factor else None,
            flag == 0,
            *read_feature(tags),
        )
        for (number, (name, tags)), wavelength, width, flag in zip(
            own.items(), wavelengths, widths, flags, strict=True
        )
    ]


def _nanometres_in(unit: str, wavelengths: list[float | None]) -> float | None:
    if unit.lower() in ("index", "wavenumber", "ghz", "mhz"):
        return None
    largest = max(filter(None, wavelengths), default=0)
    return NANOMETRES_IN.get(unit.lower(), 1e3 if largest < 100 else 1)


def read_scaling(dataset: Any, bands: Sequence[Band]) -> tuple[Pixels | None, Pixels | None]:
    """The scale and offset of some bands, or None for what changes nothing."""
    indexes = [band.number - 1 for band in bands]
    scale, offset = (
        np.asarray(part, np.float32)[indexes] for part in (dataset.scales, dataset.offsets)
    )
    envi_factor = _number(_lowered(dataset.tags(ns="ENVI")).get("reflectance_scale_factor"))
    if envi_factor and (scale == 1).all():
        scale /= envi_factor
    if offset.any():
        return scale, offset
    return None if (scale == 1).all() else scale, None


def write_bands(dataset: Any, bands: Sequence[Band]) -> None:
    spectral = wavelengths_of(bands) is not None
    any_bad = any(band.bad for band in bands)
    for number, band in enumerate(bands, 1):
        dataset.set_band_description(number, band.name)
        tags: dict[str, Any] = {"bbl": int(not band.bad)} if any_bad else {}
        tags |= feature_tags(band.fingerprint, band.feature)
        if spectral and band.wavelength:
            tags |= {"wavelength": band.wavelength, "wavelength_units": "Nanometers"}
            imagery = {"CENTRAL_WAVELENGTH_UM": round(band.wavelength / 1e3, 9)}
            if band.fwhm:
                tags["fwhm"], imagery["FWHM_UM"] = band.fwhm, round(band.fwhm / 1e3, 9)
            dataset.update_tags(number, ns="IMAGERY", **imagery)
        dataset.update_tags(number, **tags)


def _lowered(tags: dict[str, str]) -> dict[str, str]:
    return {key.lower().strip().replace(" ", "_"): value.strip() for key, value in tags.items()}


def _listed(text: str | None, count: int) -> Sequence[str | None]:
    items = (text or "").strip("{}, ").split(",")
    return items if len(items) == count else [None] * count


def _number(text: str | None) -> float | None:
    try:
        number = float((text or "").strip("{} "))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
