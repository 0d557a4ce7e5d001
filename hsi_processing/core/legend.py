"""Class ids, names and colours. QGIS imports this module too, on Python 3.9 or later."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .colours import complete_colours
from .stored import Stored


def name_key(name: str) -> str:
    """What is left of a name without stray spaces, letter case and ways of encoding an accent."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


@dataclass(frozen=True)
class Legend(Stored):
    """Class `i` of a classifier has the pixel value `ids[i]`. A nameless class is called by it."""

    stored_fields = {"ids": "ids", "names": "names", "colours": "colours"}

    ids: list[int]
    names: list[str]
    colours: list[str]

    @staticmethod
    def of(
        ids: Iterable[int],
        names: Mapping[int, str] | None = None,
        colours: Mapping[int, str] | None = None,
    ) -> Legend:
        ids = [int(value) for value in ids]
        called = [(names or {}).get(value) or str(value) for value in ids]
        return Legend(ids, called, complete_colours(called, [(colours or {}).get(v) for v in ids]))

    @staticmethod
    def of_clusters(count: int) -> Legend:
        ids = range(1, count + 1)
        return Legend.of(ids, {value: f"Cluster {value}" for value in ids})

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def is_named(self) -> bool:
        return self.names != [str(value) for value in self.ids]

    def subset(self, indexes: Iterable[int]) -> Legend:
        indexes = list(indexes)
        ids, names, colours = ([part[i] for i in indexes] for part in vars(self).values())
        return Legend(ids, names, colours)

    def colour_table(self) -> dict[int, tuple[int, ...]]:
        pairs = zip(self.ids, self.colours, strict=True)
        return {value: (*bytes.fromhex(colour[1:]), 255) for value, colour in pairs}
