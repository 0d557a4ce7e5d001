"""Settings that belong to the whole process, changed while any thread needs them.

Two steps may run at once. If each put back what it had found, the later one would find the earlier
one's changes, and leave them behind for good.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")


def shared(
    change: Callable[[], AbstractContextManager[Any]],
) -> Callable[[], AbstractContextManager[None]]:
    """A context manager like `change`, but undone only when the last thread has left it."""
    lock = threading.Lock()
    changes = ExitStack()
    n_users = 0

    @contextmanager
    def use() -> Iterator[None]:
        nonlocal n_users
        with lock:
            changes.enter_context(change())  # each time, as more libraries may have been loaded
            n_users += 1
        try:
            yield
        finally:
            with lock:
                n_users -= 1
                if not n_users:
                    changes.close()

    return use


def blas_libraries() -> ThreadpoolController:
    """Only those, since asking OpenMP for its threads takes it a while to start up."""
    return ThreadpoolController().select(user_api="blas")


def _on_passing_thread(work: Callable[[], T]) -> T:
    with ThreadPoolExecutor(max_workers=1) as pool:
        return pool.submit(work).result()


@shared
@contextmanager
def one_blas_thread() -> Iterator[None]:
    """From threadpoolctl 3.8, a thread that sets the limit locks others out while it lives."""
    limiter = _on_passing_thread(lambda: blas_libraries().limit(limits=1))
    try:
        yield
    finally:
        _on_passing_thread(limiter.restore_original_limits)
