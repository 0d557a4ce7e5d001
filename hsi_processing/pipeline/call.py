"""What happens around every step: checked arguments, arrays in and out, and safe outputs."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from ..core.errors import HsiError
from ..declaring.declaration import Declaration, Variant
from ..declaring.docstring import docstring
from ..declaring.kinds import ClassMap, Labels, Mask, Output, VectorOutput
from ..io.importing.opening import as_readable
from ..io.in_memory import is_array, read_raster, write_array
from ..io.libraries.reading import is_library_file
from ..io.reader import closing_rasters
from ..io.staging import scratch_folder, staged
from .failures import plain_errors
from .provenance import Call, recording
from .surroundings import surroundings

P = ParamSpec("P")
R = TypeVar("R")


def step(
    *, title: str, group: str, tags: str, variants: Sequence[Variant] = ()
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Makes a function a step of the Python API, and an algorithm of the toolbox.

    The function is given files only: a scratch file for each array, and the path of a draft for
    each output that is wanted. Its result has a field for each output, which is filled in here.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        declaration = Declaration(function, title, group, tags, variants)

        @functools.wraps(function)
        def run(*args: P.args, **kwargs: P.kwargs) -> R:
            arguments = declaration.checked_arguments(*args, **kwargs)
            returned = _returned_outputs(declaration, arguments)
            return execute(Call(declaration, arguments, returned=returned))

        run.__doc__ = docstring(declaration)
        vars(run).update(declaration=declaration, __signature__=declaration.signature)
        return run

    return decorate


def _returned_outputs(declaration: Declaration, arguments: Mapping[str, Any]) -> list[str]:
    """The outputs that a Python caller gets in memory."""
    outputs = declaration.outputs
    asked = [name for name in outputs if arguments[name] is True]
    writes_files = any(arguments[name] for name in outputs if name not in asked)
    has_arrays = any(is_array(arguments[name]) for name in declaration.inputs)
    if writes_files and not has_arrays:
        return asked  # such as only the model of a cube that is far larger than memory
    pathless = [
        name
        for name, kind in outputs.items()
        if kind.can_be_returned and not kind.optional and not arguments[name]
    ]
    return asked + pathless


def execute(call: Call) -> Any:
    declaration = call.declaration
    paths = {
        name: Path(call.arguments[name]).absolute()
        for name in declaration.outputs
        if call.arguments[name] and name not in call.returned
    }
    with ExitStack() as stack:
        stack.enter_context(plain_errors())
        stack.enter_context(recording(call))
        stack.enter_context(surroundings(declaration.title, call.arguments["scheduler"]))
        inputs = [call.arguments[name] for name in declaration.inputs]
        drafts = stack.enter_context(staged(paths, [*inputs, *call.originals.values()]))
        scratch = _scratch_files(call, stack)
        with closing_rasters():
            result = declaration.function(**{**call.arguments, **scratch, **drafts})
        returned = {name: _read(scratch[name], declaration.outputs[name]) for name in call.returned}
    return dataclasses.replace(result, **paths, **returned)


def _scratch_files(call: Call, stack: ExitStack) -> dict[str, Any]:
    """Files for inputs that GDAL cannot take as they are, and for outputs that go to memory."""
    folder = stack.enter_context(scratch_folder())
    files: dict[str, Any] = {}
    for name, kind in call.declaration.inputs.items():
        source = call.arguments[name]
        if is_array(source):
            if not kind.takes_arrays:
                raise HsiError(f"{name.upper()} cannot be an array: give a file.")
            files[name] = folder / f"the {name} array"  # as messages and reports will call it
            write_array(files[name], source, name.upper())
        elif isinstance(kind, Labels) and is_library_file(source):
            continue
        elif kind.takes_arrays and source is not None:
            copy = stack.enter_context(
                as_readable(source, folder / name, not isinstance(kind, Mask | ClassMap))
            )
            if copy is not source:
                files[name] = copy
                call.converted.add(name)
    for name in call.returned:
        files[name] = folder / (name + call.declaration.outputs[name].suffixes[0])
    return files


def _read(path: Path, kind: Output) -> Any:
    if isinstance(kind, VectorOutput):
        import geopandas

        return geopandas.read_file(path, layer=0)
    return read_raster(path)
