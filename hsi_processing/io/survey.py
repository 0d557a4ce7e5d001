"""The first pass over a cube: what is missing, what is undeclared fill, and a sample."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Indices, Mask
from ..core.block import Block, Box, take_pixels
from ..core.sampling import Sample, random_keys
from .validity import flat_pixels

SAMPLE_SIZE = 6000


@dataclass
class Survey:
    with_data: int  # pixels that have a value in any band
    complete: int  # and in every band
    missing: Indices  # per band, among the pixels with any data
    flat: Counter[float]  # complete pixels with one value in every band, by that value
    fill: set[float]  # such values that reach the raster's edge
    samples: list[Sample]  # of complete pixels that are not flat, as stored
    occupied: list[Box]  # boxes with any data

    @staticmethod
    def of(
        block: Block, missing: Mask | None, inside: Mask, shape: tuple[int, int], seek_fill: bool
    ) -> "Survey":
        """`block` has every pixel of its box. Only those `inside` are counted."""
        pixels, inside = block.stored, inside.ravel()
        has_data = complete = np.ones(len(pixels), bool)
        counts = np.zeros(pixels.shape[1], np.int64)
        if missing is not None:
            has_data, complete = ~missing.all(axis=1), ~missing.any(axis=1)
            counts += take_pixels(missing, inside & has_data & ~complete).sum(axis=0)
        flat = flat_pixels(pixels) & complete if seek_fill else np.zeros(len(pixels), bool)
        fill, flats = set(), Counter[float]()
        if flat.any():
            edge = _edge(block.box, shape)
            fill = set(np.unique(pixels[flat & edge.ravel(), 0]).tolist())
            values, numbers = np.unique(pixels[flat & inside, 0], return_counts=True)
            flats.update(dict(zip(values.tolist(), numbers.tolist(), strict=True)))
        usable = np.flatnonzero(inside & complete & ~flat)
        positions = block.positions(shape[1])
        # Thinned to what a scene of this size may need, so that few pixels are copied.
        share = 4 * SAMPLE_SIZE / (shape[0] * shape[1])
        keys = random_keys(positions[usable], 0)
        chosen = usable[keys < share]
        with_data = int((inside & has_data).sum())
        return Survey(
            with_data,
            int((inside & complete).sum()),
            counts,
            flats,
            fill,
            [Sample(positions[chosen], take_pixels(pixels, chosen))],
            [block.box] * (with_data > 0),
        )

    def merge(self, other: "Survey") -> "Survey":
        self.with_data += other.with_data
        self.complete += other.complete
        self.missing += other.missing
        self.flat.update(other.flat)
        self.fill |= other.fill
        self.samples += other.samples
        self.occupied += other.occupied
        return self

    @property
    def fill_count(self) -> int:
        return sum(self.flat[value] for value in self.fill)

    @property
    def empty_bands(self) -> Mask:
        return self.missing > (self.with_data - self.fill_count) / 2


def _edge(box: Box, shape: tuple[int, int]) -> Mask:
    rows, columns = np.ogrid[box.row : box.row + box.height, box.column : box.column + box.width]
    return (rows == 0) | (rows == shape[0] - 1) | (columns == 0) | (columns == shape[1] - 1)
