"""Of labels that are too many to hold, the pixels that a review looks at."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core.arrays import Indices, Mask, union
from ..core.block import Box
from ..core.sampling import random_keys
from ..core.scene import Scene
from ..io.class_map import positions_in
from ..io.cube import Cube
from ..io.label_samples import valid_pixels
from ..io.label_stream import on_strips
from ..labelling.review import MIN_PATCH_PIXELS
from ..labelling.suggestions import CLEARANCE, squares_around
from ..reports.thumbnail import Thumbnail

DRAWN_PIXELS = 200_000  # of all rows together
MIN_DRAWN = 5 * MIN_PATCH_PIXELS  # of a row, on average: so chance leaves a review enough


class Pairs(NamedTuple):
    """Of a row of a layer, and a pixel under it."""

    rows: Indices
    positions: Indices
    is_labelled: Mask  # with that row's class; it may have none, or another may contest the pixel

    def subset(self, keep: Mask) -> "Pairs":
        return Pairs(self.rows[keep], self.positions[keep], self.is_labelled[keep])

    @staticmethod
    def joined(parts: list["Pairs"]) -> "Pairs":
        return Pairs(*map(np.concatenate, zip(*parts, strict=True)))


def thinned_pairs(
    pairs_in: Callable[[Box], Pairs], n_rows: int, cube: Cube, seed: int
) -> tuple[Pairs, Indices]:
    """With the number of labelled valid pixels that each row has in all.

    It keeps the pixels that a review would draw from them all, those that its picture shows, and
    those around the places that it may suggest.
    """
    grid = cube.grid
    valid = valid_pixels(Scene(cube))

    def usable_in(strip: Box) -> tuple[Pairs, Mask]:
        pairs = pairs_in(strip)
        is_valid = valid.get(strip).ravel()[pairs.positions - strip.row * strip.width]
        return pairs, pairs.is_labelled & is_valid

    def count(strip: Box) -> Indices:
        pairs, is_usable = usable_in(strip)
        return np.bincount(pairs.rows[is_usable], minlength=n_rows)

    n_pixels = sum(on_strips(count, grid), start=np.zeros(n_rows, np.int64))
    n_used_rows = int(np.count_nonzero(n_pixels)) or 1
    quota = max(DRAWN_PIXELS / n_used_rows, MIN_DRAWN)
    chances = quota / np.maximum(n_pixels, 1)
    around = union([squares_around(cube.sample.positions, CLEARANCE, grid.shape).ravel()])
    step = Thumbnail(grid.shape).step

    def thin(strip: Box) -> Pairs:
        pairs, is_usable = usable_in(strip)
        is_spared = np.zeros(strip.shape, bool)
        is_spared[-strip.row % step :: step, ::step] = True
        is_spared.flat[positions_in(strip, around)[1]] = True
        is_drawn = is_usable & (random_keys(pairs.positions, seed) < chances[pairs.rows])
        return pairs.subset(is_drawn | is_spared.ravel()[pairs.positions - strip.row * strip.width])

    return Pairs.joined(list(on_strips(thin, grid))), n_pixels
