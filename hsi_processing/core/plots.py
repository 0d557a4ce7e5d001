"""Plots: places where quantities were measured. Each is one observation, whatever its size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Indices, Mask, Pixels, Vector, union
from .graphs import components
from .sampling import Sample, random_keys
from .targets import coordinates_of


@dataclass(frozen=True)
class Plots:
    names: list[str]  # of the quantities
    values: Vector  # plots × quantities; NaN where one was not measured
    # Pairs of a plot and one of its pixels, in order of position. Plots may share pixels.
    owners: Indices
    positions: Indices

    @staticmethod
    def of(names: list[str], values: Vector, owners: Indices, positions: Indices) -> "Plots":
        """From pairs in any order. Plots that have no pixel are left out."""
        order = np.argsort(positions, kind="stable")
        has_pixel = np.bincount(owners, minlength=len(values)) > 0
        numbers = np.cumsum(has_pixel) - 1
        return Plots(names, values[has_pixel], numbers[owners[order]], positions[order])

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def sizes(self) -> Indices:
        return np.bincount(self.owners, minlength=len(self))

    @property
    def pixels(self) -> Indices:
        """The positions under any plot, ascending."""
        return union([self.positions])

    @property
    def pixel_numbers(self) -> Indices:
        """Each pair's place among `pixels`."""
        return (np.diff(self.positions, prepend=-1) != 0).cumsum() - 1

    def with_pairs(self, keep: Mask) -> "Plots":
        return Plots.of(self.names, self.values, self.owners[keep], self.positions[keep])

    def subset(self, keep: Mask) -> "Plots":
        return self.with_pairs(keep[self.owners])

    def any(self, of_pairs: Mask) -> Mask:
        """For each plot, whether something holds of any of its pixels."""
        return np.bincount(self.owners, of_pairs, minlength=len(self)) > 0

    def centres(self, scene_width: int) -> Indices:
        """Plots × (row, column)."""
        coordinates = coordinates_of(self.positions, scene_width)
        sums = [np.bincount(self.owners, axis, minlength=len(self)) for axis in coordinates.T]
        return np.rint(np.column_stack(sums) / self.sizes[:, None]).astype(np.int64)

    def means(self, sample: Sample) -> Pixels:
        """Each plot's mean of a sample that has all of their pixels."""
        rows = np.searchsorted(sample.positions, self.positions)
        if len(rows) == len(self):  # points
            return sample.pixels[rows[np.argsort(self.owners)]].astype(np.float32, copy=False)
        from scipy.sparse import csr_array

        weights = csr_array(
            (1 / self.sizes[self.owners], (self.owners, rows)),
            shape=(len(self), len(sample.positions)),
        )
        return (weights @ sample.pixels).astype(np.float32)

    def with_at_most(self, n_pixels: int, seed: int) -> "Plots":
        """With a sample of each large plot, so that all have about `n_pixels` together."""
        if len(self.positions) <= n_pixels:
            return self
        order = np.lexsort((random_keys(self.positions, seed), self.owners))
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order)) - np.repeat(
            self.sizes.cumsum() - self.sizes, self.sizes
        )
        return self.with_pairs(ranks < max(n_pixels // len(self), 1))

    def linked(self, places: Indices) -> Indices:
        """Each plot's group, from 0, where plots with pixels in one of some places are joined.

        `places` numbers the place of each pair from 0.
        """
        n_nodes = len(self) + int(places.max()) + 1
        groups = components(self.owners, len(self) + places, n_nodes)
        return np.unique(groups[: len(self)], return_inverse=True)[1]

    @property
    def sites(self) -> Indices:
        """Each plot's site, from 0. Plots that share a pixel are one site."""
        if np.diff(self.positions).all():
            return np.arange(len(self))
        return self.linked(self.pixel_numbers)


def measured_together(values: Vector) -> list[tuple[Mask, Indices]]:
    """The rows and the columns of each set of quantities that have the same blanks."""
    is_measured = np.isfinite(values)
    columns_by_rows: dict[bytes, list[int]] = {}
    for column, rows in enumerate(is_measured.T):
        columns_by_rows.setdefault(rows.tobytes(), []).append(column)
    return [(is_measured[:, found[0]], np.array(found)) for found in columns_by_rows.values()]
