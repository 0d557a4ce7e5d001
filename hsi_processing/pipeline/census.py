"""Exact counts of maps against a reference that is too large to hold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..assessment.confusion import Confusion
from ..core.arrays import Indices, Mask
from ..core.block import Box
from ..core.strip_patches import PatchJoiner, StripPatches
from ..io.class_map import look_up
from ..io.label_stream import LabelStream, Places, on_strips
from .class_matching import Matching
from .scoring import Examined


@dataclass
class Census:
    """Pixels are scored where every map has a class, and none was trained."""

    matrices: list[Indices]  # for each map, in its matching's legend
    n_unmapped: int
    n_trained: int  # of those that are mapped
    n_only_right: Indices  # for each map: the pixels that it alone has right
    n_patches: int = 0


def take_census(
    stream: LabelStream,
    examined: Sequence[Examined],
    matchings: Sequence[Matching],
    include_training: bool = False,
) -> Census:
    """The maps must be on the reference's grid."""

    def of_strip(strip: Box) -> tuple[Census, StripPatches, Mask]:
        n_above = min(strip.row, 1)
        with_row_above = stream.with_row_above(strip)
        reference = with_row_above[n_above:]
        maps = [_mapped(*pair, strip) for pair in zip(examined, matchings, strict=True)]
        is_labelled = reference >= 0
        on_data = is_labelled & np.all([one >= 0 for one in maps], axis=0)
        trained = on_data & np.any([_trained(one, strip, on_data) for one in examined], axis=0)
        scored = on_data if include_training else on_data & ~trained
        right = np.array([(one == reference) & scored for one in maps])
        counted = Census(
            [
                Confusion.of(one[scored], reference[scored], len(matching.legend)).matrix
                for one, matching in zip(maps, matchings, strict=True)
            ],
            n_unmapped=int(np.count_nonzero(is_labelled & ~on_data)),
            n_trained=int(np.count_nonzero(trained)),
            n_only_right=np.array([np.count_nonzero(one) for one in right & ~right.all(axis=0)]),
        )
        patches = StripPatches.of(with_row_above)
        return counted, patches, patches.touched_by(np.pad(scored, ((n_above, 0), (0, 0))))

    matrices = [np.zeros((len(one.legend),) * 2, np.int64) for one in matchings]
    total = Census(matrices, n_unmapped=0, n_trained=0, n_only_right=np.zeros(len(matrices), int))
    joiner = PatchJoiner()
    is_scored = []
    for counted, patches, has_scored in on_strips(of_strip, stream.grid):
        for matrix, part in zip(total.matrices, counted.matrices, strict=True):
            matrix += part
        total.n_unmapped += counted.n_unmapped
        total.n_trained += counted.n_trained
        total.n_only_right += counted.n_only_right
        joiner.add(patches)
        is_scored.append(has_scored)
    total.n_patches = joiner.count(np.concatenate(is_scored))
    return total


def _mapped(examined: Examined, matching: Matching, strip: Box) -> Places:
    """In the matching's legend."""
    ids = examined.reading.legend.ids
    block = examined.raster.read(strip)
    places = look_up(block, ids, np.append(matching.targets, -1).astype(np.int16))
    for value in examined.reading.collars:
        places[block.data == value] = -1
    return places


def _trained(examined: Examined, strip: Box, among: Mask) -> Mask:
    trained = np.zeros(strip.shape, bool)
    if examined.n_training:
        positions = np.flatnonzero(among) + strip.row * strip.width
        trained[among] = np.any([one.covers(positions) for one in examined.sources], axis=0)
    return trained
