"""Runs the set-up's commands, and names the cause where one fails."""

from __future__ import annotations

import re
import sys
from typing import Any

from qgis.core import QgsProcessingException

from ..interpreter import isolated_environment
from ..process import Child

CONNECTION = (
    "the package index cannot be reached. Check the connection and any proxy (HTTPS_PROXY), or "
    "give a folder of wheels as WHEELS"
)
NO_WHEEL = "no matching distribution|resolutionimpossible|conflicting dependencies"
ERROR_LINE = r"(error|fatal|\w+Error)(?!.*for help visit)"
RUNTIME = "install Microsoft's Visual C++ Redistributable for x64, and run hsi:setup again"
# What a command said, and what that means. The first that fits counts: with no connection, pip
# also says that it found no package.
CAUSES = {
    "no space left|not enough space|disk quota": "the disk is full. Free about 3 GB",
    "long path|winerror 206|file name too long": (
        "a path is too long. Set the variable HSI_ENVIRONMENTS to a short folder"
    ),
    "permission denied|access is denied|winerror (5|32|1260)\\b|read-only file system": (
        "a file may not be written or run. Check any antivirus program, or set the variable "
        "HSI_ENVIRONMENTS to a folder that allows both"
    ),
    "certificate.verify.failed|invalid peer certificate": (
        "the connection's certificate is not trusted, as behind a company's proxy. Set PIP_CERT "
        "and SSL_CERT_FILE to the company's certificate file"
    ),
    "connectionerror|proxyerror|connection broken|timed out|error sending request|dns error": (
        CONNECTION
    ),
    "do not match the hashes|hash mismatch": "a download has the wrong checksum, so it is not used",
    "dll load failed|msvcp140": f"a system library is missing: {RUNTIME}",
    "code signature|library validation": "macOS does not let this Python load other packages",
    "ensurepip is not available|no module named .?(venv|ensurepip|pip)": (
        "this Python cannot make environments. On Debian and Ubuntu, run "
        "`sudo apt install python3-venv`"
    ),
}


class Shell:
    """Remembers what the last command said."""

    def __init__(self, feedback: Any) -> None:
        self.feedback = feedback
        self.lines: list[str] = []

    def succeeds(self, *command: Any, environment: dict[str, str] | None = None) -> bool:
        self.lines = []
        try:
            child = Child(list(map(str, command)), environment or _for_pip())
        except OSError as error:
            self.lines.append(f"{command[0]} could not be started: {error.strerror}")
            return False
        try:
            for line in child.lines(self.feedback):
                self.lines.append(line)
                self.feedback.pushConsoleInfo(line)
        finally:
            status = child.end()
        if self.feedback.isCanceled():
            raise QgsProcessingException("Cancelled. Any earlier set-up is as it was.")
        return status == 0

    def begin(self, percent: int, text: str) -> None:
        self.feedback.setProgress(percent)
        self.feedback.setProgressText(text)

    def said(self, pattern: str) -> bool:
        return bool(re.search(pattern, "\n".join(self.lines), re.IGNORECASE))

    @property
    def known_cause(self) -> str | None:
        return next((cause for pattern, cause in CAUSES.items() if self.said(pattern)), None)

    @property
    def cause(self) -> str:
        """Of the last failure, with its remedy if that is known."""
        errors = [line for line in self.lines if re.match(ERROR_LINE, line, re.IGNORECASE)]
        last_words = (errors or self.lines or ["it gave no reason"])[-1].rstrip(".")
        return f"{self.known_cause} ({last_words})" if self.known_cause else last_words


def _for_pip() -> dict[str, str]:
    """A user's pip settings may choose the index, but not where the packages go."""
    environment = isolated_environment() | {"PIP_USER": "0"}
    for name in ("PIP_TARGET", "PIP_PREFIX"):
        environment.pop(name, None)
    if sys.platform == "darwin":
        environment.pop("__PYVENV_LAUNCHER__", None)
    return environment
