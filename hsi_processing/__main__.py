"""The engine as a child process: a JSON request on standard input, JSON events out.

The parent keeps standard input open. When it closes, through Cancel or because the parent has
died, the engine removes its unfinished files and ends at once. Otherwise it ends after the step,
unless that succeeded and its request says that it `stays` for another.
"""

import gc
import json
import logging
import math
import os
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import hsi_processing

from .core.errors import HsiError, UnopenableRaster
from .core.protocol import EVENT_PREFIX
from .core.runtime import log, settings
from .io.staging import discard_drafts

_speaking = threading.Lock()


def emit(**event: Any) -> None:
    with _speaking:
        # The first line break is there because a library may have left a line open.
        sys.stdout.write(f"\n{EVENT_PREFIX}{json.dumps(event)}\n")
        sys.stdout.flush()


class Relay(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        emit(**{"warning" if record.levelno >= logging.WARNING else "info": record.getMessage()})


def wait_for_input() -> None:
    """On Windows, a thread that waits in a read of this pipe would block the loading of DLLs."""
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        while not _winapi.PeekNamedPipe(msvcrt.get_osfhandle(0))[0]:
            time.sleep(0.02)


def listen(inbox: "SimpleQueue[str]") -> None:
    with suppress(OSError):
        wait_for_input()
        while line := sys.stdin.readline():
            inbox.put(line)
            wait_for_input()
    discard_drafts()
    os._exit(1)


def run_step(name: str, arguments: dict[str, Any], originals: dict[str, Any]) -> dict[str, Any]:
    """The step's files, figures and texts. Nothing is returned in memory."""
    from .pipeline.call import execute
    from .pipeline.provenance import Call

    declaration = getattr(hsi_processing, name).declaration
    result = execute(Call(declaration, declaration.checked_arguments(**arguments), originals))
    plain: dict[str, Any] = {}
    for field, value in vars(result).items():
        if isinstance(value, str | Path):
            plain[field] = str(value)
        elif isinstance(value, int | float) and math.isfinite(value):
            plain[field] = value
    return plain


def main() -> int:
    inbox: SimpleQueue[str] = SimpleQueue()
    inbox.put(sys.stdin.readline())
    threading.Thread(target=listen, args=(inbox,), daemon=True).start()
    log.addHandler(Relay())
    log.setLevel(logging.INFO)
    while True:
        request = json.loads(inbox.get())
        if not serve(request):
            return 1
        if not request.get("stays"):
            return 0
        gc.collect()  # so that no step inherits the memory of the last


def serve(request: dict[str, Any]) -> bool:
    """Whether the step succeeded."""
    try:
        with settings(**request["settings"], on_progress=lambda done: emit(progress=done)):
            result = run_step(request["step"], request["arguments"], request["originals"])
    except UnopenableRaster as error:
        emit(error=str(error), unopenable=error.source)
    except HsiError as error:
        emit(error=str(error))
    except ModuleNotFoundError as error:
        emit(missing=error.name)
    except Exception as error:
        emit(fault=f"{type(error).__name__}: {error}", details=traceback.format_exc())
    else:
        emit(result=result)
        return True
    return False


if __name__ == "__main__":
    os._exit(main())  # all is written; taking the libraries down in order would only cost time
