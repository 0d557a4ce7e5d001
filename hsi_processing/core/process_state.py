"""Settings that belong to the whole process, changed while any thread needs them.

Two steps may run at once. If each put back what it had found, the later one would find the earlier
one's changes, and leave them behind for good.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from threadpoolctl import threadpool_limits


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


one_blas_thread = shared(lambda: threadpool_limits(limits=1, user_api="blas"))
