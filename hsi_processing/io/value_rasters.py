"""Rasters of quantities, with a named band each: measured ones, and maps."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..core.arrays import Indices, Mask, Pixels
from ..core.bands import Band
from ..core.block import Box
from ..core.errors import HsiError
from ..core.executor import on_threads
from ..core.legend import name_key
from ..core.limits import MAX_MEASURED_PIXELS, MAX_QUANTITIES
from ..core.patches import find_patches
from ..core.plots import Plots
from ..core.runtime import log
from ..core.sampling import Sample
from ..core.targets import coordinates_of
from .class_map import WORKING_COPIES, positions_in
from .dataset import open_raster
from .grid import Grid
from .label_rasters import worth_a_label
from .labels import listed_fields
from .layout import plan_boxes
from .measurements import without_codes
from .overlay import Overlay
from .tags import Tags
from .writer import create_raster

MOSTLY = 0.5
PREVIEW_SIDE = 500  # pixels; enough to tell whether most of a raster is 0


def quantity_names(raster: Overlay) -> list[str]:
    nameless = "Value" if len(raster.bands) == 1 else "Band {}"
    return [band.name or nameless.format(band.number) for band in raster.bands]


def find_band(raster: Overlay, name: str) -> Band | None:
    """By its name or, failing that, its number."""
    by_key = {str(band.number): band for band in raster.bands}
    by_key |= dict(zip(map(name_key, quantity_names(raster)), raster.bands, strict=True))
    return by_key.get(name_key(name))


def read_plot_raster(raster: Overlay, field: str | None, zero_is_value: bool) -> Plots:
    """FIELD chooses among several bands."""
    if raster.tags.has_text_classes:
        raise HsiError(f"{raster.title} holds classes, not measured values: use hsi:classify.")
    bands = _chosen_bands(raster, field)
    zero_is_blank = not zero_is_value and _is_zero_background(raster)
    found: list[Sample] = []
    n_found = 0
    for part in _measured_pixels(raster, bands, zero_is_blank):
        n_found += len(part.positions)
        found.append(part)
        if sum(len(one.positions) for one in found) > 2 * MAX_MEASURED_PIXELS:
            found = [Sample.joined(found).thinned(MAX_MEASURED_PIXELS, seed=0)]
    positions, values = Sample.joined(found).thinned(MAX_MEASURED_PIXELS, seed=0)
    if len(positions) < n_found:
        log.info("Using a sample of %s of the %s pixels.", f"{len(positions):,}", f"{n_found:,}")
    coordinates = coordinates_of(positions, raster.grid.width)
    owners = _plots_of(coordinates, values) if n_found else positions
    by_plot = np.empty((owners.max(initial=-1) + 1, len(bands)))
    by_plot[owners] = values
    names = dict(zip(raster.bands, quantity_names(raster), strict=True))
    return Plots.of([names[band] for band in bands], by_plot, owners, positions)


def _chosen_bands(raster: Overlay, field: str | None) -> list[Band]:
    names = quantity_names(raster)
    wanted = listed_fields(field, names) if len(names) > 1 else []
    bands = [find_band(raster, name) for name in wanted] or list(raster.bands)
    if None in bands:
        raise HsiError(
            f"{raster.title} has no band “{wanted[bands.index(None)]}”: choose among "
            f"{', '.join(names)}, or leave FIELD empty for all."
        )
    if len(bands) > MAX_QUANTITIES:
        raise HsiError(
            f"{raster.title} has {len(bands)} bands, and the limit is {MAX_QUANTITIES} quantities: "
            "give a raster of labels, or choose bands in FIELD."
        )
    return list(dict.fromkeys(filter(None, bands)))


def _is_zero_background(raster: Overlay) -> bool:
    """Whether 0 in every band means no value, as tools that rasterize plots leave it."""
    if raster.has_nodata:
        return False
    height, width = raster.own_grid.shape
    step = math.ceil(max(height, width) / PREVIEW_SIDE)
    with open_raster(raster.name) as dataset:
        shape = math.ceil(height / step), math.ceil(width / step)
        preview = dataset.read(out_shape=shape, masked=True).astype(float).filled(np.nan)
    if np.isnan(without_codes(preview)).any() or (preview == 0).all(axis=0).mean() <= MOSTLY:
        return False
    if len(raster.bands) == 1 or raster.is_finer:
        raise HsiError(
            f"Most of {raster.title} is 0, which may be a measured value or none: declare its "
            "nodata value, as 0 if that means no value, and otherwise as one such as -9999."
        )
    log.warning("Pixels of %s that are 0 in every band are taken to have no values.", raster.title)
    return True


def _strips(grid: Grid, n_bands: int) -> list[Box]:
    return plan_boxes(grid.shape, (1, grid.width), WORKING_COPIES * n_bands, halo=0)


def _measured_pixels(raster: Overlay, bands: list[Band], zero_is_blank: bool) -> Iterator[Sample]:
    def read(strip: Box) -> Sample:
        values = without_codes(raster.read_values(strip, bands)).reshape(-1, len(bands))
        has_value = np.isfinite(values).any(axis=1)
        if zero_is_blank:
            has_value &= raster.read_values(strip, raster.bands).any(axis=2).ravel()
        offsets = np.flatnonzero(has_value)
        if raster.is_finer and len(offsets):
            coordinates = coordinates_of(offsets, strip.width)
            shares = raster.labelled_shares(strip, background=[]).flat[offsets]
            offsets = offsets[worth_a_label(coordinates, np.zeros_like(offsets), shares)]
        return Sample(offsets + strip.row * strip.width, values[offsets])

    return on_threads(read, _strips(raster.grid, len(bands)))


def _plots_of(coordinates: Indices, values: Pixels) -> Indices:
    """Each pixel's plot: its patch of equal values, unless that is a chance run in a whole map."""
    bits = np.ascontiguousarray(values, np.float32).view(np.uint32).astype(np.int64)
    keys = bits @ np.random.default_rng(seed=0).integers(2**62, size=values.shape[1])
    patches = find_patches(coordinates, keys)
    patch_sizes = np.bincount(patches)
    if (patch_sizes > 1).mean() > MOSTLY:
        return patches
    areas = find_patches(coordinates, np.zeros_like(keys))
    stands_alone: Mask = patch_sizes[patches] == np.bincount(areas)[areas]
    own_numbers = len(patch_sizes) + np.arange(len(patches))
    return np.unique(np.where(stands_alone, patches, own_numbers), return_inverse=True)[1]


def read_values_at(raster: Overlay, bands: Sequence[Band], positions: Indices) -> Sample:
    """At ascending positions, with NaN where a band has no value."""

    def read(strip: Box) -> Pixels:
        _, offsets = positions_in(strip, positions)
        if not len(offsets):
            return np.empty((0, len(bands)), np.float32)
        return without_codes(raster.read_values(strip, bands).reshape(-1, len(bands))[offsets])

    return Sample(positions, np.vstack(list(on_threads(read, _strips(raster.grid, len(bands))))))


def write_plots(path: Path, grid: Grid, plots: Plots, tags: Tags) -> None:
    """A pixel of several plots is left out, unless one has no other: then it has their mean."""
    is_own = np.bincount(plots.pixel_numbers)[plots.pixel_numbers] == 1
    is_needed = np.bincount(plots.pixel_numbers, ~plots.any(is_own)[plots.owners]) > 0
    plots = plots.with_pairs(is_own | is_needed[plots.pixel_numbers])
    n_bands = len(plots.names)
    with create_raster(path, grid, n_bands, "float32", np.nan, tags, compress="deflate") as writer:
        writer.dataset.descriptions = plots.names
        for strip in _strips(grid, n_bands):
            here, offsets = positions_in(strip, plots.positions)
            values = plots.values[plots.owners[here]]
            sums, counts = np.zeros((2, strip.height * strip.width, n_bands))
            np.add.at(sums, offsets, np.nan_to_num(values))
            np.add.at(counts, offsets, np.isfinite(values))
            means = sums / np.where(counts, counts, np.nan)
            writer.write(strip, means.astype(np.float32).reshape(*strip.shape, n_bands))
