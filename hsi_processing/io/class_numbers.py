"""Tells numbers that stand for classes from ones that were measured, such as percentages."""

import re
from collections.abc import Sequence

import numpy as np

from ..core.arrays import Indices
from ..core.errors import NotClasses
from ..core.patches import find_patches
from ..core.targets import Labels, coordinates_of
from .point_tables import NUMBER

CLASS_FIELD = re.compile(r"class|code|label|type|categ|klass|(?<![a-z])(id|lc|lulc|clc)(?![a-z])")
SHARE_FIELD = re.compile(r"%|percent|prozent|fraction|(?<![a-z])(pct|perc)")
MIN_LONE_VALUES = 10  # so many that hardly repeat are no legend
MIN_FREE_PERCENTAGES = 31
MIN_ROUND_PERCENTAGES = 15  # in steps of five; legends that count in tens have fewer
MIN_SPANNING_PERCENTAGES = 5  # in such steps, with both 0 and 100
MAX_LONE_CODES, MAX_DECIMAL_CODES = 20, 40  # more decimals, if they hardly repeat or at all
NEARLY_100 = 95
MAX_SPARSENESS = 4  # of a legend that is numbered from 1, a user may have labelled one in so many
MAX_GAPS = 0.25  # of the ids in a numbering, for classes that a scene lacks


def require_classes(observed: Indices, owner: str, field: str = "") -> None:
    """`observed` has the number of each feature or patch."""
    ids, counts = np.unique(observed, return_counts=True)
    if _look_measured(ids, counts, field.lower()):
        raise NotClasses(
            f"{owner} has {len(ids)} different numbers from {ids[0]} to {ids[-1]}, which look like "
            "measurements and not like classes: map a quantity with hsi:regress. If they are "
            "classes, set NUMBERS_ARE_CLASSES."
        )


def require_no_typed_measurements(texts: Sequence[str], field: str) -> None:
    """`texts` has each feature's value. Codes may be 1.1 and 1.2, but are not 0.5, 2.0 or -1.5."""
    plain = [text.removesuffix("%").strip() for text in texts]
    if not plain or not all(map(NUMBER.fullmatch, plain)):
        return
    values = np.array([float(text.replace(",", ".")) for text in plain])
    is_whole = values % 1 == 0
    if is_whole.all():
        hint = "%" if plain != list(texts) else ""
        if np.abs(values).max() < 2**31:
            require_classes(values.astype(np.int64), f"The field “{field}”", field + hint)
        return
    has_point_zero = any(re.search(r"[.,]0+$", text) for text in plain)
    are_many = len(set(plain)) > min(max(len(plain) / 2, MAX_LONE_CODES), MAX_DECIMAL_CODES)
    if (values.min() < 1 or has_point_zero or are_many) and not CLASS_FIELD.search(field.lower()):
        raise NotClasses(
            f"The field “{field}” has values such as {values[~is_whole][0]:g}, which are not class "
            "ids: map a continuous quantity with hsi:regress. If they are codes, make them text "
            "and set NUMBERS_ARE_CLASSES."
        )


def require_patches_of_classes(labels: Labels, scene_width: int, owner: str) -> None:
    """Of a raster, where a patch stands for a feature."""
    ids = np.array(labels.legend.ids)
    if _look_measured(ids, np.ones_like(ids), field=""):  # which spares most rasters the search
        patches = find_patches(coordinates_of(labels.positions, scene_width), labels.classes)
        _, firsts = np.unique(patches, return_index=True)
        require_classes(ids[labels.classes[firsts]], owner)


def _look_measured(ids: Indices, counts: Indices, field: str) -> bool:
    if SHARE_FIELD.search(field):
        return len(ids) > 2
    if CLASS_FIELD.search(field) or len(ids) < MIN_SPANNING_PERCENTAGES:
        return False
    is_percentage = ids[0] >= 0 and ids[-1] <= 100
    if is_percentage and not (ids % 5).any():
        return len(ids) >= MIN_ROUND_PERCENTAGES or (ids[0] == 0 and ids[-1] == 100)
    is_dense = ids[-1] - ids[0] < (1 + MAX_GAPS) * len(ids)
    if is_dense and not (is_percentage and ids[-1] >= NEARLY_100 and ids[0] <= 1):
        return False
    is_scattered = ids[0] < 0 or ids[-1] > MAX_SPARSENESS * len(ids)
    hardly_repeat = is_scattered and len(ids) >= MIN_LONE_VALUES and np.median(counts) == 1
    return bool(hardly_repeat or (is_percentage and len(ids) >= MIN_FREE_PERCENTAGES))
