"""Colours for classes that come without any. QGIS imports this module too."""

from __future__ import annotations

import colorsys
import re
from collections.abc import Iterable, Sequence
from itertools import count

# Twenty colours that stay apart on a map and as lines on white.
PALETTE = (
    "#2f7ed8", "#e6862e", "#3aa648", "#d62f3a", "#8e5bbf", "#8a5a3c", "#f08cc8",
    "#e8d22c", "#1fc0cc", "#1b3a7a", "#a6d854", "#7a1030", "#9cc7f0", "#0b6b5a",
    "#ffc08a", "#c4149c", "#7f8c1f", "#6e7781", "#c9b3f0", "#9be8c4",
)  # fmt: skip
# Blue forest beside green water would mislead, so common land covers get their usual colour.
USUAL = {
    "water|lake|river|sea": "#2f7ed8",
    "forest|tree|wood|woodland": "#0b6b5a",
    "grass|grassland|meadow|pasture|vegetation": "#a6d854",
    "urban|built|building|roof|impervious": "#d62f3a",
    "road|pavement|asphalt": "#6e7781",
    "soil|bare|fallow": "#8a5a3c",
    "wheat|crop|cropland|maize|corn": "#e8d22c",
}


def complete_colours(names: Sequence[str], given: Sequence[str | None]) -> list[str]:
    """A colour for each class: the given one, its usual one, or the next that no class has."""
    colours = list(given)
    for words, usual in USUAL.items():
        for at, name in enumerate(names):
            if (
                not colours[at]
                and usual not in colours
                and re.search(rf"\b({words})s?\b", name.lower())
            ):
                colours[at] = usual
    spare = (colour for colour in map(_nth_colour, count()) if colour not in colours)
    return [colour or next(spare) for colour in colours]


def _nth_colour(index: int) -> str:
    if index < len(PALETTE):
        return PALETTE[index]
    rgb = colorsys.hsv_to_rgb(
        index * 0.618034 % 1, 0.45 + 0.25 * (index % 3), 0.6 + 0.3 * (index % 2)
    )
    return hex_colour(round(255 * part) for part in rgb)


def hex_colour(rgb: Iterable[int]) -> str:
    return "#" + bytes(rgb).hex()
