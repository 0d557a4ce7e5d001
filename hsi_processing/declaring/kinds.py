"""The kinds of parameter. One is attached to each parameter of a step, with `Annotated`.

The signature gives a parameter's name, type and default. Its kind adds a label, help, a range and a
role. algorithms/parameters.py has a class of the same name for each kind.
"""

import numbers
import os
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from ..core.errors import HsiError


@dataclass(frozen=True)
class Kind:
    label: str
    help: str
    _: KW_ONLY
    advanced: bool = False  # folded away in the dialog
    in_qgis: bool = True

    def describe(self, annotation: Any) -> str:
        """Its type, for a docstring."""
        return str(getattr(annotation, "__name__", annotation))

    def checked(self, name: str, value: Any, annotation: Any) -> Any:
        """A value that is not None, as the step takes it. `name` is for messages."""
        return value


class Text(Kind):
    def describe(self, annotation: Any) -> str:
        return "str"


class BandList(Text):
    def describe(self, annotation: Any) -> str:
        return "str, or band numbers from 1"

    def checked(self, name: str, value: Any, annotation: Any) -> str:
        return ",".join(map(str, np.ravel(value)))


class Field(Text):
    """The name of a column of the labels."""


class Fields(Text):
    """The names of one or more columns of the labels."""

    def describe(self, annotation: Any) -> str:
        return "str, or a list of them"

    def checked(self, name: str, value: Any, annotation: Any) -> str:
        return value if isinstance(value, str) else "".join(f"{one};" for one in np.ravel(value))


class Address(Text):
    """Of a Dask scheduler."""

    def describe(self, annotation: Any) -> str:
        return "str or distributed.Client"


class Dictionary(Kind):
    def describe(self, annotation: Any) -> str:
        return "dict"


class Pairs(Text):
    def describe(self, annotation: Any) -> str:
        return "str or dict"


class Switch(Kind):
    def checked(self, name: str, value: Any, annotation: Any) -> bool:
        return bool(value)


@dataclass(frozen=True, kw_only=True)
class Number(Kind):
    low: float
    high: float

    def describe(self, annotation: Any) -> str:
        return f"{'int' if annotation is int else 'float'} from {self.low} to {self.high}"

    def checked(self, name: str, value: Any, annotation: Any) -> float:
        if isinstance(value, np.generic):
            value = value.item()
        if not isinstance(value, numbers.Real):
            raise HsiError(f"{name} is {value!r}, but it must be a number.")
        if not self.low <= float(value) <= self.high:
            raise HsiError(f"{name} is {value}, but it must be from {self.low:,} to {self.high:,}.")
        if annotation is int and value % 1:
            raise HsiError(f"{name} is {value}, but it must be a whole number.")
        return int(float(value)) if annotation is int or isinstance(value, int) else float(value)


@dataclass(frozen=True, kw_only=True)
class Choice(Kind):
    # Names and their titles. Saved QGIS models store a choice by its number, so new ones go last.
    choices: Mapping[str, str]

    def describe(self, annotation: Any) -> str:
        return "{" + ", ".join(map(repr, self.choices)) + "}"

    def checked(self, name: str, value: Any, annotation: Any) -> str:
        if value not in self.choices:
            raise HsiError(f"{name} cannot be “{value}”: choose among {', '.join(self.choices)}.")
        return str(value)


class Input(Kind):
    """Something that the step reads. No output may harm its files."""

    takes_arrays: ClassVar[bool] = False
    accepts: ClassVar[str] = "path"

    def describe(self, annotation: Any) -> str:
        return self.accepts

    def checked(self, name: str, value: Any, annotation: Any) -> Any:
        if not self._takes(value):
            hint = " (a step's result has it as `output`)" if hasattr(value, "output") else ""
            raise HsiError(
                f"{name} cannot be a {type(value).__name__}: give a {self.accepts}{hint}."
            )
        return value

    def _takes(self, value: Any) -> bool:
        is_image = isinstance(value, np.ndarray) or hasattr(value, "variable")
        return isinstance(value, str | os.PathLike) or is_image or hasattr(value, "read_masks")


class Raster(Input):
    takes_arrays = True
    accepts = "path, rasterio dataset, array (rows × columns × bands) or DataArray"


class ClassMap(Raster):
    """Of a file that holds several arrays, the one with a single band."""


class Rasters(Input):
    accepts = "sequence of paths or rasterio datasets"

    def _takes(self, value: Any) -> bool:
        return isinstance(value, Iterable)


class Mask(Raster):
    accepts = "path, rasterio dataset, GeoDataFrame, array (rows × columns) or DataArray"

    def _takes(self, value: Any) -> bool:
        is_layer = hasattr(value, "total_bounds") and hasattr(value, "columns")
        return super()._takes(value) or is_layer


class Labels(Mask):
    pass


class Plots(Labels):
    """Labels that have measured values."""


class Polygons(Mask):
    takes_arrays = False
    accepts = "path or GeoDataFrame"


class Library(Polygons):
    """A file, a folder, or a layer with spectra in a field."""


class Training(Labels):
    """A model, or a layer that stands in for one."""

    accepts = "path, Model, or anything that `labels` takes"

    def _takes(self, value: Any) -> bool:
        return super()._takes(value) or hasattr(value, "chain")


@dataclass(frozen=True, kw_only=True)
class File(Input):
    filter: str  # of the file dialog


class ModelFile(File):
    accepts = "path or Model"

    def _takes(self, value: Any) -> bool:
        return super()._takes(value) or hasattr(value, "chain")


@dataclass(frozen=True, kw_only=True)
class Output(Kind):
    """A file that the step writes. The step is given the path of a draft, or None."""

    suffixes: ClassVar[tuple[str, ...]] = ()  # that its name may have; none for any
    can_be_returned: ClassVar[bool] = False  # in memory, in place of a file
    result: ClassVar[str] = "Path, or None without one"  # what the step's result holds
    optional: bool = False  # else QGIS always writes it, and Python returns it if it has no path

    def describe(self, annotation: Any) -> str:
        return "path or True" if self.optional and self.can_be_returned else "path"

    def checked(self, name: str, value: Any, annotation: Any) -> Any:
        if not isinstance(value, str | os.PathLike):
            if isinstance(value, bool) and self.can_be_returned:
                return value or None
            raise HsiError(f"{name} must be a path, not {type(value).__name__}.")
        path = Path(value)
        if value and self.suffixes and path.suffix.lower() not in self.suffixes:
            endings = " or ".join(self.suffixes)
            raise HsiError(f"{name} cannot be {path.name}: its name must end in {endings}.")
        return value or None


class RasterOutput(Output):
    suffixes: ClassVar[tuple[str, ...]] = (".tif", ".tiff")
    result = "Path, or a Raster in memory"
    can_be_returned = True


@dataclass(frozen=True, kw_only=True)
class CubeOutput(RasterOutput):
    """Features, which may also be a VRT."""

    suffixes = (".tif", ".tiff", ".vrt")

    is_virtual_if_temporary: bool = False  # in QGIS


class VrtOutput(Output):
    suffixes = (".vrt",)


@dataclass(frozen=True, kw_only=True)
class VectorOutput(Output):
    suffixes = (".gpkg", ".shp", ".geojson", ".fgb")
    result = "Path, or a GeoDataFrame"
    can_be_returned = True

    geometry: Literal["point", "polygon", "any"] = "polygon"  # what the modeler may feed it to


@dataclass(frozen=True, kw_only=True)
class FileOutput(Output):
    filter: str  # of the file dialog
    ticked: bool = False  # whether a dialog makes an optional output unless told not to


class ModelOutput(FileOutput):
    result = "Path, or a Model in memory"
