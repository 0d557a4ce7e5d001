"""What happens around every step: checked arguments, safe outputs, and plain errors."""

import dataclasses
import functools
import inspect
import json
import os
import shlex
import subprocess  # nosec B404: for its quoting only
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar, cast

import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from .. import options
from ..core.errors import HsiError
from ..core.runtime import current, settings
from ..core.version import VERSION
from ..io.dataset import files_of
from ..io.staging import staged
from ..io.tags import Tags
from ..reports.page import Report, write_page

Function = TypeVar("Function", bound=Callable[..., Any])
Input = Any  # a path, an open rasterio dataset or, for vector data, a GeoDataFrame
Output = str | os.PathLike[str] | None
INPUTS = ("input", "inputs", "labels", "mask", "other", "training", "confidence", "model")
RASTER_OUTPUTS = ("output", "confidence", "probabilities", "train", "test")

_call: ContextVar[tuple[str, dict[str, Any]]] = ContextVar("call")
# What the user gave in QGIS, where the engine was handed a temporary copy instead.
originals: ContextVar[dict[str, Any]] = ContextVar("originals")


def step(*outputs: str, **choices: dict[str, str]) -> Callable[[Function], Function]:
    """Declares a step's outputs, and the choices of those parameters that have some.

    The function is given a draft's `Path` for each output that was asked for. Every step also
    takes `scheduler`: a Dask scheduler's address, or a `Client`.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def run(*args: Any, scheduler: Any = None, **kwargs: Any) -> Any:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            given = _checked(bound.arguments, choices)
            paths = {name: Path(given[name]).absolute() for name in outputs if given[name]}
            _check_formats(function.__name__, paths)
            with _context(function.__name__, given, scheduler):
                sources = [given[name] for name in INPUTS if name not in outputs and name in given]
                sources += originals.get({}).values()
                files = _files_of(sources) if any(map(Path.exists, paths.values())) else []
                with staged(paths, files) as drafts:
                    result = function(**given | drafts)
            fields = {field.name for field in dataclasses.fields(result)}
            return dataclasses.replace(result, **{k: v for k, v in paths.items() if k in fields})

        return cast(Function, run)

    return decorate


def _checked(arguments: dict[str, Any], choices: dict[str, dict[str, str]]) -> dict[str, Any]:
    for name, value in arguments.items():
        if name in choices and value not in choices[name]:
            raise HsiError(
                f"{name.upper()} cannot be “{value}”: choose among {', '.join(choices[name])}."
            )
        low, high = options.RANGES.get(name, (None, None))
        if low is not None and value is not None and not low <= value <= high:
            raise HsiError(f"{name.upper()} is {value}, but it must be from {low:,} to {high:,}.")
    return dict(arguments)


def _check_formats(step_name: str, paths: dict[str, Path]) -> None:
    suffixes = (".vrt",) if step_name == "mosaic" else (".tif", ".tiff")
    for name, path in paths.items():
        if name in RASTER_OUTPUTS and path.suffix.lower() not in suffixes:
            raise HsiError(
                f"{name.upper()} cannot be {path.name}: its name must end in {suffixes[0]}."
            )


def _files_of(sources: list[Any]) -> list[Path]:
    each = [
        one
        for source in sources
        for one in (source if isinstance(source, list | tuple) else [source])
    ]
    return [path for source in each for path in files_of(source)]


@contextmanager
def _context(name: str, arguments: dict[str, Any], scheduler: Any) -> Iterator[None]:
    with ExitStack() as stack:
        stack.callback(_call.reset, _call.set((name, arguments)))
        stack.enter_context(rasterio.Env(GDAL_CACHEMAX=2**25))  # and the caller's own afterwards
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        if scheduler := scheduler or current().scheduler:
            from ..core.dask_executor import connected

            stack.enter_context(settings(scheduler=stack.enter_context(connected(scheduler))))
        try:
            yield
        except MemoryError:
            raise HsiError(
                "Memory ran out: lower the memory budget, or close other programs."
            ) from None
        except (OSError, RasterioError) as error:
            cause = getattr(error, "strerror", None) or error.__cause__ or error
            raise HsiError(
                f"A file could not be read or written ({cause}): check the disk and its free "
                "space. Earlier outputs are as they were."
            ) from error


def parameters() -> dict[str, Any]:
    """The running step's arguments under their QGIS names, less the empty ones."""
    arguments = _call.get()[1] | originals.get({})
    return {
        name.upper(): _plain(value)
        for name, value in arguments.items()
        if value is not None and name != "symbology" and not (isinstance(value, str) and not value)
    }


def _plain(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if hasattr(value, "geometry"):
        return "(a layer in memory)"
    return value if isinstance(value, int | float) else str(getattr(value, "name", value))


def algorithm_id() -> str:
    return "hsi:" + _call.get()[0].replace("_", "")


def provenance() -> Tags:
    """Tags that record the running step. Outputs get passed on, so folders are left out."""
    named = {name: value for name, value in parameters().items() if not isinstance(value, list)}
    for name in named.keys() & {name.upper() for name in (*INPUTS, *RASTER_OUTPUTS, "report")}:
        named[name] = Path(str(named[name]).split("?")[0]).name  # a URL's query may hold a key
    return Tags(step=algorithm_id(), parameters=json.dumps(named), version=VERSION)


def write_report(path: Output, report: Report) -> None:
    given = parameters()
    words = ["qgis_process", "run", algorithm_id(), "--", *(f"{k}={v}" for k, v in given.items())]
    command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    write_page(as_path(path), report, given, command)


def as_path(output: Output) -> Path:
    if not output:
        raise HsiError("A required output has no path: give one.")
    return Path(output)
