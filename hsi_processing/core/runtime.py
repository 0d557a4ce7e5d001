"""What a step may use (threads, memory, a cluster), and how it tells of its progress."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from .limits import MEMORY_MB

log = logging.getLogger("hsi_processing")


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True)
class Settings:
    memory_mb: float = MEMORY_MB
    threads: int = field(default_factory=_usable_cores)
    scheduler: Any = None  # a Dask scheduler's address, or a distributed.Client
    layer_nodata: dict[str, Any] = field(default_factory=dict)  # see io/validity/layers.py
    layer_crs: dict[str, str] = field(default_factory=dict)  # as WKT, where the user has set one
    titles: dict[str, str] = field(default_factory=dict)  # of rasters in QGIS, by their sources
    on_progress: Callable[[float], None] | None = None  # given fractions from 0 to 1


_settings: ContextVar[Settings] = ContextVar("settings")


def current() -> Settings:
    return _settings.get(None) or Settings()


def memory_budget() -> float:
    """The bytes that this run may use."""
    return current().memory_mb * 2**20


@contextmanager
def settings(**changes: Any) -> Iterator[None]:
    """Run the enclosed steps with other `Settings`: `with settings(threads=4): ...`."""
    token = _settings.set(replace(current(), **changes))
    try:
        yield
    finally:
        _settings.reset(token)


def progress(fraction: float) -> None:
    """Say how much of the enclosing `phase` is done."""
    if report := current().on_progress:
        report(fraction)


@contextmanager
def phase(start: float, end: float) -> Iterator[None]:
    """Let the enclosed work fill the progress bar from `start` to `end`. Phases nest."""
    outer = current().on_progress
    with settings(on_progress=outer and (lambda done: outer(start + (end - start) * done))):
        yield
    progress(end)


def part_of_progress(
    index: int, n_parts: int, start: float = 0, end: float = 1
) -> AbstractContextManager[None]:
    """The `phase` of one among equal parts of the work from `start` to `end`."""
    length = (end - start) / n_parts
    return phase(start + index * length, start + (index + 1) * length)
