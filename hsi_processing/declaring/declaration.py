"""All that is known of a step, gathered from its signature, its docstring and its result."""

import dataclasses
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, get_args

from ..core.errors import HsiError
from .kinds import Input, Kind, Output

EXAMPLES_HEADING = "Examples\n--------"
REQUIRED = inspect.Parameter.empty


class Parameter(NamedTuple):
    name: str
    annotation: Any
    default: Any  # or REQUIRED
    kind: Kind


class Result(NamedTuple):
    name: str
    annotation: Any
    meaning: str


class Variant(NamedTuple):
    """A further entry in QGIS's toolbox, with some of the step's parameters fixed."""

    suffix: str  # of its id
    title: str
    help: str
    fixed: Mapping[str, Any]


@dataclass(frozen=True)
class Declaration:
    function: Callable[..., Any]
    title: str
    group: str
    tags: str  # for the toolbox's search, separated by commas
    variants: Sequence[Variant] = ()

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def algorithm_id(self) -> str:
        return "hsi:" + self.name.replace("_", "")

    @property
    def help(self) -> str:
        """The docstring, up to its examples."""
        return (inspect.getdoc(self.function) or "").partition(EXAMPLES_HEADING)[0].strip()

    @property
    def examples(self) -> str:
        return (inspect.getdoc(self.function) or "").partition(EXAMPLES_HEADING)[2].strip()

    @cached_property
    def signature(self) -> inspect.Signature:
        """The function's own, with any `**options: Unpack[...]` spelt out."""
        signature = inspect.signature(self.function)
        parameters = [each for one in signature.parameters.values() for each in _spelt_out(one)]
        return signature.replace(parameters=parameters)

    @cached_property
    def parameters(self) -> list[Parameter]:
        parameters = []
        for one in self.signature.parameters.values():
            annotation, kind = get_args(one.annotation)
            parameters.append(Parameter(one.name, annotation, one.default, kind))
        return parameters

    @property
    def inputs(self) -> dict[str, Input]:
        return {one.name: one.kind for one in self.parameters if isinstance(one.kind, Input)}

    @property
    def outputs(self) -> dict[str, Output]:
        return {one.name: one.kind for one in self.parameters if isinstance(one.kind, Output)}

    @property
    def results(self) -> list[Result]:
        """The result's attributes other than the outputs, each `Annotated` with its meaning."""
        fields = dataclasses.fields(self.signature.return_annotation)
        return [
            Result(field.name, *get_args(field.type))
            for field in fields
            if field.name not in self.outputs
        ]

    def checked_arguments(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """Every parameter's value in a call, by name."""
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        arguments = {}
        for name, annotation, default, kind in self.parameters:
            value = bound.arguments[name]
            if value is not None:
                value = kind.checked(name.upper(), value, annotation)
            if value is None and default is REQUIRED:
                raise HsiError(f"{name.upper()} is missing: give “{kind.label}”.")
            arguments[name] = default if value is None else value
        return arguments


def _spelt_out(parameter: inspect.Parameter) -> Iterator[inspect.Parameter]:
    if parameter.kind is not parameter.VAR_KEYWORD:
        yield parameter
        return
    (options,) = get_args(parameter.annotation)
    for name, annotation in options.__annotations__.items():
        default = False if get_args(annotation)[0] is bool else None
        yield inspect.Parameter(
            name, parameter.KEYWORD_ONLY, default=default, annotation=annotation
        )
