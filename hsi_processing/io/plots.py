"""LABELS with measured values: points, polygons or a raster, as plots on a grid."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.errors import HsiError
from ..core.legend import name_key
from ..core.limits import MAX_QUANTITIES
from ..core.plots import Plots
from ..core.runtime import log
from .class_map import strips
from .grid import Grid
from .labels import NO_FEATURES, NO_OVERLAP, NOT_FIELDS, LabelSource
from .measurements import read_measurements
from .overlay import Overlay
from .sample_design import DESIGN_FIELD
from .value_rasters import read_plot_raster
from .vector_files import is_vector
from .vectors import read_geometries
from .zones import Zones


class Measured(NamedTuple):
    plots: Plots
    n_blank: int = 0  # values
    n_outside: int = 0  # features that have a value, but no pixel
    has_design: bool = False  # they were drawn by hsi:samplepoints


def read_plots(source: LabelSource, grid: Grid, likely_fields: Sequence[str] = ()) -> Measured:
    """Without FIELD, those of `likely_fields` that a layer has are read."""
    if is_vector(source.source):
        table = read_geometries(source.source, grid)
        keys = set(map(name_key, likely_fields))
        likely = "".join(f"{name};" for name in table.columns if name_key(name) in keys)
        measured = _from_features(table, source.field or likely, grid)
    else:
        raster = Overlay(source.source, grid)
        measured = Measured(read_plot_raster(raster, source.field, source.zero_is_class))
    if not len(measured.plots):
        raise HsiError(NO_OVERLAP)
    if measured.n_outside:
        log.warning("Dropped %d plots that lie outside the raster.", measured.n_outside)
    return measured


def _from_features(table: Any, field: str | None, grid: Grid) -> Measured:
    """`table` has a row for each part of a feature, and the parts are one plot."""
    if not len(table):
        raise HsiError(NO_FEATURES)
    _, firsts, features = np.unique(table["_feature"], return_index=True, return_inverse=True)
    fields = table.iloc[firsts].drop(columns=list(NOT_FIELDS), errors="ignore")
    columns = fields.astype("string").fillna("").to_dict("list")
    names, values = read_measurements(columns, field, owner="The labels")
    if len(names) > MAX_QUANTITIES:
        raise HsiError(f"FIELD lists {len(names)} quantities, and the limit is {MAX_QUANTITIES}.")
    has_value = np.isfinite(values).any(axis=1)
    is_kept = has_value[features]
    zones = Zones(table["_shape"].to_numpy()[is_kept], features[is_kept])
    owners, positions = [], []
    for strip in strips(grid):
        found, offsets = zones.pixels_in(strip)
        owners.append(found)
        positions.append(offsets + strip.row * strip.width)
    plots = Plots.of(names, values, np.concatenate(owners), np.concatenate(positions))
    return Measured(
        plots,
        n_blank=int(np.isnan(values).sum()),
        n_outside=int(has_value.sum()) - len(plots),
        has_design=DESIGN_FIELD in table and bool(table[DESIGN_FIELD].notna().any()),
    )
