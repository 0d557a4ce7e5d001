"""Fetches a Python with uv, for a QGIS whose own cannot serve.

pip checks uv against the checksums in uv.txt, and uv checks Python against its own.
"""

from __future__ import annotations

import os
import tempfile
import zipfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..interpreter import environments_folder, own_environment, qgis_python
from .packages import QUIET, source_options
from .shell import Shell

VERSION = "3.14"  # as in .python-version
UV = "uv.exe" if os.name == "nt" else "uv"


def fetch_python(shell: Shell, wheels: str | None) -> Path | None:
    """It stays for later set-ups, since an environment needs the Python that made it."""
    folder = environments_folder() / "python"
    if found := _fetched(folder):
        return found
    with tempfile.TemporaryDirectory(dir=environments_folder()) as scratch:
        uv = _fetch_uv(shell, Path(scratch), wheels)
        options = "--no-bin", "--no-registry", "--no-config", "--no-cache", "--system-certs"
        if uv and shell.succeeds(uv, "python", "install", VERSION, "-i", folder, *options):
            return _fetched(folder)
    return None


def _fetched(folder: Path) -> Path | None:
    program = "python.exe" if os.name == "nt" else f"bin/python{VERSION}"
    return next(folder.glob(f"cpython-{VERSION}.*/{program}"), None)


def _fetch_uv(shell: Shell, folder: Path, wheels: str | None) -> Path | None:
    pinned = "--require-hashes", "-r", Path(__file__).with_name("uv.txt")
    options = *QUIET, *source_options(wheels), "--dest", folder
    if not shell.succeeds(
        *_qgis_pip(), "download", *options, *pinned, environment=own_environment()
    ):
        return None
    with zipfile.ZipFile(next(folder.glob("uv-*.whl"))) as wheel:
        (member,) = (name for name in wheel.namelist() if name.endswith(f"/scripts/{UV}"))
        program = Path(wheel.extract(member, folder))
    program.chmod(0o700)
    return program


def _qgis_pip() -> list[Any]:
    """A Python with no pip may still have the wheel of one, and that runs as it is."""
    ensurepip = find_spec("ensurepip")
    bundled = Path(str(ensurepip.origin)).parent.glob("_bundled/pip-*.whl") if ensurepip else ()
    wheel = next(iter(bundled), None)
    return [qgis_python(), wheel / "pip"] if wheel else [qgis_python(), "-m", "pip"]
