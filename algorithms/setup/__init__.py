"""hsi:setup: builds the engine's private environment in the user's profile."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingException

from . import PLUGIN_FOLDER
from .interpreter import (
    engine_command,
    isolated_environment,
    private_folder,
    private_python,
    qgis_python,
    ready_file,
    requirements,
)
from .process import run_process

TORCH_VERSION = "2.13.0"
# PyTorch publishes its small Linux build, and its Windows GPU build, only on its own index.
TORCH_INDEX = "https://download.pytorch.org/whl/"
CUDA_BUILD = "cu126"
VERSION_CHECK = "import sys; sys.exit(sys.version_info < (3, 10))"


class Shell:
    """Runs the set-up's commands, and remembers what the last one said."""

    def __init__(self, feedback: Any) -> None:
        self.feedback, self.said = feedback, ""

    def succeeds(self, *command: Any, environment: dict[str, str] | None = None) -> bool:
        def relay(line: str) -> None:
            self.said = line
            self.feedback.pushConsoleInfo(line)

        process = run_process(
            list(map(str, command)), environment or isolated_environment(), self.feedback, relay
        )
        if self.feedback.isCanceled():
            raise QgsProcessingException("Cancelled. Run hsi:setup again to finish it.")
        return process.returncode == 0

    def begin(self, percent: int, text: str) -> None:
        self.feedback.setProgress(percent)
        self.feedback.setProgressText(text)


def set_up(arguments: dict[str, Any], feedback: Any) -> dict[str, Any]:
    shell, wheels = Shell(feedback), arguments["wheels"]
    if wheels and not any(Path(wheels).glob("*.whl")):
        raise QgsProcessingException(
            f"{wheels} holds no .whl files: give a folder of wheels, or none."
        )
    shell.begin(2, "Making a private Python environment")
    pip = _create_environment(shell, arguments["base_python"])
    install = [
        *pip,
        "install",
        "--disable-pip-version-check",
        "--no-input",
        "--progress-bar=off",
        "--only-binary=:all:",
    ]
    if wheels:
        install += ["--no-index", "--find-links", wheels]
    source = (
        "the folder of wheels" if wheels else "the connection, and pip's proxy and index settings"
    )

    shell.begin(10, "Installing the engine's packages")
    extras = ["distributed"] * arguments["dask"]
    if not shell.succeeds(*install, "-r", PLUGIN_FOLDER / "requirements.txt", *extras):
        raise QgsProcessingException(
            f"The packages could not be installed ({shell.said}): check {source}."
        )
    if arguments["torch"] != "none":
        shell.begin(50, "Installing torch, for the CNN")
        if not any(
            shell.succeeds(*install, *way)
            for way in _ways_to_torch(arguments["torch"], bool(wheels))
        ):
            raise QgsProcessingException(
                f"torch could not be installed ({shell.said}): check {source}, or set TORCH=none "
                "to have everything but CNN training."
            )
    shell.begin(75, "Compiling the engine's kernels, and checking them on a sample scene")
    if not shell.succeeds(*engine_command(private_python(), "hsi_processing.self_check")):
        raise QgsProcessingException(
            f"The engine failed its check ({shell.said}): delete {private_folder()} and run "
            "hsi:setup again."
        )
    ready_file().write_text(requirements(), "utf-8")
    shell.begin(100, "HSI Toolbox is ready.")
    return {"python": str(private_python())}


def _create_environment(shell: Shell, chosen: str | None) -> list[Any]:
    """Makes the environment, unless a finished one is there, and returns its pip command."""
    python = private_python()
    finished = ready_file().is_file() and python.is_file() and not chosen
    # From here on the environment counts as unfinished, so an interruption can break nothing.
    ready_file().unlink(missing_ok=True)
    if finished and shell.succeeds(python, "-m", "pip", "--version"):
        return [python, "-m", "pip"]
    recent = None
    for base in [chosen] if chosen else _base_pythons():
        environment = dict(os.environ) if base == qgis_python() else isolated_environment()
        if shell.succeeds(base, "-c", VERSION_CHECK, environment=environment):
            recent = base
            if pip := _venv_from(shell, base, environment):
                return pip
    if recent:
        raise QgsProcessingException(
            f"{recent} cannot make an environment ({shell.said}): install its venv module (on "
            "Debian and Ubuntu: sudo apt install python3-venv), or install another Python and "
            "give it as BASE_PYTHON."
        )
    raise QgsProcessingException(
        f"The engine needs Python 3.10 or later, and {chosen or 'the one in this QGIS'} is older: "
        "upgrade QGIS, or install a newer Python and give it as BASE_PYTHON."
    )


def _base_pythons() -> list[Any]:
    """QGIS's own first. That of some macOS bundles makes environments that cannot start."""
    # An application started from the Finder has none of Python's usual folders on its path.
    folders = os.pathsep.join([os.environ.get("PATH", ""), "/opt/homebrew/bin", "/usr/local/bin"])
    others = [shutil.which(f"python3.{minor}", path=folders) for minor in (12, 13, 11, 10, 14)]
    return [python for python in (qgis_python(), *others) if python]


def _venv_from(shell: Shell, base: Any, environment: dict[str, str]) -> list[Any] | None:
    create = base, "-m", "venv", "--clear", private_folder()
    own_pip = [private_python(), "-m", "pip"]
    # Debian and Ubuntu leave ensurepip out, but an outside pip can fill the environment.
    outside_pip = [base, "-m", "pip", "--python", private_python()]
    for more, pip in (((), own_pip), (("--without-pip",), outside_pip)):
        if shell.succeeds(*create, *more, environment=environment) and shell.succeeds(
            *pip, "--version"
        ):
            return pip
    return None


def _ways_to_torch(build: str, offline: bool) -> list[list[str]]:
    """pip's arguments, to be tried in turn. The user's own index comes first."""
    special = {("linux", "cpu"): "cpu", ("win32", "cuda"): CUDA_BUILD}.get((sys.platform, build))
    if offline:
        return [["torch"]]
    if not special:
        return [[f"torch=={TORCH_VERSION}"]]
    wanted = f"torch=={TORCH_VERSION}+{special}"
    return [[wanted], [wanted, "--index-url", TORCH_INDEX + special]]
