"""Reference labels as a probability sample of a map. One that cannot be is refused."""

import numpy as np

from ..assessment.coverage import is_implausibly_empty, largest_gap
from ..assessment.design_based import (
    Design,
    centre_pixels,
    post_strata,
    sampling_units,
    units_by_stratum,
)
from ..core.arrays import Indices, Mask, Vector
from ..core.errors import HsiError
from .scoring import Examined

REMEDY = (
    "Sample the whole map, or clip the map to the area that was sampled, or set SAMPLING=none to "
    "score just these pixels."
)


def design_of(
    examined: Examined, scored: Mask, coordinates: Indices, sampling: str, of_points: bool
) -> Design:
    """Strata are the map's classes. A simple sample is stratified by them afterwards."""
    reading = examined.reading
    classes = examined.mapped[scored]
    sites = sampling_units(coordinates)
    units = np.arange(len(classes)) if of_points else sites
    if sampling == "stratified":  # a plot was drawn by its centre, whatever else it covers
        classes = classes[centre_pixels(units, coordinates)][units]
    n_units = units_by_stratum(units, classes, len(reading.legend))
    area_shares = reading.areas / reading.areas.sum()
    for index in np.flatnonzero(n_units == 0):
        name = reading.legend.names[index]
        if sampling == "stratified":
            raise HsiError(
                f"The map class {name} has no reference pixel, so the sample is not stratified by "
                "map class: add samples there, or change SAMPLING."
            )
        if is_implausibly_empty(area_shares[index], int(units.max()) + 1):
            raise HsiError(
                f"The map class {name} covers {area_shares[index]:.0%} of the map and has no "
                f"reference pixel, so this is no random sample of it. {REMEDY}"
            )
    # Each class's chance of being drawn, for the same area.
    chances = (
        n_units / n_units.sum() / area_shares if sampling == "stratified" else np.ones(len(n_units))
    )
    _, firsts = np.unique(sites, return_index=True)
    _require_no_gap(examined, chances, coordinates[firsts])
    if not examined.trained[scored].any():
        _require_training_fields(examined, chances, len(firsts))
    strata = np.arange(len(n_units)) if sampling == "stratified" else post_strata(n_units)
    return Design(units, strata[classes], np.bincount(strata, reading.areas))


def _require_no_gap(examined: Examined, chances: Vector, units: Indices) -> None:
    reading = examined.reading
    step = reading.picture_step
    gap = largest_gap(np.append(chances, 0)[reading.picture], units // step)
    if gap:
        raise HsiError(
            f"No reference lies in rows {gap.rows.start * step:,} to {gap.rows.stop * step:,} and "
            f"columns {gap.columns.start * step:,} to {gap.columns.stop * step:,} of the map, "
            f"where {gap.share:.0%} of a random sample would, so it is none. {REMEDY}"
        )


def _require_training_fields(examined: Examined, chances: Vector, n_units: int) -> None:
    if not examined.n_training:
        return
    reading = examined.reading
    with_nodata = np.append(chances, 0)
    in_training = with_nodata[reading.at(examined.training_sample)].mean() * examined.n_training
    in_map = with_nodata[reading.picture].mean() * np.prod(examined.raster.grid.shape)
    if is_implausibly_empty(in_training / in_map, n_units):
        raise HsiError(
            f"No reference lies on a training pixel, where {in_training / in_map:.0%} of a random "
            "sample would. A sample must keep the points that fall there, to describe the whole "
            "map: put them back, or set SAMPLING=none to score just these pixels."
        )
