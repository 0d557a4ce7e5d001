"""Labels with too many pixels to hold: read strip by strip, with a sample that stands for them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.block import Box
from ..core.executor import on_threads
from ..core.legend import Legend
from ..core.limits import MAX_HELD_LABELS
from ..core.patches import are_mostly_shared, count_edges
from ..core.strip_patches import PatchJoiner, StripPatches
from ..core.targets import Labels
from .class_map import class_values, count_ids, look_up, positions_in
from .class_table import read_class_table
from .grid import Grid
from .label_rasters import MOSTLY
from .labels import Classified
from .overlay import Masked, Overlay

T = TypeVar("T")
Places = NDArray[np.int16]  # height × width: each pixel's place in a legend, or −1
STRIP_PIXELS = 2**19  # fixed, so that nothing that is found depends on the memory budget
BYTES_PER_PIXEL = 80  # of a strip at work
SAMPLED_SHARE = 0.4  # of the labels that could be held


def label_strips(grid: Grid) -> list[Box]:
    height = max(STRIP_PIXELS // grid.width, 1)
    tops = range(0, grid.height, height)
    return [Box(top, 0, min(height, grid.height - top), grid.width) for top in tops]


def on_strips(task: Callable[[Box], T], grid: Grid) -> Iterator[T]:
    return on_threads(task, label_strips(grid), STRIP_PIXELS * BYTES_PER_PIXEL)


class Patches(NamedTuple):
    """Each is numbered after the first of its pieces; see `PatchJoiner`."""

    of_pieces: Indices
    firsts: list[int]  # each strip's first piece
    at_positions: Indices


@dataclass(frozen=True)
class LabelStream:
    grid: Grid
    places: Callable[[Box], Places]
    sample: Labels  # one pixel of each square of `step` pixels a side, with the whole legend
    step: int
    strays: Indices  # positions over classes, of a few pixels of the classes that it missed
    is_wall_to_wall: bool
    counts: Indices  # of each class's pixels

    @staticmethod
    def of(
        grid: Grid, places: Callable[[Box], Places], n_pixels: float, legend: Legend, is_text: bool
    ) -> "LabelStream":
        """`n_pixels` is about how many are labelled."""
        step = math.ceil(math.sqrt(n_pixels / (SAMPLED_SHARE * MAX_HELD_LABELS)))
        generator = np.random.default_rng(seed=0)

        def one_in_each_step(length: int) -> Indices:  # an even spacing could meet a crop's rows
            starts = np.arange(0, length, step)
            return generator.integers(starts, np.minimum(starts + step, length))

        rows, columns = map(one_in_each_step, grid.shape)

        def survey(strip: Box) -> tuple[Indices, ...]:
            """The sample and the strays, as positions over classes; the edges; the counts."""
            image = places(strip)
            own = rows[(rows >= strip.row) & (rows < strip.row + strip.height)] - strip.row
            offsets = (own[:, None] * grid.width + columns).ravel()
            offsets = offsets[image.flat[offsets] >= 0]
            counts = np.bincount(image.ravel() + 1, minlength=len(legend) + 1)[1:]
            missed = np.setdiff1d(np.flatnonzero(counts), image.flat[offsets])
            strays = np.array([np.argmax(image == index) for index in missed], np.int64)
            sampled, unsampled = (
                np.array([one + strip.row * grid.width, image.flat[one]])
                for one in (offsets, strays)
            )
            return sampled, unsampled, count_edges(image), counts

        sampled, unsampled, edges, counts = zip(*on_strips(survey, grid), strict=True)
        positions, classes = np.hstack(sampled)
        strays = np.hstack(unsampled)
        return LabelStream(
            grid,
            places,
            Labels(positions, classes, legend, is_text),
            step,
            strays[:, ~np.isin(strays[1], classes)],
            is_wall_to_wall=are_mostly_shared(*np.sum(edges, axis=0)),
            counts=np.sum(counts, axis=0),
        )

    @property
    def sample_of_every_class(self) -> Labels:
        sample = self.sample
        found = np.hstack([[sample.positions, sample.classes], self.strays])
        positions, classes = found[:, np.argsort(found[0])]
        return replace(sample, positions=positions, classes=classes)

    def relabelled(self, sample: Labels, targets: Indices) -> "LabelStream":
        """With each class's new place in the legend of a new `sample`."""
        entries = np.append(targets, -1).astype(np.int16)
        strays = np.array([self.strays[0], targets[self.strays[1]]])

        def places(box: Box) -> Places:
            return entries[self.places(box)]

        counts = np.bincount(targets, self.counts, sample.n_classes).astype(np.int64)
        return replace(self, sample=sample, strays=strays, places=places, counts=counts)

    def within(self, inside: Callable[[Box], Mask]) -> "LabelStream":
        """Of fewer pixels, which are sampled more closely."""

        def places(box: Box) -> Places:
            return np.where(inside(box), self.places(box), np.int16(-1))

        n_pixels = sum(on_strips(lambda strip: np.count_nonzero(places(strip) >= 0), self.grid))
        sample = self.sample
        return LabelStream.of(
            self.grid, places, max(int(n_pixels), 1), sample.legend, sample.is_text
        )

    def with_row_above(self, strip: Box) -> Places:
        """As `PatchJoiner` takes strips."""
        top = max(strip.row - 1, 0)
        return self.places(strip._replace(row=top, height=strip.row + strip.height - top))

    def patches(self, positions: Indices) -> "Patches":
        """`positions` ascend, and are labelled."""
        joiner = PatchJoiner()
        found = []
        by_strip = on_strips(lambda strip: StripPatches.of(self.with_row_above(strip)), self.grid)
        for strip, patches in zip(label_strips(self.grid), by_strip, strict=True):
            offsets = positions_in(strip, positions)[1] + min(strip.row, 1) * strip.width
            found.append(joiner.firsts[-1] + patches.at(offsets))
            joiner.add(patches)
        of_pieces = np.arange(joiner.firsts[-1])
        pieces, firsts = joiner.joined()
        of_pieces[pieces] = firsts
        return Patches(of_pieces, joiner.firsts, at_positions=of_pieces[np.concatenate(found)])

    def painted(
        self, patches: "Patches", of_pieces: NDArray[Any], unlabelled: Any
    ) -> Callable[[Box], NDArray[Any]]:
        """What gives the image of a strip, from a value for each piece of some `patches`."""
        strips = label_strips(self.grid)

        def image(strip: Box) -> NDArray[Any]:
            index = strips.index(strip)
            own = np.append(
                of_pieces[patches.firsts[index] : patches.firsts[index + 1]], unlabelled
            )
            return own[StripPatches.of(self.with_row_above(strip)).image()][-strip.height :]

        return image

    def at(self, positions: Indices) -> Indices:
        """The places at some positions in any order, or −1."""
        found = np.full(len(positions), -1)
        for strip in label_strips(self.grid):
            offsets = positions - strip.row * strip.width
            here = (offsets >= 0) & (offsets < strip.height * strip.width)
            if here.any():
                found[here] = self.places(strip).flat[offsets[here]]
        return found


def stream_of_raster(raster: Overlay, background: list[int]) -> LabelStream | None:
    """None if its labels can be held."""
    if math.prod(raster.grid.shape) <= MAX_HELD_LABELS:
        return None

    def read(box: Box) -> Masked:
        block, shares = raster.read_classes(box, background)
        return block if shares is None else np.ma.masked_where(shares < MOSTLY, block)

    seen: set[int] = set()
    n_pixels = 0
    for present, counts in on_strips(lambda box: count_ids(read(box), raster.title), raster.grid):
        class_values(present, raster.title, seen)
        n_pixels += counts.sum()
    if n_pixels <= MAX_HELD_LABELS:
        return None
    legend = Legend.of(sorted(seen), *read_class_table(raster.name))
    entries = np.append(np.arange(len(legend)), -1).astype(np.int16)

    def places(box: Box) -> Places:
        return look_up(read(box), legend.ids, entries)

    return LabelStream.of(raster.grid, places, n_pixels, legend, raster.tags.has_text_classes)


def stream_of_features(parts: Classified, grid: Grid) -> tuple[LabelStream | None, int]:
    """None if their pixels can be held. With the number of pixels that classes contest."""
    import shapely

    shapes = parts.table["_shape"].to_numpy()
    area = shapely.area(shapely.clip_by_rect(shapes, 0, 0, grid.width, grid.height)).sum()
    if area <= MAX_HELD_LABELS:
        return None, 0
    left, top, right, bottom = shapely.bounds(shapes).T
    contested = {}

    def places(box: Box) -> Places:
        image = np.full(box.shape, -1, np.int16)
        near = (left <= box.column + box.width) & (right >= box.column)
        near &= (top <= box.row + box.height) & (bottom >= box.row)
        if near.any():
            moved = shapely.transform(shapes[near], lambda xy: xy - (box.column, box.row))
            own = parts._replace(
                table=parts.table[near].assign(_shape=moved), classes=parts.classes[near]
            )
            labels, contested[box] = own.on(replace(grid, height=box.height, width=box.width))
            image.flat[labels.positions] = labels.classes
        return image

    n_pixels = min(area, math.prod(grid.shape))
    stream = LabelStream.of(grid, places, n_pixels, parts.legend, parts.is_text)
    return stream, sum(contested.values())
