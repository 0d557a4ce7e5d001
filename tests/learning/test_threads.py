from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from threadpoolctl import threadpool_info, threadpool_limits

from hsi_processing.learning.cnn.threads import one_thread


def thread_counts():
    blas = {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
    return torch.get_num_threads(), blas


def run_on(thread, function, *arguments):
    return thread.submit(function, *arguments).result()


@pytest.fixture
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    with ThreadPoolExecutor(1) as passing:  # a living thread would keep the limit to itself
        limiter = run_on(passing, threadpool_limits, 2, "blas")
    yield
    with ThreadPoolExecutor(1) as passing:
        run_on(passing, limiter.restore_original_limits)
    torch.set_num_threads(before)


@pytest.mark.parametrize("leaving_order", [(0, 1), (1, 0)])
def test_overlapping_trainings_leave_the_thread_counts_as_they_were(two_threads, leaving_order):
    before = thread_counts()
    trainings = [one_thread(), one_thread()]
    first, last = leaving_order
    with ThreadPoolExecutor(1) as a, ThreadPoolExecutor(1) as b, ThreadPoolExecutor(1) as later:
        threads = [a, b]
        for thread, training in zip(threads, trainings, strict=True):
            run_on(thread, training.__enter__)
            assert run_on(thread, thread_counts) == (1, {1})
        run_on(threads[first], trainings[first].__exit__, None, None, None)
        assert run_on(threads[last], thread_counts) == (1, {1})
        run_on(threads[last], trainings[last].__exit__, None, None, None)
        for thread in (a, b, later):
            assert run_on(thread, thread_counts) == before
    assert thread_counts() == before
