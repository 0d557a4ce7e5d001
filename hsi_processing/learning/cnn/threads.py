"""Keeps a training on one thread, and leaves the process as it found it."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from ...core.process_state import one_blas_thread, shared

_found_counts: list[int] = []  # torch's number of threads, as each overlapping training found it


@contextmanager
def _note_count() -> Iterator[None]:
    _found_counts.append(torch.get_num_threads())
    try:
        yield
    finally:
        _found_counts.pop()


_counts_noted = shared(_note_count)


@contextmanager
def one_thread() -> Iterator[None]:
    """Runs torch and BLAS on one thread, which keeps a seed's model the same.

    BLAS has one setting for the process. torch has one for each thread, so every training must set
    and restore its own. But a new thread starts with the count last set by any thread, so only
    the first of some overlapping trainings finds the true one.
    """
    with _counts_noted():
        torch.set_num_threads(1)
        try:
            with one_blas_thread():
                yield
        finally:
            torch.set_num_threads(_found_counts[0])
