"""Brings a library to a step's input: to its bands, its unit and its features."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from ..core.arrays import Mask, Pixels, Vector
from ..core.bands import Band, describe_bands, wavelengths_of
from ..core.errors import HsiError
from ..core.library import Library
from ..core.runtime import log, phase
from ..core.stage import Stage, Transform
from ..io.libraries.reading import classes_in_library, read_library, title_of_library
from ..io.libraries.spectra import FEATURE_AXIS, Spectra
from ..numerics.spectral_axis import Axis, library_weights
from ..reports.page import write_csv
from .inputs import Input, input_of

UNITS = {1: "from 0 to 1", 100: "in percent", 10_000: "× 10,000"}
BRIGHTEST = 2  # a reflectance; more, and the values are in the next unit
SAME_UNIT = 5  # values whose levels are within this ratio share their unit, whatever it is
MIN_BANDS = 3
MIN_COVER = 0.5  # of the bands that the fullest spectrum has; one with fewer is left out


def library_for(source: Input, file: Any, field: str | None) -> tuple[Input, Library]:
    """With the input on only those bands that every spectrum has."""
    parts = read_library(file)
    legend, is_text, classes = classes_in_library(parts, field)
    source, spectra, is_kept = spectra_for(source, file, parts, classes >= 0)
    library = Library.of(spectra, classes[is_kept], legend, is_text)
    title = title_of_library(file)
    log.info("%s: %d spectra of %d materials.", title, len(spectra), len(library.legend))
    return source, library


def spectra_for(
    source: Input, file: Any, parts: Sequence[Spectra], is_wanted: Mask
) -> tuple[Input, Pixels, Mask]:
    """The input on the shared bands, the spectra as its pixels are, and which those are."""
    title = title_of_library(file)
    cube, chain = source.cube, source.chain
    are_features = all(part.are_features for part in parts)
    is_direct = are_features or not chain.stages
    bands, total = (cube.used, len(cube.bands)) if is_direct else (chain.bands, chain.band_total)
    if any(band.fingerprint for band in bands) != are_features:
        raise HsiError(
            f"Of {title} and {cube.title}, one holds features and the other spectra: give the cube "
            "that the library was made from, or the original cube."
        )
    if is_direct:
        level = float(np.median(np.abs(cube.sample.pixels).mean(axis=1)))
    else:
        level = chain.spreads[0].magnitudes[1] if 0 in chain.spreads else 1
    units = [part.unit for part in parts] if are_features else _units(parts, title)
    spectra = np.concatenate(
        [
            _on_bands(part, bands, total, title, cube.title) / (unit or 1)
            for part, unit in zip(parts, units, strict=True)
        ]
    )
    n_present = np.isfinite(spectra).sum(axis=1)
    is_kept = is_wanted & (n_present >= MIN_COVER * n_present.max())
    if n_short := is_wanted.sum() - is_kept.sum():
        log.warning("Dropped %d spectra that lack most of the cube's bands.", n_short)
    is_shared = np.isfinite(spectra[is_kept]).all(axis=0)
    if is_shared.sum() < min(MIN_BANDS, len(bands)) or not is_kept.any():
        raise HsiError(
            f"{title} ({_extent([band for part in parts for band in part.bands])}) and "
            f"{cube.title} ({_extent(bands)}) share too few bands: give a library of that range."
        )
    source = _narrowed(source, bands, is_shared, title) if not is_shared.all() else source
    spectra = spectra[np.ix_(is_kept, is_shared)]
    if not are_features:
        spectra = spectra * _factor(spectra, units[0] or 1, level, cube.title)
    stages = () if is_direct else source.chain.stages
    return source, through_stages(spectra.astype(np.float32), stages, cube.title), is_kept


def _extent(bands: Sequence[Band]) -> str:
    known = [band.wavelength for band in bands if band.wavelength]
    return f"{min(known):,.0f} to {max(known):,.0f} nm" if known else f"{len(bands)} bands"


def _unit_of(level: float) -> int:
    return next((unit for unit in UNITS if level <= BRIGHTEST * unit), max(UNITS))


def _level(spectra: Vector) -> float:
    means = np.nansum(np.abs(spectra), axis=1) / np.maximum(np.isfinite(spectra).sum(axis=1), 1)
    return float(np.median(means))


def _units(parts: Sequence[Spectra], title: str) -> list[float | None]:
    """Those that are not stated are guessed together: one dark spectrum would mislead."""
    levels = [_level(part.values) for part in parts if not part.unit]
    guess = _unit_of(float(np.median(levels))) if levels else None
    units: list[float | None] = [part.unit or guess for part in parts]
    for unit in filter(None, dict.fromkeys(units)):
        log.info("Took reflectance in %s to be %s.", title, UNITS.get(int(unit), f"× {unit:g}"))
    if n_deleted := sum(int(np.isnan(part.values).sum()) for part in parts):
        log.info("Left out %s deleted channels.", f"{n_deleted:,}")
    return units


def _factor(spectra: Vector, own_unit: float, level: float, title: str) -> float:
    """From reflectance to the values of a cube whose typical one is `level`."""
    own_level = _level(spectra)
    if own_level / SAME_UNIT < level / own_unit < own_level * SAME_UNIT:
        return own_unit
    unit = _unit_of(level)
    log.info("Took reflectance in %s to be %s, and scaled the library to it.", title, UNITS[unit])
    if not own_level / SAME_UNIT < level / unit < own_level * SAME_UNIT:
        log.warning(
            "%s is %.2g times as bright as the library. If its unit is another, declare that with "
            "DIVISOR in hsi:importcube.",
            title,
            level / unit / own_level if own_level else np.inf,
        )
    return unit


def _on_bands(
    part: Spectra, bands: Sequence[Band], total: int, title: str, cube_title: str
) -> Vector:
    """NaN where a spectrum lacks a band."""
    has_wavelength = np.array([band.wavelength is not None for band in part.bands])
    if not has_wavelength.any():
        return _by_number(part, bands, total, f"{title} has no wavelengths", cube_title)
    if not wavelengths_of(bands):
        raise HsiError(
            f"{cube_title} has no wavelengths to resample {title} to: add them to its header, or "
            "give a library with band numbers, such as hsi:spectra makes."
        )
    source, target = Axis.of(part.bands), Axis.of(bands)
    result = np.full((len(part.values), len(bands)), np.nan)
    patterns, kinds = np.unique(
        np.isfinite(part.values) & has_wavelength, axis=0, return_inverse=True
    )
    for kind, is_present in enumerate(patterns):
        if is_present.any():
            weights = library_weights(source.subset(is_present), target)
            rows = np.flatnonzero(kinds.ravel() == kind)
            values = part.values[np.ix_(rows, is_present)] @ weights
            result[rows] = np.where(weights.any(axis=0), values, np.nan)
    return result


def _by_number(part: Spectra, bands: Sequence[Band], total: int, cause: str, title: str) -> Vector:
    if len(part.bands) != total:
        raise HsiError(
            f"{cause} and {len(part.bands)} bands, and {title} has {total}: give both their "
            "wavelengths, or the same bands."
        )
    if wavelengths_of(bands) and not part.are_features:
        log.warning("%s, so its bands are matched by position.", cause)
    return part.values[:, [band.number - 1 for band in bands]]


def _narrowed(source: Input, bands: Sequence[Band], is_shared: Mask, title: str) -> Input:
    lacking = describe_bands(list(compress(bands, ~is_shared)))
    if bands != source.cube.used:
        raise HsiError(
            f"{title} lacks {lacking}, from which {source.cube.title} was made: make that again "
            "without them in BANDS, or give the original cube."
        )
    log.info("Left out %s: not in every spectrum of the library.", lacking)
    with phase(0.15, 0.15):
        return input_of(source.cube.use(list(compress(bands, is_shared))))


def through_stages(spectra: Pixels, stages: Sequence[Stage], title: str) -> Pixels:
    for stage in stages:
        if not isinstance(stage, Transform):
            raise HsiError(
                f"{title} has features of each pixel's surroundings, which a library's "
                "spectra lack: give the original cube."
            )
        spectra = stage.transform(spectra)
    return spectra


def write_library(path: Path, library: Library, source: Input) -> None:
    """As a table with a column for each spectrum, under the name of its class."""
    cube = source.cube
    wavelengths = wavelengths_of(cube.used)
    axis, bands = ("wavelength_nm", cube.used) if wavelengths else ("band", cube.bands)
    if any(band.fingerprint for band in cube.used):
        axis, bands = FEATURE_AXIS, cube.bands
    columns = dict(zip(cube.used, library.spectra.T.tolist(), strict=True))
    blank = [np.nan] * len(library.spectra)
    rows = [
        [band.wavelength if axis == "wavelength_nm" else band.number, *columns.get(band, blank)]
        for band in bands
    ]
    write_csv(path, [axis, *(library.legend.names[index] for index in library.classes)], rows)
