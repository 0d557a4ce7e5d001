"""Runs a child process, relays its output, and ends it on Cancel."""

from __future__ import annotations

import os
import queue
import subprocess  # nosec B404: the engine is a process of its own by design
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

GRACE = 0.3  # seconds for which a cancelled child may tidy up
LAST_BREATH = 2  # seconds


def run_process(
    command: list[str],
    environment: dict[str, str],
    feedback: Any,
    on_line: Callable[[str], None],
    request: str = "",
) -> subprocess.Popen[bytes]:
    """Returns the finished process. Its standard input stays open for as long as it is wanted."""
    # All three streams are pipes, because QGIS on Windows has none for a child to inherit.
    process = subprocess.Popen(  # nosec B603: a list of arguments, and no shell
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment | {"PYTHONIOENCODING": "utf-8"},
        creationflags=subprocess.CREATE_NO_WINDOW if os.name == "nt" else 0,  # type: ignore[attr-defined]
    )
    stdin: Any = process.stdin
    lines: queue.Queue[bytes | None] = queue.Queue()
    pump = threading.Thread(target=_pump, args=(process.stdout, lines), daemon=True)
    pump.start()
    try:
        with suppress(OSError):  # a child that has died already says why in its output
            stdin.write(request.encode() + b"\n")
            stdin.flush()
        while not feedback.isCanceled():
            with suppress(queue.Empty):
                if (line := lines.get(timeout=0.05)) is None:
                    process.wait()
                    break
                if text := line.decode(errors="replace").strip():
                    on_line(text)
    finally:
        with suppress(OSError):
            stdin.close()
        try:
            process.wait(GRACE)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
            # On Windows that was only a launcher. Python's files are free once its output ends.
            pump.join(LAST_BREATH)
    return process


def _pump(stream: Any, lines: queue.Queue[bytes | None]) -> None:
    with stream:
        for line in stream:
            lines.put(line)
    lines.put(None)
