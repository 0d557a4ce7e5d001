"""The same passes over blocks, on the workers of a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple, TypeVar

from threadpoolctl import threadpool_limits

from .errors import HsiError
from .executor import in_order
from .version import VERSION

T = TypeVar("T")
Item = TypeVar("Item")
TIMEOUT_SECONDS = 5  # to wait for the scheduler, and for its first worker
CHECK_SECONDS = 2
WORKER_PATIENCE = 12  # seconds with no worker; a nanny restarts one sooner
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
    with _naming_a_lost_scheduler(client):
        shared_task = client.submit(lambda: task, pure=False)

        def submit(item: Item) -> _Watched:
            return _Watched(client, client.submit(_call, shared_task, [item], pure=False))

        n_threads = max(sum(client.nthreads().values()), 1)
        yield from in_order(submit, items, window=TASKS_PER_THREAD * n_threads)


@contextmanager
def _naming_a_lost_scheduler(client: Any) -> Iterator[None]:
    """Its errors are OSErrors among others, which would pass for those of a disk."""
    from distributed.comm import CommClosedError

    try:
        yield
    except Exception as error:
        is_lost = isinstance(error, CommClosedError | CancelledError) or client.status != "running"
        if not is_lost:
            raise
        raise HsiError(
            "The Dask scheduler stopped answering: start it again, and repeat the step."
        ) from error


class _Watched(NamedTuple):
    """A future that does not wait for ever, as Dask's do when no worker is left."""

    client: Any
    future: Any

    def result(self) -> Any:
        from distributed import TimeoutError as DaskTimeout

        n_vain_checks = 0
        while n_vain_checks * CHECK_SECONDS < WORKER_PATIENCE:
            try:
                return self.future.result(timeout=CHECK_SECONDS)
            except DaskTimeout:
                if self.future.done():  # the task itself has timed out, or has just ended
                    return self.future.result()
            n_vain_checks = 0 if self.client.nthreads() else n_vain_checks + 1
        raise HsiError(
            "The last Dask worker has died: see its log, start workers again, and repeat the step."
        )

    def cancel(self) -> None:
        if self.client.status == "running":
            self.future.cancel()


def _call(task: Callable[[Item], T], item: list[Item]) -> T:
    """Runs on a worker: `task` of the one item in the list."""
    _use_one_blas_thread()
    return task(item[0])


@cache
def _use_one_blas_thread() -> None:
    """Limits BLAS on this worker for good, since its own threads are its parallelism."""
    threadpool_limits(limits=1, user_api="blas")
