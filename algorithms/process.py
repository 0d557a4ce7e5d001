"""Runs a child process, relays its output, and ends it on Cancel."""

from __future__ import annotations

import os
import queue
import subprocess  # nosec B404: the engine is a process of its own by design
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

GRACE = 0.3  # seconds for which a cancelled child may tidy up
LAST_BREATH = 2  # seconds


class Child:
    """Its standard input stays open for as long as it is wanted."""

    def __init__(self, command: list[str], environment: dict[str, str]) -> None:
        self.origin = command, environment
        # All three streams are pipes, because QGIS on Windows has none for a child to inherit.
        self._process: Any = subprocess.Popen(  # nosec B603: a list of arguments, and no shell
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment | {"PYTHONIOENCODING": "utf-8"},
            creationflags=subprocess.CREATE_NO_WINDOW if os.name == "nt" else 0,  # type: ignore[attr-defined]
        )
        self._lines: queue.Queue[bytes | None] = queue.Queue()
        self._pump = threading.Thread(target=self._read_output, daemon=True)
        self._pump.start()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def _read_output(self) -> None:
        with self._process.stdout as stream:
            for line in stream:
                self._lines.put(line)
        self._lines.put(None)

    def send(self, line: str) -> None:
        with suppress(OSError):  # a child that has died already says why in its output
            self._process.stdin.write(line.encode() + b"\n")
            self._process.stdin.flush()

    def lines(self, feedback: Any) -> Iterator[str]:
        """Until it ends, or the user cancels."""
        while not feedback.isCanceled():
            try:
                line = self._lines.get(timeout=0.05)
            except queue.Empty:
                continue
            if line is None:
                self._process.wait()
                return
            if text := line.decode(errors="replace").strip():
                yield text

    def end(self) -> int:
        """Returns its exit status."""
        with suppress(OSError):
            self._process.stdin.close()
        try:
            self._process.wait(GRACE)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
            # On Windows that was only a launcher. Python's files are free once its output ends.
            self._pump.join(LAST_BREATH)
        return int(self._process.returncode)
