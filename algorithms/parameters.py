"""The kinds of parameter: each knows its QGIS definition, and the argument that the engine gets."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from qgis import core

from . import titles

FIELD_WIDGET = {"widget_wrapper": {"class": f"{__package__}.field_widget.Factory"}}


@dataclass
class Request:
    """A step's arguments, as they are gathered from an algorithm's values."""

    algorithm: Any
    values: dict[str, Any]
    context: Any
    arguments: dict[str, Any]
    # What the user gave, for the arguments that are temporary copies.
    originals: dict[str, str] = field(default_factory=dict)
    nodata: dict[str, Any] = field(default_factory=dict)  # set on layers in QGIS, by source
    crs: dict[str, str] = field(default_factory=dict)  # assigned to raster layers, by source
    titles: dict[str, str] = field(default_factory=dict)  # of the layers, by source
    origin: str = ""  # the title of the user's own layer behind INPUT
    exports: list[Any] = field(default_factory=list)  # still to be made; see exports.py
    is_in_model: bool = False

    def read(self, kind: str, name: str) -> Any:
        """`parameterAs<kind>`."""
        return getattr(self.algorithm, f"parameterAs{kind}")(self.values, name, self.context)


def is_empty(value: Any) -> bool:
    return value is None or value == "" or value == core.NULL


@dataclass(frozen=True)
class Parameter:
    name: str
    label: str
    help: str
    default: Any = None
    optional: bool = False
    advanced: bool = False

    def create(self) -> Any:
        raise NotImplementedError

    def value(self, request: Request) -> Any:
        raise NotImplementedError

    def definition(self) -> Any:
        definition, flag = self.create(), core.QgsProcessingParameterDefinition.Flag
        definition.setHelp(self.help)
        definition.setDefaultValue(self.default)
        if self.optional:
            definition.setFlags(definition.flags() | flag.FlagOptional)
        if self.advanced:
            definition.setFlags(definition.flags() | flag.FlagAdvanced)
        return definition

    def problem(self, definition: Any, value: Any, context: Any) -> str | None:
        if is_empty(value):
            needed = not self.optional and self.default is None
            return f"{self.name} is missing: give “{self.label}”." if needed else None
        if self.accepts(definition, value, context):
            return None
        return f"{self.name} cannot be “{value}”: {self.remedy()}"

    def accepts(self, definition: Any, value: Any, context: Any) -> bool:
        return bool(definition.checkValueIsAcceptable(value, context))

    def remedy(self) -> str:
        return self.help

    def add_to(self, request: Request) -> None:
        given = not is_empty(request.values.get(self.name))
        request.arguments[self.name.lower()] = self.value(request) if given else self.default


class Text(Parameter):
    def create(self) -> Any:
        return core.QgsProcessingParameterString(self.name, self.label)

    def value(self, request: Request) -> Any:
        return request.read("String", self.name)


class Field(Text):
    def create(self) -> Any:
        definition = super().create()
        definition.setMetadata(FIELD_WIDGET)
        return definition


class Fields(Text):
    def create(self) -> Any:
        definition = super().create()
        definition.setMetadata({**FIELD_WIDGET, "several": True})
        return definition

    def value(self, request: Request) -> Any:
        given = request.values[self.name]
        return given if isinstance(given, list) else super().value(request)


class Switch(Parameter):
    def create(self) -> Any:
        return core.QgsProcessingParameterBoolean(self.name, self.label)

    def value(self, request: Request) -> Any:
        given = request.values[self.name]
        # QGIS would read the text "no" or "off" as true.
        is_off = isinstance(given, str) and given.strip().lower() in ("no", "off")
        return not is_off and request.read("Boolean", self.name)


@dataclass(frozen=True)
class Number(Parameter):
    low: float = 0
    high: float = 0
    whole: bool = True

    def create(self) -> Any:
        kinds = core.QgsProcessingParameterNumber.Type
        kind = kinds.Integer if self.whole else kinds.Double
        number = core.QgsProcessingParameterNumber(
            self.name, self.label, kind, None, False, self.low, self.high
        )
        number.setMetadata({"widget_wrapper": {"decimals": 3}})
        return number

    def remedy(self) -> str:
        return f"give a number from {self.low} to {self.high}, with a point for any decimals."

    def value(self, request: Request) -> Any:
        return request.read("Int" if self.whole else "Double", self.name)


@dataclass(frozen=True)
class Choice(Parameter):
    """An enum that also takes the names of its choices."""

    choices: dict[str, str] = field(default_factory=dict)

    def create(self) -> Any:
        return core.QgsProcessingParameterEnum(self.name, self.label, list(self.choices.values()))

    def accepts(self, definition: Any, value: Any, context: Any) -> bool:
        return str(value).strip().lower() in self.choices or super().accepts(
            definition, value, context
        )

    def remedy(self) -> str:
        return f"choose among {', '.join(self.choices)}."

    def value(self, request: Request) -> Any:
        name = request.read("String", self.name).strip().lower()
        return name if name in self.choices else list(self.choices)[request.read("Enum", self.name)]

    def definition(self) -> Any:
        definition = super().definition()
        definition.setDefaultValue(list(self.choices).index(self.default))
        return definition


@dataclass(frozen=True)
class File(Parameter):
    filter: str = ""  # none for a folder

    def create(self) -> Any:
        kinds = core.QgsProcessingParameterFile.Behavior
        kind = kinds.File if self.filter else kinds.Folder
        return core.QgsProcessingParameterFile(self.name, self.label, kind, fileFilter=self.filter)

    def accepts(self, definition: Any, value: Any, context: Any) -> bool:
        return True  # what is in the file counts, not its name

    def value(self, request: Request) -> Any:
        return request.read("File", self.name)


@dataclass(frozen=True)
class FileOutput(Parameter):
    filter: str = ""
    ticked: bool = False  # whether a dialog makes an optional output unless told not to

    def create(self) -> Any:
        made = self.ticked or not self.optional
        return core.QgsProcessingParameterFileDestination(
            self.name, self.label, self.filter, None, self.optional, made
        )

    def value(self, request: Request) -> Any:
        return request.read("FileOutput", self.name)


class RasterOutput(Parameter):
    def create(self) -> Any:
        return core.QgsProcessingParameterRasterDestination(
            self.name, self.label, None, self.optional, not self.optional
        )

    def value(self, request: Request) -> Any:
        path = request.read("OutputLayer", self.name)
        titles.remember(path, self.label, request.origin)
        return path


class VrtOutput(RasterOutput):
    def create(self) -> Any:
        return _Destination(self.name, self.label, ["vrt"], temporary="vrt")


@dataclass(frozen=True)
class CubeOutput(RasterOutput):
    is_virtual_if_temporary: bool = False

    def create(self) -> Any:
        temporary = "vrt" if self.is_virtual_if_temporary else "tif"
        return _Destination(self.name, self.label, ["tif", "tiff", "vrt"], temporary)


class _Destination(core.QgsProcessingParameterRasterDestination):
    """With other extensions than the provider's, and one of them for temporary files."""

    def __init__(self, name: str, label: str, extensions: list[str], temporary: str) -> None:
        super().__init__(name, label)
        self._extensions = extensions
        self._temporary = temporary

    def clone(self) -> Any:
        copy = _Destination(self.name(), self.description(), self._extensions, self._temporary)
        copy.setHelp(self.help())
        return copy

    def defaultFileExtension(self) -> str:
        return self._extensions[0]

    def generateTemporaryDestination(self, *context: Any) -> str:
        path = super().generateTemporaryDestination(*context)
        return f"{path.rpartition('.')[0]}.{self._temporary}"

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return self._extensions

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[tuple[str, str]]:
        """What QGIS 4 asks instead."""
        return [("VRT" if one == "vrt" else "GTiff", one) for one in self._extensions]

    def isSupportedOutputValue(self, value: Any, context: Any) -> tuple[bool, str]:
        return True, ""


@dataclass(frozen=True)
class VectorOutput(RasterOutput):
    geometry: str = "polygon"

    def create(self) -> Any:
        kinds = core.QgsProcessing.SourceType
        by_name = {"point": kinds.TypeVectorPoint, "polygon": kinds.TypeVectorPolygon}
        kind = by_name.get(self.geometry, kinds.TypeVectorAnyGeometry)
        return core.QgsProcessingParameterVectorDestination(self.name, self.label, kind)
