"""The same passes over blocks, on the workers of a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from .errors import HsiError
from .executor import in_order
from .version import VERSION

T = TypeVar("T")
Item = TypeVar("Item")
TIMEOUT_SECONDS = 5  # to wait for the scheduler, and for its first worker
TASKS_PER_THREAD = 3  # in flight, so that workers stay busy while results travel


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A client for an address or for a `Client`, whose workers run this version of the engine."""
    try:
        import distributed
    except ImportError:
        raise HsiError(
            "A scheduler is set, but Dask is not installed: run hsi:setup with DASK on, "
            "or install hsi-processing[dask], or clear the scheduler."
        ) from None
    if not isinstance(scheduler, str):
        _check_workers(scheduler)
        yield scheduler
        return
    try:
        client = distributed.Client(scheduler, timeout=TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise HsiError(
            f"No Dask scheduler answers at {scheduler}: start it, or correct the address."
        ) from None
    with client:
        _check_workers(client)
        yield client


def _check_workers(client: Any) -> None:
    """Refuses a cluster with no workers, or with one that has another version of the engine."""

    def engine_version() -> str:  # nested, so that it is sent whole to workers with no engine
        try:
            return __import__("hsi_processing").__version__
        except ImportError:
            return "none"

    try:
        client.wait_for_workers(n_workers=1, timeout=TIMEOUT_SECONDS)
    except TimeoutError:
        raise HsiError(
            "The Dask scheduler has no workers: start some with `dask worker`."
        ) from None
    for worker, version in client.run(engine_version).items():
        if version != VERSION:
            raise HsiError(
                f"The Dask worker {worker} has version {version} of hsi-processing, and this is "
                f"{VERSION}: install the same version on every worker."
            )


def require_visible(client: Any, name: str, can_open: Callable[[str], bool]) -> None:
    """Refuses a file that some worker cannot open."""
    for worker, visible in client.run(can_open, name).items():
        if not visible:
            raise HsiError(
                f"The Dask worker {worker} cannot see {name}: keep inputs, and the modeler's "
                "temporary folder, on a file system that all workers share under the same path."
            )


def on_cluster(client: Any, task: Callable[[Item], T], items: Sequence[Item]) -> Iterator[T]:
    """The result of `task` for each item, computed on the workers and given in order."""
    # The task holds the model. As the result of a task of its own, it reaches each worker once,
    # and Dask can make it again when the workers that hold it die.
    shared_task = client.submit(lambda: task, pure=False)

    def submit(item: Item) -> Any:
        return client.submit(_call, shared_task, [item], pure=False)

    n_threads = sum(client.nthreads().values())
    yield from in_order(submit, items, window=TASKS_PER_THREAD * n_threads)


def _call(task: Callable[[Item], T], item: list[Item]) -> T:
    """Runs on a worker: `task` of the one item in the list."""
    _use_one_blas_thread()
    return task(item[0])


@cache
def _use_one_blas_thread() -> None:
    """Limits BLAS on this worker for good, since its own threads are its parallelism."""
    threadpool_limits(limits=1, user_api="blas")
