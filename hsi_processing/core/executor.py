"""Runs a task on each of many items, in order, with a bounded number of results in flight."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from .process_state import blas_libraries, one_blas_thread
from .runtime import current, memory_budget, progress

T = TypeVar("T")
Item = TypeVar("Item")
TASK_SHARE = 0.6  # of the memory budget
MIN_THREADS = 2


def in_order(submit: Callable[[Item], Any], items: Sequence[Item], window: int) -> Iterator[Any]:
    """The results of the futures that `submit` gives. Those left over are cancelled."""
    pending: deque[Any] = deque()
    try:
        for index in range(len(items)):
            while len(pending) < min(window, len(items) - index):
                pending.append(submit(items[index + len(pending)]))
            yield pending[0].result()
            pending.popleft()
            progress((index + 1) / len(items))
    finally:
        for future in pending:
            future.cancel()


def on_threads(
    task: Callable[[Item], T], items: Sequence[Item], item_bytes: float = 0
) -> Iterator[T]:
    """`item_bytes` is what a task holds. Where that cannot be made less, fewer threads work."""
    threads = current().threads
    if item_bytes:
        affordable = int(TASK_SHARE * memory_budget() / item_bytes)
        threads = min(threads, max(affordable, MIN_THREADS))
    # The items are the parallelism: BLAS threads on top of them would only contend.
    # Some libraries have one limit for the process, and others one for each thread.
    limit_own = partial(blas_libraries().limit, limits=1)
    with one_blas_thread(), ThreadPoolExecutor(threads, initializer=limit_own) as pool:
        yield from in_order(lambda item: pool.submit(task, item), items, threads + 1)


def slices(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]
