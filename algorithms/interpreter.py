"""Which Python runs the engine."""

from __future__ import annotations

import hashlib
import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path

from qgis.core import QgsApplication, QgsProcessingException

from . import PLUGIN_FOLDER
from .settings import setting

POINTER = "environment.txt"  # in the profile, with the path of the environment in use
READY = "ready.txt"  # in an environment that passed its check, with the requirements that it met
PROFILE_DIGITS = 6
MODULES = (
    "rasterio",
    "geopandas",
    "sklearn",
    "numba",
    "matplotlib",
    "jinja2",
    "typing_extensions",
    "h5py",
    "bs4",
)
# These point at QGIS's own data and libraries, and would break another Python's.
QGIS_VARIABLES = (
    "PYTHONHOME",
    "PYTHONPATH",
    "PYTHONEXECUTABLE",
    "PROJ_DATA",
    "PROJ_LIB",
    "GDAL_DATA",
    "GDAL_DRIVER_PATH",
)


def _profile_folder() -> Path:
    return Path(QgsApplication.qgisSettingsDirPath()) / "hsi_toolbox"


def environments_folder() -> Path:
    """On Windows, a profile roams, and lies too deep for torch's longest paths."""
    if chosen := os.environ.get("HSI_ENVIRONMENTS"):
        return Path(chosen).absolute()
    return Path(os.environ["LOCALAPPDATA"]) / "hsi" if os.name == "nt" else _profile_folder()


def private_folder() -> Path:
    """The environment in use. Until 0.3 it had one place, and no pointer."""
    pointer = _profile_folder() / POINTER
    return (
        Path(pointer.read_text("utf-8")) if pointer.exists() else pointer.with_name("environment")
    )


def spare_folder() -> Path:
    """An environment cannot be moved, so each profile has two places, and uses them in turn."""
    profile = hashlib.sha256(os.fsencode(_profile_folder())).hexdigest()[:PROFILE_DIGITS]
    first, second = (environments_folder() / f"{profile}{letter}" for letter in "ab")
    return second if private_folder() == first else first


def adopt(folder: Path) -> None:
    """Makes a finished environment the one in use."""
    (folder / READY).write_text(_requirements(), "utf-8")
    _profile_folder().mkdir(parents=True, exist_ok=True)
    draft = _profile_folder() / f"{POINTER}.new"
    draft.write_text(str(folder), "utf-8")
    draft.replace(draft.with_name(POINTER))


def python_in(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _requirements() -> str:
    return (PLUGIN_FOLDER / "requirements.txt").read_text("utf-8")


def _has_its_base(folder: Path) -> bool:
    """An upgrade of QGIS may remove the Python that an environment was made from."""
    settings = (folder / "pyvenv.cfg").read_text("utf-8", errors="replace")
    homes = re.findall(r"^home = (.*)$", settings, re.MULTILINE)
    return python_in(folder).is_file() and all(Path(home).is_dir() for home in homes)


def qgis_python() -> Path | None:
    """`sys.executable` is QGIS itself on Windows and macOS, and may be any Python elsewhere."""
    versioned = f"python{sys.version_info[0]}.{sys.version_info[1]}"
    candidates = [Path(sys.prefix) / "bin" / versioned, Path(sys.base_prefix) / "python.exe"]
    if sys.platform == "darwin":
        # Recent bundles have a wrapper beside the application that sets Python's home.
        application = Path(QgsApplication.applicationDirPath())
        candidates[:0] = [application / "python", application / "bin" / "python3"]
    return next((path for path in candidates if path.is_file()), None)


def isolated_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in QGIS_VARIABLES}


def own_environment() -> dict[str, str]:
    """For QGIS's Python. With OSGeo4W's PYTHONEXECUTABLE, venv would fill that Python instead."""
    return {name: value for name, value in os.environ.items() if name != "PYTHONEXECUTABLE"}


def find_interpreter() -> tuple[Path, dict[str, str]]:
    """The Python, and the environment variables to start it with."""
    own = qgis_python()
    if chosen := setting("HSI_PYTHON"):
        return Path(chosen), dict(os.environ) if Path(chosen) == own else isolated_environment()
    folder = private_folder()
    if (folder / READY).is_file() and _has_its_base(folder):
        if (folder / READY).read_text("utf-8") != _requirements():
            raise QgsProcessingException(
                "This version of HSI Toolbox needs other packages than the last: run hsi:setup "
                "again."
            )
        return python_in(folder), isolated_environment()
    if own and sys.version_info[:2] >= (3, 10) and all(map(find_spec, MODULES)):
        return own, dict(os.environ)
    raise QgsProcessingException(
        "HSI Toolbox is not set up yet: run “Set up the engine” from the toolbox, or "
        "`qgis_process run hsi:setup`, once."
    )


def engine_command(python: Path, module: str = "hsi_processing") -> list[str]:
    # The plugin's folder takes the place of the working folder, whose files might shadow modules.
    start = (
        "import runpy, sys; sys.path[0] = sys.argv[1]; runpy.run_module(sys.argv[2], "
        "run_name='__main__')"
    )
    return [str(python), "-c", start, str(PLUGIN_FOLDER), module]
