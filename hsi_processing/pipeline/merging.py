"""What becomes of a map's classes under a MAPPING, and of a reference for such a map."""

import json
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.arrays import Indices
from ..core.errors import HsiError
from ..core.legend import Legend, name_key
from ..core.pixel_set import PixelSet
from ..io.class_map import INT32
from ..io.class_mapping import ClassMapping, read_mapping
from ..io.grid import Grid
from ..io.overlay import Overlay
from ..io.reference import Reference
from ..io.tags import Tags
from ..io.training import TrainingRecord, with_records

NO_CLASS = -1


class Merger(NamedTuple):
    old: Legend
    new: Legend
    targets: Indices  # for each old class, its place among the new ones, or NO_CLASS

    def tags(self, earlier: Tags, grid: Grid) -> Tags:
        """For the merged map, from those of the map."""
        is_clusters = earlier.is_clusters and self.new.is_named_as_clusters
        sizes = np.bincount(self.targets[self.targets != NO_CLASS])
        has_new_groups = any(
            size > 1 and name != str(value) and self.old.find(name, by_id=False) is None
            for value, name, size in zip(self.new.ids, self.new.names, sizes, strict=True)
        )
        tags = replace(earlier, is_clusters=is_clusters)
        if not earlier.is_clusters:
            tags = replace(tags, merged=self._history(earlier))
        elif not (is_clusters or earlier.training):  # it is still known that no pixel trained it
            nothing = TrainingRecord(grid, PixelSet.union([]), earlier.scene)
            tags = with_records(tags, [nothing], grid)
        if not is_clusters and (has_new_groups or earlier.is_clusters) and self.new.is_named:
            tags = replace(tags, has_text_classes=True)
        return tags

    def _history(self, earlier: Tags) -> str | None:
        """The classes that are gone, in this merger or earlier ones, and what they became."""
        now = {
            name_key(name): self.new.names[target]
            for name, target in zip(self.old.names, self.targets, strict=True)
            if target != NO_CLASS
        }
        ids = [None] * len(self.old) if earlier.has_text_classes else self.old.ids
        entries = json.loads(earlier.merged or "[]")
        entries += [[value, name, name] for value, name in zip(ids, self.old.names, strict=True)]
        gone = [
            [value, name, now[name_key(became)]]
            for value, name, became in entries
            if name_key(became) in now and self.new.find(name, by_id=False) is None
        ]
        return json.dumps(gone) if gone else None


def plan_merger(legend: Legend, mapping: ClassMapping, title: str) -> Merger:
    """Classes that end up with the same name become one. All pairs apply at once."""
    wanted = _wanted_names(legend, mapping, title)
    names: list[str] = []
    for index, name in enumerate(legend.names):
        name = wanted.get(index, name)
        other = legend.find(name) if index in wanted else None
        # An id, or another spelling, of a class that stays: then that class's own name.
        names.append(name if other is None or other in wanted else legend.names[other])
    groups: dict[str | int, list[int]] = {}
    new_keys = {name_key(names[index]) for index in wanted}
    for index, name in enumerate(names):
        if name:  # two classes that merely share a name stay apart
            groups.setdefault(name_key(name) if name_key(name) in new_keys else index, []).append(
                index
            )
    if not groups:
        raise HsiError("MAPPING leaves no class: give at least one a name.")

    members = list(groups.values())
    new_names = [names[group[0]] for group in members]
    ids = _ids_for(legend, new_names, members)
    colours = {}
    for value, name, group in zip(ids, new_names, members, strict=True):
        namesake = legend.find(name)
        if namesake is not None or not (legend.is_named_as_clusters or len(group) > 1):
            colours[value] = legend.colours[group[0] if namesake is None else namesake]
    merged = Legend.of(sorted(ids), dict(zip(ids, new_names, strict=True)), colours)
    targets = np.full(len(legend), NO_CLASS)
    for value, group in zip(ids, members, strict=True):
        targets[group] = merged.ids.index(value)
    return Merger(legend, merged, targets)


def _wanted_names(legend: Legend, mapping: ClassMapping, title: str) -> dict[int, str]:
    """What MAPPING says, by the place of the old class."""
    wanted: dict[int, str] = {}
    for old, new in read_mapping(mapping):
        index = legend.find(old)
        if index is None:
            raise HsiError(
                f"MAPPING names “{old}”, and {title} has no such class. It has: {legend.listed()}."
            )
        if name_key(wanted.setdefault(index, new)) != name_key(new):
            raise HsiError(f"MAPPING makes “{old}” both “{wanted[index]}” and “{new}”: keep one.")
    if not wanted:
        raise HsiError("MAPPING is empty: write pairs such as “Oak=Forest; Pine=Forest; 3=Water”.")
    return wanted


def _ids_for(legend: Legend, names: list[str], members: list[list[int]]) -> list[int]:
    """A number is its own id. A name keeps the id that it had, or else takes a member's."""
    ids: list[int | None] = []
    for name, group in zip(names, members, strict=True):
        namesakes = [index for index in group if name_key(legend.names[index]) == name_key(name)]
        if namesakes:
            ids.append(legend.ids[namesakes[0]])
        else:
            is_id = name.removeprefix("-").isdecimal() and abs(int(name)) < INT32.max
            ids.append(int(name) if is_id else None)
    for place, group in enumerate(members):
        if ids[place] is None:
            spare = max(legend.ids + [value for value in ids if value is not None]) + 1
            free = [legend.ids[index] for index in group if legend.ids[index] not in ids]
            ids[place] = free[0] if free else spare
    return [value for value in ids if value is not None]


def merged_alike(reference: Reference, raster: Overlay) -> tuple[Reference, str]:
    """A reference with its classes merged as a map's were, and the pairs that applied."""
    theirs = reference.labels.legend
    pairs = {}
    for value, name, became in json.loads(raster.tags.merged or "[]"):
        index = theirs.find(name, by_id=False)
        if not theirs.is_named and value in theirs.ids:
            index = theirs.ids.index(value)
        if index is not None:
            pairs[theirs.names[index]] = became
    if not pairs:
        return reference, ""
    merger = plan_merger(theirs, pairs, "The reference")
    merged = reference.relabelled(merger.new, merger.targets)
    return merged, "; ".join(f"{old}={new}" for old, new in pairs.items())
