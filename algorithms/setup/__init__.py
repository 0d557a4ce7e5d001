"""hsi:setup: builds a private environment for the engine, beside the one in use."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingException

from ..interpreter import adopt, engine_command, private_folder, python_in, spare_folder
from .creating import create_environment
from .packages import REQUIREMENTS
from .shell import Shell


def set_up(arguments: dict[str, Any], feedback: Any) -> dict[str, Any]:
    wheels = arguments["wheels"]
    if wheels and not any(Path(wheels).glob("*.whl")):
        raise QgsProcessingException(
            f"{wheels} holds no .whl files: give a folder of wheels, or none."
        )
    shell = Shell(feedback)
    earlier, folder = private_folder(), spare_folder()
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        _build(shell, folder, arguments)
        adopt(folder)
    except OSError as error:
        raise QgsProcessingException(
            f"{error.filename or folder} cannot be written ({error.strerror}): check the free "
            "space, or set the variable HSI_ENVIRONMENTS to another folder."
        ) from None
    finally:
        shutil.rmtree(earlier if private_folder() == folder else folder, ignore_errors=True)
    shell.begin(100, "HSI Toolbox is ready.")
    return {"python": str(python_in(folder))}


def _build(shell: Shell, folder: Path, arguments: dict[str, Any]) -> None:
    shell.begin(2, "Making a private Python environment")
    environment = create_environment(shell, folder, arguments["base_python"], arguments["wheels"])
    shell.begin(10, "Installing the engine's packages")
    extras = ["distributed"] if arguments["dask"] else []
    environment.install("-r", REQUIREMENTS, *extras)
    if arguments["torch"] != "none":
        shell.begin(50, "Installing torch, for the CNN")
        if cause := environment.add_torch(arguments["torch"]):
            shell.feedback.pushWarning(
                f"torch could not be installed: {cause}. Everything but CNN training will work."
            )
    shell.begin(75, "Compiling the engine's kernels, and checking them on a sample scene")
    if not shell.succeeds(*engine_command(environment.python, "hsi_processing.self_check")):
        raise QgsProcessingException(
            f"The new environment failed its check: {shell.cause}. Any earlier set-up is as it "
            "was. Try another BASE_PYTHON, or report this with the log."
        )
