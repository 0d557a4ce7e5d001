"""Compares two maps at the same places. Each is read on its own grid, and neither is resampled."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..assessment.confusion import Confusion
from ..assessment.intervals import Estimate, proportion
from ..assessment.mcnemar import Comparison, mcnemar
from ..core.arrays import Indices, Mask, Vector
from ..core.errors import HsiError
from ..core.legend import Legend, name_key
from ..core.patches import find_patches
from ..core.runtime import part_of_progress, phase
from ..io.class_mapping import ClassMapping
from ..io.grid import Grid
from ..io.labels import LabelSource
from ..io.overlay import FINER_RATIO, Overlay
from ..io.reference import Reference, read_reference
from ..reports import headlines
from ..reports.headlines import Completeness
from .census import take_census
from .class_matching import Matching, match_classes
from .nearness import in_training_patches
from .scoring import Examined, examine, require_pixels

TRAINING_PARAMETERS = ("TRAINING", "OTHER_TRAINING")


class Entrant(NamedTuple):
    raster: Overlay
    training: Any
    mapping: ClassMapping | None


@dataclass(frozen=True, kw_only=True)
class Compared:
    titles: list[str]
    examined: list[Examined]
    matchings: list[Matching]
    n_reference_classes: int
    accuracies: list[Estimate]
    test: Comparison
    completeness: Completeness
    qualifications: list[str]
    notes: list[str]

    @property
    def is_qualified(self) -> bool:
        return any(self.qualifications)

    @property
    def headline(self) -> str:
        return headlines.sentence(headlines.verdict(self.titles, self.test), self.qualifications)


def compare(entrants: list[Entrant], source: LabelSource) -> Compared:
    grid = _finer(entrants)
    return _compare_on(grid, read_reference(source, grid), entrants, source)


def _compare_on(
    grid: Grid, reference: Reference, entrants: list[Entrant], source: LabelSource
) -> Compared:
    rasters = [entrant.raster for entrant in entrants]
    grids = [raster.grid for raster in rasters]
    are_aligned = all(map(grid.aligns_with, grids))
    labels = reference.labels
    coordinates = reference.lattice(grid)
    places = reference.exact_places(grid)
    positions = [_positions_on(own, grid, places) for own in grids]
    examined = []
    for index, (raster, training, mapping) in enumerate(entrants):
        with part_of_progress(index, len(entrants), start=0.1, end=0.7):
            examined.append(
                examine(
                    raster,
                    positions[index],
                    labels,
                    coordinates,
                    training=training,
                    like=source,
                    mapping=mapping,
                )
            )
    is_outside = (positions[0] < 0) | (positions[1] < 0)
    on_data = (examined[0].mapped >= 0) & (examined[1].mapped >= 0)
    if are_aligned and (closer := reference.sampled_on(rasters, int(on_data.sum()))):
        return _compare_on(grid, closer, entrants, source)
    trained = on_data & (examined[0].trained | examined[1].trained)
    usable = on_data & ~trained
    for own, own_positions in zip(grids, positions, strict=True):
        usable &= _is_fair_to(own, own_positions, grid, reference, source)
    require_pixels(on_data, usable)
    scored = labels.subset(usable)
    matchings = [
        match_classes(
            one.classes,
            one.mapped[usable],
            scored,
            coordinates[usable],
            reference.other_names,
            mapping=entrant.mapping,
        )
        for one, entrant in zip(examined, entrants, strict=True)
    ]
    right = [matching.predicted == scored.classes for matching in matchings]
    patches = find_patches(coordinates, labels.classes)
    units = None if reference.is_wall_to_wall(grid) else patches[usable]

    titles = [entrant.raster.title for entrant in entrants]
    if titles[0] == titles[1]:
        titles = ["Map", "Other map"]
    completeness = Completeness(
        n_scored=len(scored),
        n_unmapped=int((~on_data & ~is_outside).sum()),
        n_outside=reference.n_outside + int(is_outside.sum()),
        n_contested=reference.n_contested,
    )
    accuracies = [proportion(hits, coordinates[usable], units) for hits in right]
    test = mcnemar(right[0], right[1], coordinates[usable], units)
    n_trained = int(trained.sum())
    qualifications = []
    if reference.stream and are_aligned:
        with phase(0.7, 1):
            census = take_census(reference.stream, examined, matchings)
        n_scored, n_trained = int(census.matrices[0].sum()), census.n_trained
        completeness = replace(completeness, n_scored=n_scored, n_unmapped=census.n_unmapped)
        exact = [Confusion(matrix).overall for matrix in census.matrices]
        accuracies = list(map(Estimate.moved_to, accuracies, exact))
        test = test.with_counts(*census.n_only_right.tolist())
    elif reference.stream:
        thinned = replace(completeness, n_outside=reference.n_outside).thinned(
            reference.stream.step
        )
        completeness = replace(thinned, n_outside=thinned.n_outside + int(is_outside.sum()))
        qualifications.append(headlines.thinning_clause(reference.stream.step))
    qualifications.append(completeness.clause("either map"))
    if reference.has_design:
        qualifications.append(headlines.UNWEIGHTED)
    is_shared = np.zeros(len(labels), bool)
    for index, (one, matching) in enumerate(zip(examined, matchings, strict=True)):
        hits = np.append(matching.targets, -1)[one.mapped] == labels.classes
        overlap = one.overlap(hits[on_data & one.trained], hits[usable])
        declared = one.declared.title if one.declared else None
        qualifications.append(
            headlines.overlap_clause(overlap, titles[index], declared, TRAINING_PARAMETERS[index])
        )
        is_shared |= in_training_patches(one, positions[index], reference, patches, matching)
    qualifications.append(headlines.shared_pair_clause(titles, right, is_shared[usable]))
    notes = []
    if n_trained:
        notes.append(
            f"Left out {n_trained:,} reference pixels that either map's model was trained on."
        )
    return Compared(
        titles=titles,
        examined=examined,
        matchings=matchings,
        n_reference_classes=labels.n_classes,
        accuracies=accuracies,
        test=test,
        completeness=completeness,
        qualifications=qualifications,
        notes=notes,
    )


def _finer(entrants: list[Entrant]) -> Grid:
    """The grid to put the reference on. It is the same whichever map comes first."""
    first, second = (entrant.raster.grid for entrant in entrants)
    if first.aligns_with(second):
        return first if first.is_georeferenced else second
    if not (first.is_georeferenced and second.is_georeferenced):
        raise HsiError(
            f"{entrants[0].raster.title} and {entrants[1].raster.title} differ in size, and are "
            "not both on a map grid: give maps of the same size, or georeference both."
        )
    first, second = sorted([first, second], key=repr)
    return second if first.pixel_area_on(second) > 1 else first


def _positions_on(own: Grid, grid: Grid, places: tuple[Vector, Vector]) -> Indices:
    """The pixels of a map's own grid under some fractional rows and columns of `grid`."""
    return own.positions_at(*(places if grid.aligns_with(own) else grid.pixels_on(own, *places)))


def _is_fair_to(
    own: Grid, positions: Indices, grid: Grid, reference: Reference, source: LabelSource
) -> Mask:
    """Which reference pixels a map can fairly be asked about.

    On a grid that is only shifted, its pixels under a polygon's rim lie partly outside the polygon,
    while the other map's were chosen for lying inside. Such pixels are left out for both.
    """
    labels = reference.labels
    is_point = reference.is_point(grid)
    is_shifted = not own.shares_pixels_with(grid) and own.pixel_area_on(grid) <= FINER_RATIO
    if is_point.all() or not is_shifted:
        return np.ones(len(labels), bool)
    on_own = read_reference(source, own, counts_outside=False)
    places = on_own.at(positions)
    its_ids = np.take(on_own.labels.legend.ids, places)
    return is_point | ((places >= 0) & (its_ids == np.take(labels.legend.ids, labels.classes)))


def on_one_legend(compared: Compared) -> tuple[list[Indices], Legend]:
    """Both maps' pictures on the first one's grid and legend, and any further classes."""
    first, second = (matching.legend for matching in compared.matchings)
    names = list(first.names)
    places = list(range(compared.n_reference_classes))
    for name in second.names[compared.n_reference_classes :]:
        if name_key(name) not in map(name_key, names):
            names.append(name)
        places.append([name_key(known) for known in names].index(name_key(name)))
    first_targets = compared.matchings[0].targets
    second_targets = np.take(places, compared.matchings[1].targets)
    pictures = [
        np.append(first_targets, -1)[compared.examined[0].reading.picture],
        np.append(second_targets, -1)[_second_picture_on_first(*compared.examined)],
    ]
    legend = Legend.of(range(len(names)), dict(enumerate(names)), dict(enumerate(first.colours)))
    return pictures, legend


def _second_picture_on_first(first: Examined, second: Examined) -> Indices:
    shape = first.reading.picture.shape
    rows, columns = np.indices(shape).reshape(2, -1) * first.reading.picture_step + 0.5
    grid = second.raster.grid
    positions = _positions_on(grid, first.raster.grid, (rows, columns))
    rows, columns = np.array(np.divmod(positions, grid.width)) // second.reading.picture_step
    return np.where(positions < 0, -1, second.reading.picture[rows, columns]).reshape(shape)
