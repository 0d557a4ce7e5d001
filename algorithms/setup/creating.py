"""Makes an empty environment, from the first Python whose environments really work."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsProcessingException

from ..interpreter import own_environment, python_in, qgis_python
from .fetching import VERSION, fetch_python
from .packages import Environment
from .shell import Shell

MINORS = (14, 13, 12, 11, 10)  # of Python 3; for 3.15, h5py has no wheels yet
VERSION_CHECK = (
    f"import sys; sys.version_info[0] == 3 and sys.version_info[1] in {MINORS} or "
    f"sys.exit('it is not of a version from 3.{min(MINORS)} to 3.{max(MINORS)}')"
)
START_CHECK = "import ctypes, sqlite3, ssl, sys; assert sys.prefix != sys.base_prefix"
# A small package with compiled code, which a signed application may refuse to load.
PROBE, PROBE_CHECK = "markupsafe", "import markupsafe._speedups"


def create_environment(
    shell: Shell, folder: Path, chosen: str | None, wheels: str | None
) -> Environment:
    failures = []
    for base in [chosen] if chosen else _installed_pythons():
        if environment := _from_python(shell, base, folder, wheels):
            return environment
        failures.append(f"{base} cannot serve: {shell.cause}.")
    if not chosen:
        shell.begin(5, f"Fetching Python {VERSION}, since none here can serve")
        fetched = fetch_python(shell, wheels)
        if fetched and (environment := _from_python(shell, fetched, folder, wheels)):
            return environment
        failures.append(f"Nor could another be fetched: {shell.cause}.")
    raise QgsProcessingException(
        f"{' '.join(failures)} You can install Python {VERSION} with its installer from "
        "python.org, which needs no connection, and give it as BASE_PYTHON."
    )


def _installed_pythons() -> list[Any]:
    # An application started from the Finder has none of Python's usual folders on its path.
    folders = os.pathsep.join([os.environ.get("PATH", ""), "/opt/homebrew/bin", "/usr/local/bin"])
    others = [shutil.which(f"python3.{minor}", path=folders) for minor in MINORS]
    return list(dict.fromkeys(Path(python) for python in (qgis_python(), *others) if python))


def _from_python(shell: Shell, base: Any, folder: Path, wheels: str | None) -> Environment | None:
    """The new Python is judged as the engine will start it: without QGIS's variables."""
    variables = own_environment() if base == qgis_python() else None
    if not shell.succeeds(base, "-c", VERSION_CHECK, environment=variables):
        return None
    create = base, "-m", "venv", "--clear", folder
    python = python_in(folder)
    pip = [python, "-m", "pip"]
    if not shell.succeeds(*create, environment=variables):
        # Debian and Ubuntu leave ensurepip out, but an outside pip can fill the environment.
        pip = [base, "-m", "pip", "--python", python]
        if not shell.succeeds(*create, "--without-pip", environment=variables):
            return None
    if os.name == "nt":
        _lend_libraries(folder)
    environment = Environment(shell, folder, pip, wheels)
    if not (environment.runs(START_CHECK) and shell.succeeds(*pip, "--version")):
        return None
    environment.install(PROBE)
    return environment if environment.runs(PROBE_CHECK) else None


def _lend_libraries(folder: Path) -> None:
    """numba and torch need the C++ runtime, which OSGeo4W shows only to its own Python."""
    candidates = [Path(QgsApplication.applicationDirPath())]
    if root := os.environ.get("OSGEO4W_ROOT"):
        candidates.append(Path(root) / "bin")
    lines = [
        f"import os; os.path.isdir({place!a}) and os.add_dll_directory({place!a})\n"
        for place in dict.fromkeys(
            str(one) for one in candidates if (one / "msvcp140.dll").exists()
        )
    ]
    (folder / "Lib" / "site-packages" / "hsi_runtime.pth").write_text("".join(lines), "ascii")
