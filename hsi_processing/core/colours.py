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
USUAL_COLOURS = {
    "water|lake|river|sea": "#2f7ed8",
    "forest|tree|wood|woodland": "#0b6b5a",
    "grass|grassland|meadow|pasture|vegetation": "#a6d854",
    "urban|built|building|roof|impervious": "#d62f3a",
    "road|pavement|asphalt": "#6e7781",
    "soil|bare|fallow": "#8a5a3c",
    "wheat|crop|cropland|maize|corn": "#e8d22c",
}
# Beyond the palette, hues step by the golden ratio, which never returns to one. Saturation and
# brightness take turns, to part the hues that come close.
HUE_STEP = 0.618034
SATURATIONS = (0.45, 0.7, 0.95)
BRIGHTNESSES = (0.6, 0.6 + 0.3)  # 0.9 itself would round a full channel up to 230


def complete_colours(names: Sequence[str], given: Sequence[str | None]) -> list[str]:
    """A colour for each class: the given one, its usual one, or the next that no class has."""
    colours = list(given)
    for words, usual in USUAL_COLOURS.items():
        pattern = re.compile(rf"\b({words})s?\b")
        for index, name in enumerate(names):
            if not colours[index] and usual not in colours and pattern.search(name.lower()):
                colours[index] = usual
    unused = (colour for colour in map(_nth_colour, count()) if colour not in colours)
    return [colour or next(unused) for colour in colours]


def _nth_colour(index: int) -> str:
    """A colour of an endless series that starts with the palette."""
    if index < len(PALETTE):
        return PALETTE[index]
    hue = index * HUE_STEP % 1
    saturation = SATURATIONS[index % len(SATURATIONS)]
    brightness = BRIGHTNESSES[index % len(BRIGHTNESSES)]
    rgb = colorsys.hsv_to_rgb(hue, saturation, brightness)
    return hex_colour(round(255 * channel) for channel in rgb)


def hex_colour(rgb: Iterable[int]) -> str:
    """Red, green and blue from 0 to 255, as "#rrggbb"."""
    return "#" + bytes(rgb).hex()
