"""Fills a new environment with the versions that were tested."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingException

from .. import PLUGIN_FOLDER
from ..interpreter import python_in
from .shell import NO_WHEEL, Shell

TORCH_VERSION = "2.16.0"
EARLIER_TORCH = "2.13.0"  # also tested; for Python 3.10, and for indexes that lag behind
OLDEST_TORCH = "2.3"
# PyTorch publishes its small Linux build, and its Windows GPU build, only on its own index.
TORCH_INDEX = "https://download.pytorch.org/whl/"
CUDA_BUILD = "cu126"
CONSTRAINTS = PLUGIN_FOLDER / "constraints.txt"
REQUIREMENTS = PLUGIN_FOLDER / "requirements.txt"
QUIET = "--disable-pip-version-check", "--no-input", "--progress-bar=off", "--only-binary=:all:"
DESCRIBE = "import sysconfig as c; print('Python', c.get_python_version(), 'on', c.get_platform())"


def source_options(wheels: str | None) -> list[str]:
    return ["--no-index", "--find-links", wheels] if wheels else []


@dataclass(frozen=True)
class Environment:
    shell: Shell
    folder: Path
    pip: list[Any]  # the command
    wheels: str | None

    @property
    def python(self) -> Path:
        return python_in(self.folder)

    def runs(self, code: str) -> bool:
        return self.shell.succeeds(self.python, "-I", "-c", code)

    def _installs(self, *arguments: Any) -> bool:
        options = *QUIET, *source_options(self.wheels)
        return self.shell.succeeds(*self.pip, "install", *options, *arguments)

    def install(self, *wanted: Any) -> None:
        if self._installs("-c", CONSTRAINTS, *wanted):
            return
        if self._lacks_wheels:  # as older Macs do: there, older versions serve, but never newer
            limits = self.folder / "limits.txt"
            lines = CONSTRAINTS.read_text("utf-8").splitlines()
            limits.write_text("\n".join(line.replace("==", "<=", 1) for line in lines), "utf-8")
            if self._installs("-c", limits, *wanted):
                return
        raise QgsProcessingException(f"The packages could not be installed: {self._cause()}.")

    @property
    def _lacks_wheels(self) -> bool:
        return self.shell.said(NO_WHEEL) and not self.shell.known_cause

    def _cause(self) -> str:
        cause = self.shell.cause
        if not (self._lacks_wheels and self.runs(DESCRIBE)):
            return cause
        system = self.shell.lines[-1]
        if not self.wheels:
            return f"the index has no wheel for {system} ({cause}). Give another BASE_PYTHON"
        return (
            f"WHEELS lacks a wheel for {system} ({cause}). On a connected computer with that "
            "Python and system, fill it in the plugin's folder with `python -m pip download "
            "--only-binary=:all: -r requirements.txt -c constraints.txt -d wheels`"
        )

    def add_torch(self, build: str) -> str | None:
        """Returns why it could not. A torch that cannot load is removed again."""
        if not any(self._installs(*way) for way in _ways_to_torch(build, bool(self.wheels))):
            absent = f"{'WHEELS' if self.wheels else 'the index'} has none for this system"
            return absent if self._lacks_wheels else self.shell.cause
        if self.runs("import torch; torch.ones(2).sum().numpy()"):
            return None
        cause = self.shell.cause
        self.shell.succeeds(*self.pip, "uninstall", "--yes", "torch")
        return cause


def _ways_to_torch(build: str, is_offline: bool) -> list[list[str]]:
    """pip's arguments, to be tried in turn. The user's own index comes first."""
    special = {("linux", "cpu"): "cpu", ("win32", "cuda"): CUDA_BUILD}.get((sys.platform, build))
    if is_offline:
        return [["torch"]]
    if not special:
        return [[f"torch>={OLDEST_TORCH},<={TORCH_VERSION}"]]  # macOS 13 needs an older one
    wanted = [f"torch=={version}+{special}" for version in (TORCH_VERSION, EARLIER_TORCH)]
    indexes: list[list[str]] = [[], ["--index-url", TORCH_INDEX + special]]
    return [[one, *index] for index in indexes for one in wanted]
