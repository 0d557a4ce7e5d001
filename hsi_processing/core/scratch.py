"""An unnamed file for arrays, which the system removes however the process ends."""

import shutil
import tempfile
import threading
import weakref
from typing import Any

from numpy.typing import NDArray

SCRATCH_SHARE = 0.25  # of the free space in the temporary folder, which other programs need too


def fits_scratch(n_bytes: int) -> bool:
    return n_bytes <= SCRATCH_SHARE * shutil.disk_usage(tempfile.gettempdir()).free


class ScratchFile:
    """Any thread may use it. Arrays must be contiguous."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._n_reserved = 0
        self._lock = threading.Lock()

    def reserve(self, n_bytes: int) -> int:
        """The first of so many bytes that no other caller gets."""
        with self._lock:
            self._n_reserved += n_bytes
            return self._n_reserved - n_bytes

    def write(self, first_byte: int, values: NDArray[Any]) -> None:
        with self._lock:
            self._file.seek(first_byte)
            self._file.write(values.data)

    def read(self, first_byte: int, into: NDArray[Any]) -> None:
        """Beyond all that was written, `into` stays as it is."""
        with self._lock:
            self._file.seek(first_byte)
            self._file.readinto(into.data)
