"""A real Dask scheduler and its workers on this machine, for the benchmark and the tests."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from distributed import Client

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder, self.processes = folder, list[subprocess.Popen[bytes]]()
        details = folder / "scheduler.json"
        scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", str(details))
        while scheduler.poll() is None and not (
            details.exists() and details.read_text().endswith("}")
        ):
            time.sleep(0.05)
        self.address: str = json.loads(details.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)

    def _start(self, *words: str, **options: Any) -> subprocess.Popen[bytes]:
        quiet = subprocess.DEVNULL
        self.processes.append(
            subprocess.Popen(
                [*DASK, *words, *LOOPBACK], stdout=quiet, stderr=quiet, cwd=self.folder, **options
            )
        )
        return self.processes[-1]

    def add_worker(self, **options: Any) -> subprocess.Popen[bytes]:
        wanted = len(self.client.nthreads()) + 1
        worker = self._start("worker", self.address, "--nthreads", "1", "--no-nanny", **options)
        self.client.wait_for_workers(wanted, timeout=60)
        return worker


@contextmanager
def local_cluster(workers: int) -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory() as folder:
        cluster = Cluster(Path(folder))
        try:
            for _ in range(workers):
                cluster.add_worker()
            yield cluster
        finally:
            cluster.client.close()
            for process in cluster.processes:
                process.kill()
                process.wait()
