"""Band names, wavelengths and flags, in the places where GDAL, ENVI and EnMAP-Box keep them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from rasterio import DatasetReader

from ..core.arrays import Pixels
from ..core.bands import Band, wavelengths_of
from ..core.errors import HsiError
from ..core.limits import MAX_BANDS
from .tags import feature_tags, read_feature
from .validity import alpha_bands

NANOMETRES_IN = {"nm": 1, "nanometers": 1, "um": 1e3, "µm": 1e3, "μm": 1e3, "micrometers": 1e3}
OTHER_UNITS = ("index", "wavenumber", "ghz", "mhz")  # that ENVI allows, and that are no lengths
MIN_NANOMETRES = 100  # no imager sees shorter waves, so smaller numbers with no unit are in µm
NM_DECIMALS = 6  # drops the rounding errors of a change of unit
UM_DECIMALS = NM_DECIMALS + 3


class _BandTags:
    """The tags of a raster's bands, wherever they are kept. Their keys are in lower case."""

    def __init__(self, dataset: DatasetReader, band_numbers: list[int]) -> None:
        self._n_bands = dataset.count
        self.shared = _lowered(dataset.tags()) | _lowered(dataset.tags(ns="ENVI"))
        self.own = {
            number: _lowered(dataset.tags(number, ns="ENVI")) | _lowered(dataset.tags(number))
            for number in band_numbers
        }

    def values(self, key: str, *aliases: str) -> list[float | None]:
        """A number for each band: from its own tags, else from the raster's list under `key`."""
        listed = _listed(self.shared.get(key), self._n_bands)
        values = []
        for number, tags in self.own.items():
            # A band's own tags come first: they follow it when bands are dropped or reordered.
            texts = [tags[name] for name in (key, *aliases) if name in tags]
            values.append(_number(texts[0] if texts else listed[number - 1]))
        return values


def read_bands(dataset: DatasetReader) -> list[Band]:
    """Describes every band of a raster but an alpha band, with wavelengths in nanometres."""
    if dataset.count > MAX_BANDS:
        raise HsiError(f"The raster has {dataset.count} bands, and the limit is {MAX_BANDS}.")
    alpha = alpha_bands(dataset)
    numbers = [number for number in dataset.indexes if number not in alpha]
    names = dataset.descriptions
    tags = _BandTags(dataset, numbers)
    wavelengths, fwhms = _read_wavelengths(dataset, tags)
    good_flags = tags.values("bbl")
    bands = []
    for index, number in enumerate(numbers):
        fingerprint, feature = read_feature(tags.own[number])
        band = Band(
            number=number,
            name=names[number - 1] or "",
            wavelength=wavelengths[index],
            fwhm=fwhms[index],
            bad=good_flags[index] == 0,
            fingerprint=fingerprint,
            feature=feature,
        )
        bands.append(band)
    return bands


def _read_wavelengths(
    dataset: DatasetReader, tags: _BandTags
) -> tuple[list[float | None], list[float | None]]:
    """Each band's centre and its full width at half maximum, in nanometres."""
    wavelengths = tags.values("wavelength", "netcdf_dim_wavelength")
    fwhms = tags.values("fwhm")
    first_band = next(iter(tags.own.values()))
    unit = (tags.shared | first_band).get("wavelength_units", "")
    if not any(wavelengths):
        imagery = [dataset.tags(number, ns="IMAGERY") for number in tags.own]
        wavelengths = [_number(items.get("CENTRAL_WAVELENGTH_UM")) for items in imagery]
        fwhms = [_number(items.get("FWHM_UM")) for items in imagery]
        unit = "um"
    factor = nanometres_in(unit, wavelengths)

    def in_nm(value: float | None) -> float | None:
        return round(value * factor, NM_DECIMALS) if value and factor else None

    return list(map(in_nm, wavelengths)), list(map(in_nm, fwhms))


def nanometres_in(unit: str, wavelengths: Sequence[float | None]) -> float | None:
    """The nanometres in one `unit`. An unknown unit is guessed from the wavelengths' size."""
    if unit.lower() in OTHER_UNITS:
        return None
    largest = max(filter(None, wavelengths), default=0)
    guess = "um" if largest < MIN_NANOMETRES else "nm"
    return NANOMETRES_IN.get(unit.lower(), NANOMETRES_IN[guess])


def read_scaling(
    dataset: DatasetReader, bands: Sequence[Band]
) -> tuple[Pixels | None, Pixels | None]:
    """The scale and offset of some bands, or None for what changes nothing."""
    indexes = [band.number - 1 for band in bands]
    scale = np.asarray(dataset.scales, np.float32)[indexes]
    offset = np.asarray(dataset.offsets, np.float32)[indexes]
    envi_header = _lowered(dataset.tags(ns="ENVI"))
    envi_factor = _number(envi_header.get("reflectance_scale_factor"))
    if envi_factor and (scale == 1).all():
        scale /= envi_factor
    if offset.any():
        return scale, offset
    if (scale == 1).all():
        return None, None
    return scale, None


def write_bands(dataset: Any, bands: Sequence[Band]) -> None:
    """Writes the names, wavelengths and flags of its bands to a raster that is open for writing."""
    is_spectral = wavelengths_of(bands) is not None
    any_bad = any(band.bad for band in bands)
    for number, band in enumerate(bands, start=1):
        dataset.set_band_description(number, band.name)
        tags: dict[str, Any] = {}
        if any_bad:
            tags["bbl"] = 0 if band.bad else 1
        tags |= feature_tags(band.fingerprint, band.feature)
        if is_spectral and band.wavelength:
            tags |= {"wavelength": band.wavelength, "wavelength_units": "Nanometers"}
            imagery = {"CENTRAL_WAVELENGTH_UM": _in_um(band.wavelength)}
            if band.fwhm:
                tags["fwhm"] = band.fwhm
                imagery["FWHM_UM"] = _in_um(band.fwhm)
            dataset.update_tags(number, ns="IMAGERY", **imagery)
        dataset.update_tags(number, **tags)


def _in_um(nanometres: float) -> float:
    return round(nanometres / NANOMETRES_IN["um"], UM_DECIMALS)


def _lowered(tags: dict[str, str]) -> dict[str, str]:
    return {key.lower().strip().replace(" ", "_"): value.strip() for key, value in tags.items()}


def _listed(text: str | None, n_bands: int) -> Sequence[str | None]:
    """The items of an ENVI list such as "{1, 2}", or all None unless there is one per band."""
    items = (text or "").strip("{}, ").split(",")
    return items if len(items) == n_bands else [None] * n_bands


def _number(text: str | None) -> float | None:
    try:
        number = float((text or "").strip("{} "))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
