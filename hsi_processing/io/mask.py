"""MASK: polygons, or a raster that is not zero inside."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..core.arrays import Mask
from ..core.block import Box
from ..core.errors import HsiError
from .grid import Grid
from .overlay import Overlay
from .vector_files import is_vector
from .vectors import covered, read_geometries


def open_mask(source: Any, grid: Grid) -> Callable[[Box], Mask]:
    """A function that tells which pixels of a box of `grid` lie inside the mask."""
    if not is_vector(source):
        return partial(_not_zero, Overlay(source, grid))
    shapes = read_geometries(source, grid)["_shape"].to_numpy()
    if not len(shapes):
        raise HsiError("MASK has no features: draw polygons in it, or leave it out.")
    return partial(covered, shapes)


def both_masks(
    first: Callable[[Box], Mask] | None, second: Callable[[Box], Mask]
) -> Callable[[Box], Mask]:
    return second if first is None else lambda box: first(box) & second(box)


def _not_zero(overlay: Overlay, box: Box) -> Mask:
    return overlay.read(box).filled(0) != 0
