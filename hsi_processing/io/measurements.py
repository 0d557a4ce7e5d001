"""Measured values in a table's columns, as people type them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Vector
from ..core.errors import HsiError
from ..core.runtime import log
from .labels import NOT_FIELDS, class_field, listed_fields
from .point_tables import BLANKS, NUMBER
from .validity.missing import MAX_MAGNITUDE, USUAL_NODATA

Columns = Mapping[str, Sequence[str]]  # each one's cells, as text
NODATA_CODES = (-999, *USUAL_NODATA)
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")  # 1,250: a thousands separator or a decimal comma


def read_measurements(columns: Columns, field: str | None, owner: str) -> tuple[list[str], Vector]:
    """The fields' names, and rows × fields, with NaN for a blank."""
    names = [class_field(columns, one, owner) for one in listed_fields(field, list(columns))]
    names = list(dict.fromkeys(names)) or [_only_numeric(columns, owner)]
    values = np.column_stack([_numbers(columns[name], name) for name in names])
    for name, n_blank in zip(names, np.isnan(values).sum(axis=0), strict=True):
        if n_blank == len(values):
            raise HsiError(f"The field “{name}” is empty: fill it in, or choose another.")
        if n_blank:
            log.warning("Dropped %d of the %d values of %s as blank.", n_blank, len(values), name)
    return names, values


def without_codes(values: NDArray[Any]) -> NDArray[Any]:
    """With NaN for the numbers that stand for no value."""
    is_value = (np.abs(values) < MAX_MAGNITUDE) & ~np.isin(values, NODATA_CODES)
    return np.where(is_value, values, np.nan)


def _plain(cell: str) -> str:
    text = cell.strip().replace("−", "-")
    return "" if text.lower() in BLANKS else text.removesuffix("%").strip()


def _only_numeric(columns: Columns, owner: str) -> str:
    def is_numeric(name: str) -> bool:
        texts = list(filter(None, map(_plain, columns[name])))
        return bool(texts) and all(map(NUMBER.fullmatch, texts))

    numeric = [name for name in columns if name not in NOT_FIELDS and is_numeric(name)]
    if len(numeric) != 1:
        choices = f"choose among {', '.join(numeric)}" if numeric else "none has only numbers"
        raise HsiError(f"{owner} need FIELD, the columns with the measured values: {choices}.")
    return numeric[0]


def _numbers(cells: Sequence[str], name: str) -> Vector:
    texts = list(map(_plain, cells))
    if wrong := next((text for text in texts if text and not NUMBER.fullmatch(text)), None):
        raise HsiError(
            f"The field “{name}” has “{wrong}”, which is no number: write plain numbers, with no "
            "units or thousands separators, or leave it blank. For classes, use hsi:classify."
        )
    with_commas = [text for text in texts if "," in text]
    has_whole_numbers = any("," not in text and text.strip("0") for text in texts)
    if with_commas and has_whole_numbers and all(map(GROUPED.fullmatch, with_commas)):
        raise HsiError(
            f"In the field “{name}”, the comma of “{with_commas[0]}” may mark thousands or "
            "decimals: write the numbers with no thousands separators, and a point for decimals."
        )
    return without_codes(np.array([float(text.replace(",", ".") or "nan") for text in texts]))
