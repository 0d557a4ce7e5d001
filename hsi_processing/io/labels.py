"""LABELS: polygons, points or a raster, as the labelled pixels of a grid."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.errors import HsiError, NotClasses
from ..core.legend import Legend, Symbology, name_key
from ..core.limits import MAX_CLASSES
from ..core.runtime import log
from ..core.targets import Labels
from .class_map import class_values
from .class_numbers import MAX_LONE_CODES, require_no_typed_measurements, require_patches_of_classes
from .grid import Grid
from .label_background import background_values
from .label_rasters import open_label_raster, read_label_raster
from .overlay import Overlay
from .point_tables import BLANKS, NO_VALUES, NUMBER
from .sample_design import DESIGN_FIELD
from .vector_files import is_vector
from .vector_output import ROW_NUMBER
from .vectors import positions_of, read_geometries

# Row numbers, a sample's design, and what `read_geometries` adds.
NOT_FIELDS = ("fid", ROW_NUMBER, DESIGN_FIELD, "_shape", "_feature")
NO_FEATURES = "The labels have no features with a geometry: check any filter or selection."
NO_DATA = "Every labelled pixel lies on nodata or outside MASK: label pixels that have data."
NO_OVERLAP = (
    "The labels do not overlap the raster: check that both have the right CRS, and that these are "
    "the labels of this scene."
)


class Classified(NamedTuple):
    """The parts of features that have a class."""

    table: Any  # as from `read_geometries`
    classes: Indices  # places in the legend
    legend: Legend
    is_text: bool

    def on(self, grid: Grid) -> tuple[Labels, int]:
        """With the number of pixels that classes contest."""
        by_class = _positions_by_class(self.table, self.classes, len(self.legend), grid)
        owners = np.repeat(np.arange(len(by_class)), [len(found) for found in by_class])
        positions, firsts, claims = np.unique(
            np.concatenate(by_class), return_index=True, return_counts=True
        )
        labels = Labels(positions, owners[firsts], self.legend, self.is_text)
        return labels.subset(claims == 1), int((claims > 1).sum())


def warn_of_contested(n_pixels: int) -> None:
    if n_pixels:
        log.warning("Dropped %d pixels where features of different classes overlap.", n_pixels)


@dataclass(frozen=True)
class LabelSource:
    """Where some labels are, and how to read them."""

    source: Any
    field: str | None = None  # of a vector layer
    zero_is_class: bool = False  # in a raster
    symbology: Symbology | None = None
    numbers_are_classes: bool = False  # however much they look like measurements

    def read(self, grid: Grid) -> Labels:
        if is_vector(self.source):
            parts = self.classified(read_geometries(self.source, grid))
            labels, _ = self.from_classified(parts, grid)
            return labels
        raster = open_label_raster(self.source, grid)
        return self.from_raster(raster, background_values(raster, self.zero_is_class))

    def from_raster(
        self, raster: Overlay, background: list[int], sample: Labels | None = None
    ) -> Labels:
        """A `sample` stands for labels that are too many to read."""
        labels = self.finished(read_label_raster(raster, background) if sample is None else sample)
        if not (self.numbers_are_classes or raster.has_own_legend or labels.legend.is_named):
            require_patches_of_classes(labels, raster.grid.width, raster.title)
        return labels

    def classified(self, table: Any) -> Classified:
        """`table` is from `read_geometries`."""
        if self.numbers_are_classes or self.symbology:
            return _classes_in(table, self.field)
        field = _one_field(table, self.field)
        cells = table.drop_duplicates("_feature")[field].astype("string").fillna("").str.strip()
        require_no_typed_measurements([cell for cell in cells if cell.lower() not in BLANKS], field)
        return _classes_in(table, field)

    def from_classified(self, parts: Classified, grid: Grid) -> tuple[Labels, int]:
        """From the features of a vector source, with the number of pixels that classes contest."""
        labels, n_contested = parts.on(grid)
        warn_of_contested(n_contested)
        return self.finished(labels), n_contested

    def finished(self, labels: Labels) -> Labels:
        """With the names and colours of the layer's style. There must be some."""
        if not len(labels):
            raise HsiError(NO_OVERLAP)
        return replace(labels, legend=_styled(labels, self.symbology or {}))


def _styled(labels: Labels, symbology: Symbology) -> Legend:
    """Their legend, with the names and colours that the layer's style gives."""
    styles = {name_key(str(value)).removesuffix(".0"): style for value, style in symbology.items()}
    legend = labels.legend
    names = list(legend.names)
    colours = list(legend.colours)
    for index, value in enumerate(legend.names if labels.is_text else legend.ids):
        name, colour = styles.get(name_key(str(value)), ("", ""))
        if colour:
            colours[index] = _as_hex(colour)
        if not labels.is_text and name not in ("", str(value)):
            names[index] = name
    return Legend(legend.ids, names, colours)


def _as_hex(colour: str) -> str:
    if re.fullmatch("#[0-9a-f]{6}", str(colour)):  # as QGIS gives them: this spares an import
        return colour
    from matplotlib.colors import to_hex

    try:
        return to_hex(colour)
    except ValueError:
        raise HsiError(f"“{colour}” is no colour: give a name such as red, or #rrggbb.") from None


def _one_field(table: Any, field: str | None) -> str:
    if not len(table):
        raise HsiError(NO_FEATURES)
    listed = listed_fields(field, list(table.columns))
    if len(listed) > 1 and set(map(name_key, listed)) <= set(map(name_key, table.columns)):
        raise NotClasses(
            "FIELD lists several columns: choose the one with the classes, or map quantities with "
            "hsi:regress."
        )
    return class_field(table.columns, field)


def _classes_in(table: Any, field: str | None) -> Classified:
    field = _one_field(table, field)
    texts = table[field].astype("string").str.split().str.join(" ").fillna("").to_numpy(object)
    blank = np.array([text.lower() in NO_VALUES for text in texts])
    if blank.any():
        log.warning("Dropped %d features with no class.", table["_feature"][blank].nunique())
    if blank.all():
        raise HsiError(f"The field “{field}” is empty: fill it in, or choose the one with classes.")
    legend, is_text, classes = classes_of(texts[~blank], field, table[field].dtype.kind in "iuf")
    return Classified(table[~blank], classes, legend, is_text)


def _positions_by_class(table: Any, classes: Indices, n_classes: int, grid: Grid) -> list[Indices]:
    import shapely

    shapes = table["_shape"].to_numpy()
    found = [positions_of(shapes[classes == index], grid) for index in range(n_classes)]

    # A feature too small to cover any pixel's centre labels the pixel that it lies in.
    features = table["_feature"].to_numpy()
    areas = np.bincount(features, weights=shapely.area(shapes))[features]
    is_small = (areas > 0) & (areas < 1)
    covered = np.concatenate(found)
    for index in np.unique(classes[is_small]):
        small = shapes[is_small & (classes == index)]
        inner = positions_of(shapely.point_on_surface(small[_miss_all_centres(small)]), grid)
        found[index] = np.union1d(found[index], np.setdiff1d(inner, covered))
    return found


def _miss_all_centres(shapes: NDArray[Any]) -> Mask:
    import shapely

    x, y = np.floor(shapely.get_coordinates(shapely.centroid(shapes))).T + 0.5
    around = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)]
    return ~np.any([shapely.contains_xy(shapes, x + dx, y + dy) for dx, dy in around], axis=0)


def class_field(columns: Iterable[str], field: str | None, owner: str = "The labels") -> str:
    """The column that FIELD names, or the only one."""
    names = [name for name in columns if name not in NOT_FIELDS]
    if field in names or (not field and len(names) == 1):
        return field or names[0]
    if similar := [name for name in names if name_key(name) == name_key(field or "")]:
        return similar[0]
    cause = f"have no field “{field}”" if field else "need FIELD, the column with the classes"
    raise HsiError(f"{owner} {cause}: choose among {', '.join(names) or 'none: add one'}.")


def listed_fields(field: str | None, names: Sequence[str]) -> list[str]:
    """What FIELD lists. A name may have a comma in it."""
    if not field or field in names:
        return [field] if field else []
    parts = field.split(";") if ";" in field else field.split(",")
    return list(dict.fromkeys(filter(None, map(str.strip, parts))))


def _are_numbers(texts: NDArray[Any]) -> bool:
    """Whether texts stand for ids or measurements, and are not codes such as 01 and 1, or 1.1."""
    distinct = {re.sub(r"[.,]0+$", "", text) for text in set(texts)}
    if all(re.fullmatch(r"[+-]?\d+", text) for text in distinct):
        return len(set(map(int, distinct))) == len(distinct)
    is_mostly_unique = len(distinct) > max(len(texts) / 2, MAX_LONE_CODES)
    return is_mostly_unique and all(map(NUMBER.fullmatch, distinct))


def classes_of(texts: NDArray[Any], field: str, is_numeric: bool) -> tuple[Legend, bool, Indices]:
    """The legend, whether it is of text, and each feature's place in it."""
    if is_numeric or _are_numbers(texts):
        numbers = np.array([float(text.replace(",", ".")) for text in texts])
        ids, classes = np.unique(
            class_values(numbers, f"The field “{field}”", set()), return_inverse=True
        )
        return Legend.of(ids), False, classes
    spellings: dict[str, str] = {}
    for text, _ in Counter(texts).most_common():
        if (usual := spellings.setdefault(name_key(text), text)) != text:
            log.info("Took “%s” to be the class “%s”.", text, usual)
    if len(spellings) > MAX_CLASSES:
        raise HsiError(
            f"The field “{field}” has {len(spellings):,} different values, and the limit is "
            f"{MAX_CLASSES} classes: choose the field with the classes."
        )
    keys, classes = np.unique([name_key(text) for text in texts], return_inverse=True)
    names = {value: spellings[key] for value, key in enumerate(keys, 1)}
    return Legend.of(names, names), True, classes
