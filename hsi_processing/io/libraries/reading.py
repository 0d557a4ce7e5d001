"""Opens any library, and gives each of its spectra a class."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Indices
from ...core.errors import HsiError
from ...core.legend import Legend
from ...core.runtime import log
from ..dataset import title_of
from ..labels import class_field, classes_of
from ..point_tables import NO_VALUES, SHEET_SUFFIXES, TEXT_SUFFIXES, sheet_rows
from ..vector_files import is_vector
from ..wavelengths import require_plausible
from . import envi
from .profiles import read_profiles
from .spectra import NAME_FIELD, Spectra
from .tables import read_spectra_table, text_rows
from .texts import NOT_SPECTRA, read_text_spectrum

TEXTS = (*TEXT_SUFFIXES, ".asc")
MAX_SPECTRA = 20_000


class Classes(NamedTuple):
    legend: Legend
    is_text: bool
    places: Indices  # each spectrum's in the legend, or −1


def title_of_library(source: Any) -> str:
    return title_of(os.fspath(source)) if isinstance(source, str | os.PathLike) else "The library"


def is_library_file(source: Any) -> bool:
    """Whether it can be nothing else. Tables and vector layers may also be labels."""
    if not isinstance(source, str | os.PathLike) or not os.path.exists(source):  # noqa: PTH110 (Path's own raises for a long address)
        return False
    path = Path(source)
    if path.is_dir():
        return (
            path.suffix.lower() != ".gdb" and not any(path.glob("*.shp")) and bool(_files_in(path))
        )
    return envi.library_header(path) is not None


def read_library(source: Any) -> list[Spectra]:
    title = title_of_library(source)
    try:
        parts = _read_file(source, title)
    except (ValueError, IndexError, TypeError) as error:
        raise HsiError(f"{title} cannot be read as a library: {error}.") from None
    for part in parts:
        require_plausible(part.bands, title)
    count = sum(len(part.records) for part in parts)
    if not 0 < count <= MAX_SPECTRA:
        raise HsiError(f"{title} has {count:,} spectra: give from 1 to {MAX_SPECTRA:,}.")
    return parts


def _read_file(source: Any, title: str) -> list[Spectra]:
    if not isinstance(source, str | os.PathLike):
        return read_profiles(source, title)
    name, _, layer = os.fspath(source).partition("|layername=")
    path = Path(name)
    if not path.exists():
        raise HsiError(f"{name} does not exist: check the path.")
    if path.is_dir():
        return [part for file in _files_in(path) for part in _read_file(file, file.name)]
    if header := envi.library_header(path):
        return [envi.read_envi(path, header)]
    if path.suffix.lower() in TEXTS:
        return [read_text_spectrum(path) or read_spectra_table(text_rows(path), path.name)]
    if path.suffix.lower() in SHEET_SUFFIXES:
        return [read_spectra_table(next(iter(sheet_rows(path, layer).values())), path.name)]
    if not is_vector(source):
        raise HsiError(f"{title} is no spectral library. hsi:spectra makes one from a cube.")
    return read_profiles(source, title)


def _files_in(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted([*folder.glob("*"), *folder.glob("*/*")])
        if path.suffix.lower() in (*TEXTS, *envi.SUFFIXES)
        and not NOT_SPECTRA.search(str(path.relative_to(folder)))
        and not path.name.startswith(".")
        and not (path.suffix.lower() == ".csv" and path.with_suffix(".sli").exists())
    ]


def columns_of(parts: Sequence[Spectra]) -> dict[str, list[str]]:
    """Each field's text for each spectrum."""
    records = [record for part in parts for record in part.records]
    fields = dict.fromkeys(name for record in records for name in record)
    return {
        name: [" ".join(str(record.get(name, "")).split()) for record in records] for name in fields
    }


def classes_in_library(parts: Sequence[Spectra], field: str | None) -> Classes:
    """By FIELD, or else by name."""
    columns = columns_of(parts)
    fields = list(columns)
    if field:
        field = class_field(fields, field, owner="The spectra")
    elif len(fields) > 1:
        log.info("Each name is a material. FIELD can group them by %s.", ", ".join(fields))
    texts = columns[field or NAME_FIELD]
    has_class = np.array([text.lower() not in NO_VALUES for text in texts])
    if not has_class.any():
        raise HsiError(f"The field “{field or NAME_FIELD}” is empty: choose the one with classes.")
    if not has_class.all():
        log.warning("Dropped %d spectra with no class.", (~has_class).sum())
    named = np.array(texts, object)[has_class]
    legend, is_text, found = classes_of(named, field or NAME_FIELD, is_numeric=False)
    places = np.full(len(texts), -1)
    places[has_class] = found
    return Classes(legend, is_text, places)
