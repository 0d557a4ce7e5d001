"""Joins cubes into a mosaic that has exactly the pixels which each gives alone."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..core.arrays import Image
from ..core.bands import Band, find_bands, numbered_bands
from ..core.block import Block, Box
from ..core.errors import HsiError
from ..core.runtime import part_of_progress, phase
from ..core.scene import Scene
from ..io.cube import Cube
from ..io.header import Header
from ..io.importing.opening import as_readable
from ..io.mosaic import Tile, write_mosaic
from ..io.staging import scratch_folder
from ..io.tags import Tags
from ..io.writer import create_cube, write_valid_mask
from .provenance import stamped

BRIGHT_PERCENTILE = 99
# Between the bright pixels of two tiles. Percent beside fractions make 100, and land beside
# nothing but water about 20.
OTHER_UNIT_RATIO = 50


def join_cubes(path: Path, sources: Sequence[Any], folder: Path) -> list[Band]:
    """Writes the mosaic and its side files, which will then be moved to `folder`."""
    tiles: list[Tile] = []
    levels: list[tuple[float, str]] = []  # and titles, which several tiles may share
    for index, source in enumerate(sources):
        with (
            part_of_progress(index, len(sources)),
            scratch_folder() as scratch,
            as_readable(source, scratch / "tile", wants_bands=True) as readable,
        ):
            cube = Cube(readable)
            first = tiles[0].header if tiles else cube.header
            _require_place(cube, first)
            bands = _matching_bands(cube, first.bands)
            with phase(0, 0.5):
                cube.choose(None)
            level = np.percentile(np.abs(cube.sample.pixels), BRIGHT_PERCENTILE)
            levels.append((float(level), cube.title))
            _require_one_unit(levels)
            bands = [replace(band, bad=band not in cube.used) for band in bands]
            with phase(0.5, 1):
                stem = f"{path}.{index + 1}"
                tiles.append(_tile(cube, bands, stem, is_passing=readable is not source))
    bands = [
        replace(band, bad=any(tile.bands[index].bad for tile in tiles))
        for index, band in enumerate(tiles[0].header.bands)
    ]
    if all(band.bad for band in bands):
        raise HsiError("No band is good in all the cubes: give cubes of one sensor.")
    write_mosaic(path, tiles, bands, stamped(Tags()), folder)
    return bands


def _require_place(cube: Cube, first: Header) -> None:
    if not cube.grid.transform or bool(cube.grid.crs) != bool(first.grid.crs):
        raise HsiError(
            f"{cube.title} is not on a map grid, so it has no place in a mosaic: georeference and "
            "warp it."
        )


def _matching_bands(cube: Cube, wanted: Sequence[Band]) -> list[Band]:
    try:
        return find_bands(wanted, len(wanted), cube.bands)
    except HsiError:
        raise HsiError(
            f"{cube.title} lacks bands that the first cube has: give cubes of one sensor."
        ) from None


def _require_one_unit(levels: list[tuple[float, str]]) -> None:
    lowest, darkest = min(levels)
    highest, brightest = max(levels)
    ratio = highest / lowest if lowest else math.nan
    if ratio > OTHER_UNIT_RATIO:
        raise HsiError(
            f"The values of {brightest} are {ratio:,.0f} times those of {darkest}, so they are in "
            "other units: declare the scale of one with DIVISOR in hsi:importcube."
        )


def _tile(cube: Cube, bands: list[Band], stem: str, is_passing: bool) -> Tile:
    """With a mask of its valid pixels, unless all are. A cube that `is_passing` is copied."""
    if is_passing or cube.n_bridged:
        copy = Path(f"{stem}.tif")
        _write_valid_pixels(copy, cube)
        return Tile(str(copy), replace(cube.header, scale=1, offset=0), bands, "float32", stem)
    tile = Tile(cube.name, cube.header, bands, cube.reader.dtype.name, stem)
    if cube.n_pixels == math.prod(cube.shape):
        return tile
    mask = Path(f"{stem}.mask.tif")
    write_valid_mask(mask, cube.grid, Scene(cube))
    return tile._replace(mask=mask)


def _write_valid_pixels(path: Path, cube: Cube) -> None:
    slots = [band.number - 1 for band in cube.used]
    bands = numbered_bands(cube.bands[-1].number)

    def image_of(block: Block) -> tuple[Box, Image]:
        values = np.full((len(block.stored), len(bands)), np.nan, np.float32, order="F")
        values[:, slots] = block.pixels
        return block.box, block.to_image(values, fill=np.nan)

    scene = Scene(cube, reserved_features=len(bands))
    with create_cube(path, cube.grid, bands, stamped(Tags()), scene.boxes()) as writer:
        for box, image in scene.map(image_of):
            writer.write(box, image)
