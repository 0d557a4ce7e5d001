"""The running step and its arguments, as tags and reports record them."""

import json
import os
import shlex
import subprocess  # nosec B404: for its quoting only
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..core.version import VERSION
from ..declaring.declaration import Declaration
from ..declaring.types import FilePath
from ..io.in_memory import is_array
from ..io.tags import Tags
from ..reports.page import Report, write_page

IN_MEMORY = "(in memory)"


@dataclass(frozen=True)
class Call:
    declaration: Declaration
    arguments: Mapping[str, Any]
    # What the user gave in QGIS, where the engine was handed a temporary copy instead.
    originals: Mapping[str, Any] = field(default_factory=dict)
    returned: Sequence[str] = ()  # the outputs that go back in memory
    converted: set[str] = field(default_factory=set)  # the inputs that are read through a copy


_call: ContextVar[Call] = ContextVar("call")


@contextmanager
def recording(call: Call) -> Iterator[None]:
    token = _call.set(call)
    try:
        yield
    finally:
        _call.reset(token)


def is_returned(output: str) -> bool:
    """Whether an output of the running step goes back in memory."""
    return output in _call.get().returned


def final_path(output: str) -> Path:
    """Where the draft of an output of the running step will be moved to."""
    return Path(_call.get().arguments[output]).absolute()


def is_converted(input: str) -> bool:
    """Whether an input of the running step is read through a copy, unlike its QGIS layer."""
    return input in _call.get().converted


def is_lasting(input: str) -> bool:
    """Whether an input of the running step is read in place, and not through a passing copy."""
    source = _call.get().arguments[input]
    return not (is_array(source) or is_converted(input))


def _parameters(call: Call) -> dict[str, Any]:
    """The arguments under their QGIS names, less the empty ones."""
    arguments = {**call.arguments, **call.originals}
    shown = {}
    for parameter in call.declaration.parameters:
        name = parameter.name
        if not parameter.kind.in_qgis or name == "scheduler" or name in call.returned:
            continue
        text = _plain(arguments[name])
        if text is not None and text != "":
            shown[name.upper()] = text
    return shown


def _plain(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, Mapping):
        return "; ".join(f"{old}={'' if new is None else new}" for old, new in value.items())
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    is_dataset = hasattr(value, "read") and not is_array(value)
    return str(value.name) if is_dataset else IN_MEMORY


def stamped(tags: Tags) -> Tags:
    """With a record of the running step. Outputs get passed on, so folders are left out."""
    call = _call.get()
    files = {*call.declaration.inputs, *call.declaration.outputs}
    parameters = {}
    for name, value in _parameters(call).items():
        if isinstance(value, list):
            continue
        if name.lower() in files:
            value = Path(value.split("?")[0]).name  # a URL's query may hold a key
        parameters[name] = value
    step = call.declaration.algorithm_id
    return replace(tags, step=step, parameters=json.dumps(parameters), version=VERSION)


def write_report(path: FilePath, report: Report) -> None:
    """Writes a page that ends with the parameters, and the command that repeats the run."""
    call = _call.get()
    parameters = _parameters(call)
    assignments = [f"{name}={value}" for name, value in parameters.items()]
    words = ["qgis_process", "run", call.declaration.algorithm_id, "--", *assignments]
    command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    write_page(Path(path), report, parameters, command)
