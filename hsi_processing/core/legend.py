"""Class ids, names and colours. QGIS imports this module too, on Python 3.9 or later."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .colours import complete_colours
from .stored import Stored

OPAQUE = 255
MAX_LISTED = 20

Symbology = Mapping[Any, Sequence[str]]  # a class's value, and its name and colour


def name_key(name: str) -> str:
    """A name for comparing: without stray spaces, letter case or ways to encode an accent."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


@dataclass(frozen=True)
class Legend(Stored):
    """The pixel value, name and colour of each class, in the order of a classifier's outputs."""

    stored_fields = {"ids": "ids", "names": "names", "colours": "colours"}

    ids: list[int]
    names: list[str]  # a nameless class has its id here
    colours: list[str]  # as "#rrggbb"

    @staticmethod
    def of(
        ids: Iterable[int],
        names: Mapping[int, str] | None = None,
        colours: Mapping[int, str] | None = None,
    ) -> Legend:
        """A legend from whichever names and colours are known, by id. The rest are filled in."""
        names = names or {}
        colours = colours or {}
        ids = [int(value) for value in ids]
        all_names = [names.get(value) or str(value) for value in ids]
        given_colours = [colours.get(value) for value in ids]
        return Legend(ids, all_names, complete_colours(all_names, given_colours))

    @staticmethod
    def of_clusters(count: int) -> Legend:
        ids = range(1, count + 1)
        return Legend.of(ids, {value: f"Cluster {value}" for value in ids})

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def is_named(self) -> bool:
        """Whether any class has a name other than its id."""
        return self.names != [str(value) for value in self.ids]

    @property
    def is_alphabetical(self) -> bool:
        """Whether it looks as if its ids only number text classes."""
        keys = [name_key(name) for name in self.names]
        return self.is_named and keys == sorted(keys)

    @property
    def is_named_as_clusters(self) -> bool:
        return all(re.fullmatch(r"Cluster \d+", name) for name in self.names)

    def listed(self) -> str:
        """Ids and names, for a message."""
        names = [
            name if name == str(value) else f"{value} {name}"
            for value, name in zip(self.ids, self.names)  # noqa: B905
        ]
        more = f" and {len(names) - MAX_LISTED} more" if len(names) > MAX_LISTED else ""
        return ", ".join(names[:MAX_LISTED]) + more

    def find(self, text: str, by_id: bool = True) -> int | None:
        """The place of the class with that name or, failing that, with that id."""
        keys = [name_key(name) for name in self.names]
        if by_id:
            keys += [str(value) for value in self.ids]
        return keys.index(name_key(text)) % len(self) if name_key(text) in keys else None

    def subset(self, indexes: Iterable[int]) -> Legend:
        """The legend of the classes at some positions (not ids), in that order."""
        indexes = list(indexes)
        return Legend(
            ids=[self.ids[index] for index in indexes],
            names=[self.names[index] for index in indexes],
            colours=[self.colours[index] for index in indexes],
        )

    def colour_table(self) -> dict[int, tuple[int, ...]]:
        """The (red, green, blue, alpha) of each id, from 0 to 255."""
        table: dict[int, tuple[int, ...]] = {}
        for index, value in enumerate(self.ids):
            rgb = bytes.fromhex(self.colours[index][1:])
            table[value] = (*rgb, OPAQUE)
        return table
