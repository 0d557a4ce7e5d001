"""Which band of a map shows which measured quantity, and in what unit."""

import re

import numpy as np

from ..core.arrays import Vector
from ..core.errors import HsiError
from ..core.legend import name_key
from ..io.class_mapping import ClassMapping, read_mapping
from ..io.overlay import Overlay
from ..io.value_rasters import find_band, quantity_names

NAMELESS = re.compile(r"value|class|band \d+")
OWN_MATERIAL = re.compile(r"material \d+")  # which hsi:unmix found, and nobody has named
OVERSHOOT = 1.5  # of the whole: unconstrained fractions pass it
PERCENT_RATIOS = 20, 500  # between the means of percentages and of fractions

Pairs = dict[int, int]  # a quantity's index, and that of its band


def has_arbitrary_bands(raster: Overlay) -> bool:
    return all(OWN_MATERIAL.fullmatch(name_key(name)) for name in quantity_names(raster))


def pair_by_name(raster: Overlay, names: list[str], mapping: ClassMapping | None) -> Pairs:
    """By MAPPING and by name or, where one side has no names, in order."""
    band_names = quantity_names(raster)
    keys, band_keys = (list(map(name_key, side)) for side in (names, band_names))
    pairs = {at: band_keys.index(key) for at, key in enumerate(keys) if key in band_keys}
    for old, new in read_mapping(mapping or ""):
        band = find_band(raster, old)
        if not band or name_key(new) not in keys:
            raise HsiError(
                f"MAPPING cannot pair “{old}” with “{new}”: the map has {', '.join(band_names)}, "
                f"and the reference {', '.join(names)}."
            )
        pairs[keys.index(name_key(new))] = band.number - 1
    is_nameless = any(all(map(NAMELESS.fullmatch, side)) for side in (keys, band_keys))
    is_foreign = len(keys) == 1 and not raster.tags.has_quantities  # its band may be "prediction"
    if not pairs and len(keys) == len(band_keys) and (is_nameless or is_foreign):
        return {at: at for at in range(len(keys))}
    if not pairs:
        raise HsiError(
            f"{raster.title} has {', '.join(band_names)}, and the reference {', '.join(names)}: "
            f"say which is which in MAPPING, as in “{band_names[0]}={names[0]}”."
        )
    return dict(sorted(pairs.items()))


def pair_one_to_one(mapped: Vector, measured: Vector) -> Pairs:
    """For the highest sum of correlations. Each array is plots × its own columns."""
    from scipy.optimize import linear_sum_assignment

    def standardized(values: Vector) -> Vector:
        masked = np.ma.masked_invalid(values)
        return np.ma.filled((masked - masked.mean(axis=0)) / masked.std(axis=0), 0)

    likeness = standardized(measured).T @ standardized(mapped)
    quantities, bands = linear_sum_assignment(likeness, maximize=True)
    return dict(zip(quantities.tolist(), bands.tolist(), strict=True))


def unit_factor(mapped: Vector, measured: Vector) -> float:
    """100 for a map of fractions against percentages, 0.01 for the reverse, and otherwise 1."""
    is_pair = np.isfinite(mapped + measured)

    def is_in_percent(percentages: Vector, fractions: Vector) -> bool:
        fits = np.abs(fractions).max() <= OVERSHOOT and percentages.max() <= 100 * OVERSHOOT
        low, high = np.multiply(PERCENT_RATIOS, fractions.mean())
        return bool(fits and low < percentages.mean() < high)

    if is_in_percent(measured[is_pair], mapped[is_pair]):
        return 100
    return 0.01 if is_in_percent(mapped[is_pair], measured[is_pair]) else 1
