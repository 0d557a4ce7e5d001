"""Apple's GPU can abort the process if two threads call it, so one thread makes all calls."""

import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

_apple_thread = ThreadPoolExecutor(max_workers=1)  # it starts with its first task


def on_thread_of(device: str, work: Callable[[], T]) -> T:
    if device != "mps":
        return work()
    return _apple_thread.submit(contextvars.copy_context().run, work).result()
