"""Which reference class each class of a map stands for. Where that is in doubt, it refuses."""

from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from ..assessment.confusion import cross_table
from ..assessment.matching import UNMATCHED, best_agreement, held_out_classes, match_clusters
from ..core.arrays import Indices
from ..core.colours import complete_colours
from ..core.errors import HsiError
from ..core.legend import Legend, name_key
from ..core.targets import Labels
from ..io.class_mapping import ClassMapping, read_mapping

# By how much the best renumbering of a map may beat its ids as they are, in overall accuracy:
TOLERANCE_FOR_TEXT = 0.02  # where they only number names, so that next to any gain is a doubt
TOLERANCE_FOR_UNKNOWN = 0.15  # where nothing is known of them, and a poor map could gain too
TOLERANCE_FOR_OWN = 0.4  # where it was trained on them, and only another FIELD explains the gain
NOTABLE_SHARE = 0.2  # of a class with no namesake: mapped as another such, it may be the same


@dataclass(frozen=True)
class MapClasses:
    title: str
    legend: Legend
    is_clusters: bool
    ids: str  # "own" where they are the user's, "text" where they only number names, or "unknown"


@dataclass(frozen=True)
class Matching:
    legend: Legend  # the reference's classes, then those that only the map has
    targets: Indices  # for each of the map's classes, its place in that legend
    predicted: Indices  # the same, for each scored pixel
    how: str
    is_clusters: bool


def match_classes(
    ours: MapClasses,
    mapped: Indices,
    reference: Labels,
    coordinates: Indices,
    other_names: dict[str, list[str]],
    method: str = "auto",
    mapping: ClassMapping | None = None,
) -> Matching:
    """`mapped` is the map's class at each pixel of `reference`."""
    table = cross_table(mapped, reference.classes, (len(ours.legend), reference.n_classes))
    if mapping and method in ("onetoone", "majority"):
        raise HsiError("MAPPING and MATCH both say how to match the classes: give only one.")
    if method == "auto" and ours.is_clusters and not mapping:
        method = "onetoone"
    if method in ("onetoone", "majority"):
        return _match_clusters(ours, mapped, reference, coordinates, table, method)
    if mapping:
        targets, how = _by_mapping(ours, reference, mapping), "by MAPPING"
    else:
        targets, how = _by_name_or_id(ours, reference, other_names, table, insist=method == "none")
    legend, targets = _joined(ours.legend, reference.legend, targets, look_like_map=True)
    return Matching(legend, targets, targets[mapped], how, is_clusters=False)


def _match_clusters(
    ours: MapClasses,
    mapped: Indices,
    reference: Labels,
    coordinates: Indices,
    table: Indices,
    method: str,
) -> Matching:
    matches = match_clusters(table, method)
    legend, targets = _joined(ours.legend, reference.legend, matches, look_like_map=False)
    predicted = held_out_classes(mapped, reference.classes, table, coordinates, method)
    is_spare = (predicted == UNMATCHED) & (matches[mapped] == UNMATCHED)
    predicted[is_spare] = targets[mapped[is_spare]]
    if (predicted == UNMATCHED).any():  # no other fold has these pixels' cluster
        predicted[predicted == UNMATCHED] = len(legend)
        names = [*legend.names, "Unmatched"]
        colours = complete_colours(names, [*legend.colours, None])
        legend = Legend([*legend.ids, max(legend.ids) + 1], names, colours)
    how = "one to one" if method == "onetoone" else "each to its commonest class"
    return Matching(legend, targets, predicted, how, is_clusters=True)


def _by_names(ours: Legend, names: list[str], ids: list[int]) -> Indices:
    by_name = {name_key(name): index for index, name in enumerate(names)}
    # Two classes may share a name, and are then told apart by their ids.
    by_both = {(name_key(name), ids[index]): index for index, name in enumerate(names)}
    keys = zip(map(name_key, ours.names), ours.ids, strict=True)
    return np.array([by_both.get(key, by_name.get(key[0], UNMATCHED)) for key in keys], np.int64)


def _by_ids(ours: Legend, theirs: Legend) -> Indices:
    places = {value: index for index, value in enumerate(theirs.ids)}
    return np.array([places.get(value, UNMATCHED) for value in ours.ids], np.int64)


def _by_name_or_id(
    ours: MapClasses,
    reference: Labels,
    other_names: dict[str, list[str]],
    table: Indices,
    insist: bool,
) -> tuple[Indices, str]:
    theirs = reference.legend
    by_name, how = _best_names(ours, theirs, other_names)
    by_id = _by_ids(ours.legend, theirs)
    named = by_name != UNMATCHED
    if named.any():
        # Where the namesakes have the same ids too, the two share one numbering.
        if ours.ids != "text" and not reference.is_text and (by_name == by_id)[named].all():
            return by_id, "by name" if (by_name == by_id).all() else "by name and id"
        if not insist and _has_possible_namesakes(by_name, table):
            _refuse("Only some class names match", ours, theirs)
        return by_name, how
    if reference.is_text and ours.legend.is_named:
        _refuse("The map and the labels have no class name in common", ours, theirs)
    if reference.is_text:
        _refuse(
            "The labels are text, but the map has no class names (its model or its training "
            "labels, as TRAINING, would give it some)",
            ours,
            theirs,
        )
    if not insist and (by_id == UNMATCHED).all():
        _refuse("The map and the labels have no class id in common", ours, theirs)
    is_other_scheme = ours.legend.is_named and theirs.is_named
    is_trusted = ours.ids == "own" and not is_other_scheme
    if not insist and _ids_look_wrong(ours, by_id, table, is_trusted):
        cause = "only number its names" if ours.ids == "text" else "may be clusters or other codes"
        _refuse(f"The map's ids {cause}, and fit the labels' better in another order", ours, theirs)
    return by_id, "by id"


def _best_names(
    ours: MapClasses, theirs: Legend, other_names: dict[str, list[str]]
) -> tuple[Indices, str]:
    """By the labels' own names or, for a map of text classes, by another column that has them."""
    candidates = {"by name": theirs.names} if theirs.is_named else {}
    if ours.ids != "own":
        candidates |= {f"by the field “{field}”": names for field, names in other_names.items()}
    best, how = np.full(len(ours.legend), UNMATCHED), "by name"
    for description, names in candidates.items() if ours.legend.is_named else []:
        matches = _by_names(ours.legend, names, theirs.ids)
        is_distinct = names is theirs.names or len(set(map(name_key, names))) == len(names)
        if is_distinct and (matches != UNMATCHED).sum() > (best != UNMATCHED).sum():
            best, how = matches, description
    return best, how


def _has_possible_namesakes(targets: Indices, table: Indices) -> bool:
    """Whether a reference class with no match is often mapped as a class with no match."""
    unmatched = np.setdiff1d(np.arange(table.shape[1]), targets)
    in_unmatched = table[targets == UNMATCHED].sum(axis=0)
    return bool((in_unmatched > NOTABLE_SHARE * table.sum(axis=0))[unmatched].any())


def _ids_look_wrong(ours: MapClasses, targets: Indices, table: Indices, is_trusted: bool) -> bool:
    matched = np.flatnonzero(targets != UNMATCHED)
    agreement = float(table[matched, targets[matched]].sum() / table.sum())
    if table.max(axis=1).sum() / table.sum() - agreement <= TOLERANCE_FOR_TEXT:
        return False  # no order could gain more, and the search has a slow import
    gain = best_agreement(table) - agreement
    if ours.ids == "text":
        return gain > TOLERANCE_FOR_TEXT
    by_chance = float(np.sqrt(len(table) / table.sum()))  # about the most that noise gains
    n_mapped = int(table.any(axis=1).sum())
    tolerance = TOLERANCE_FOR_OWN if is_trusted else TOLERANCE_FOR_UNKNOWN
    return n_mapped > 1 and gain > max(tolerance, by_chance)


def _by_mapping(ours: MapClasses, reference: Labels, mapping: ClassMapping) -> Indices:
    """Classes that it does not list are matched by name, or by id where there are no names."""
    theirs = reference.legend
    if ours.legend.is_named and theirs.is_named:
        targets = _by_names(ours.legend, theirs.names, theirs.ids)
    elif ours.ids == "text" or ours.is_clusters or reference.is_text:
        targets = np.full(len(ours.legend), UNMATCHED)
    else:
        targets = _by_ids(ours.legend, theirs)
    for old, new in read_mapping(mapping):
        source = ours.legend.find(old)
        target = theirs.find(new, by_id=not reference.is_text) if new else UNMATCHED
        if source is None or target is None:
            side, name = ("map has", old) if source is None else ("labels have", new)
            raise HsiError(
                f"MAPPING names “{name}”, and the {side} no such class. {_both_lists(ours, theirs)}"
            )
        targets[source] = target
    return targets


def _both_lists(ours: MapClasses, theirs: Legend) -> str:
    return f"{ours.title} has: {ours.legend.listed()}. The labels have: {theirs.listed()}."


def _refuse(cause: str, ours: MapClasses, theirs: Legend) -> NoReturn:
    raise HsiError(
        f"{cause}, so it is not clear which class is which. {_both_lists(ours, theirs)} Check "
        "FIELD, or pair them in MAPPING, as in “Oak=Forest; Pine=Forest; 3=Water”. MATCH=onetoone "
        "matches clusters, and MATCH=none takes names or ids as they are."
    )


def _joined(
    ours: Legend, theirs: Legend, matches: Indices, look_like_map: bool
) -> tuple[Legend, Indices]:
    """One legend for both, and the place in it of each of the map's classes."""
    ids = list(theirs.ids)
    names = list(theirs.names)
    colours: list[str | None] = list(theirs.colours)
    if look_like_map:
        colours = [None if colour in ours.colours else colour for colour in colours]
    targets = matches.copy()
    for index, match in enumerate(matches):
        if match == UNMATCHED:
            targets[index] = len(ids)
            is_free = ours.ids[index] not in ids
            ids.append(ours.ids[index] if is_free else max(ids + ours.ids) + 1)
            names.append(ours.names[index])
            colours.append(None)
        if look_like_map:
            colours[targets[index]] = ours.colours[index]
            if not theirs.is_named and (matches == match).sum() == 1:
                names[targets[index]] = ours.names[index]
    return Legend(ids, names, complete_colours(names, colours)), targets
