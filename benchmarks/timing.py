"""Times whole processes, with their peak memory."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

# On some build machines, these pin OpenBLAS to slow kernels, and make every start compile anew.
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")
}
PATIENT = 8  # seconds; anything slower is run only once
# Run from a small process, because a child's peak memory starts at that of its parent.
MEASURE = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
output = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True, check=True).stdout
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
print(json.dumps([time.perf_counter() - start, megabytes, output]))
"""
CALL = (
    "import hsi_processing, json, sys; print(json.dumps(vars(getattr(hsi_processing, "
    "sys.argv[1])(**json.loads(sys.argv[2]))), default=str))"
)


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def timed(
    command: list[Any],
    output: Path | None = None,
    repeats: int = 3,
    environment: dict[str, str] | None = None,
) -> Run:
    """The fastest of some runs, each with no earlier output to replace."""
    runs: list[Run] = []
    while len(runs) < repeats and not (runs and runs[0].seconds > PATIENT):
        if output:
            output.unlink(missing_ok=True)
        words = [sys.executable, "-c", MEASURE, *map(str, command)]
        finished = subprocess.run(
            words, env={**ENVIRONMENT, **(environment or {})}, capture_output=True, text=True
        )
        if finished.returncode:
            raise RuntimeError(finished.stderr)
        runs.append(Run(*json.loads(finished.stdout)))
    return min(runs)


def python_call(step: str, arguments: dict[str, Any]) -> list[Any]:
    return [sys.executable, "-c", CALL, step, json.dumps(arguments, default=str)]


def peer_call(name: str, *arguments: Any) -> list[Any]:
    return [sys.executable, Path(__file__).with_name("peers.py"), name, *arguments]
