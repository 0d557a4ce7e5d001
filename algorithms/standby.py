"""Keeps the engine for a model's next step. Starting one takes as long as many steps do."""

from __future__ import annotations

import threading
from contextlib import suppress

from .process import Child

PATIENCE = 3  # seconds
_waiting: list[Child] = []  # whoever removes one from the list has it


def engine_for(command: list[str], environment: dict[str, str]) -> Child:
    with suppress(IndexError):
        child = _waiting.pop()
        if child.is_alive and child.origin == (command, environment):
            return child
        child.end()
    return Child(command, environment)


def keep(child: Child) -> None:
    def dismiss() -> None:
        with suppress(ValueError):
            _waiting.remove(child)
            child.end()

    _waiting.append(child)
    timer = threading.Timer(PATIENCE, dismiss)
    timer.daemon = True
    timer.start()
