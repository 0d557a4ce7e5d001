"""What the HSI_* tags of a raster mean. No other module spells their names.

docs/model-format.md describes them. QGIS imports this module too, to style what it loads, so it
may use only the standard library, and must run on Python 3.9.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass

from ..core.legend import Legend

TEXTS = {
    "step": "HSI_STEP",
    "parameters": "HSI_PARAMETERS",
    "version": "HSI_VERSION",
    "scene": "HSI_SCENE",
    "stages": "HSI_STAGES",
    "training": "HSI_TRAINING",
    "grid": "HSI_GRID",
    "shared": "HSI_SHARED",
    "merged": "HSI_MERGED",
}
FLAGS = {
    "is_clusters": "HSI_CLUSTERS",
    "has_text_classes": "HSI_TEXT_CLASSES",
    "has_quantities": "HSI_QUANTITIES",
}
FINGERPRINT, FEATURE, CLASSES = "HSI_FINGERPRINT", "HSI_FEATURE", "HSI_CLASSES"
CONFLICT = "*"  # what gdalwarp writes for a tag that differs between its sources
IMPORT_STEP = "hsi:importcube"


@dataclass(frozen=True)
class Tags:
    """Those of a whole raster. Another program's raster has none of them."""

    step: str | None = None  # the algorithm that wrote it,
    parameters: str | None = None  # its parameters as JSON,
    version: str | None = None  # and its version
    scene: str | None = None  # tells apart the cubes that have no CRS to do so
    stages: str | None = None  # that made these features; see model_file.py
    training: str | None = None  # where the model of this map was trained; see training.py
    grid: str | None = None  # that a map with such a record was made on
    shared: str | None = None  # of split labels: those whose patch is on the other side too
    merged: str | None = None  # classes that the map once had; see pipeline/merging.py
    is_clusters: bool = False
    has_text_classes: bool = False  # its ids only number names, and mean nothing to another file
    has_quantities: bool = False  # each band is a map of its own, such as a fraction

    @staticmethod
    def from_gdal(tags: Mapping[str, str]) -> Tags:
        texts = {
            field: tags.get(name) for field, name in TEXTS.items() if tags.get(name) != CONFLICT
        }
        flags = {field: name in tags for field, name in FLAGS.items()}
        return Tags(**texts, **flags)  # type: ignore[arg-type]

    def to_gdal(self) -> dict[str, str]:
        texts = {name: getattr(self, field) for field, name in TEXTS.items()}
        flags = {name: "yes" for field, name in FLAGS.items() if getattr(self, field)}
        return {name: text for name, text in texts.items() if text} | flags

    @property
    def is_computed(self) -> bool:
        """Whether a step computed these values, and so has declared all of their nodata."""
        return self.step not in (None, IMPORT_STEP)


def read_feature(band_tags: Mapping[str, str]) -> tuple[str | None, int | None]:
    """The fingerprint of the stages that made a band, and which of their outputs it is."""
    tags = {name.upper(): text for name, text in band_tags.items() if text != CONFLICT}
    return tags.get(FINGERPRINT), int(tags[FEATURE]) if FEATURE in tags else None


def feature_tags(fingerprint: str | None, feature: int | None) -> dict[str, str]:
    return {FINGERPRINT: fingerprint, FEATURE: str(feature)} if fingerprint else {}


def read_legend(band_tags: Mapping[str, str]) -> Legend | None:
    """None without the tag. Maps with different legends, joined, have an empty one."""
    if CLASSES not in band_tags:
        return None
    if band_tags[CLASSES] == CONFLICT:
        return Legend([], [], [])
    return Legend.from_stored(json.loads(band_tags[CLASSES]))


def legend_tags(legend: Legend) -> dict[str, str]:
    """For a class raster's band, whose tags survive more of GDAL's tools than the raster's."""
    return {CLASSES: json.dumps(legend.to_stored())}
