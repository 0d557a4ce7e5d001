"""Runs one step in the engine's process, and relays its progress, messages and result."""

from __future__ import annotations

import json
import signal
import tempfile
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingException

from ..hsi_processing.core.protocol import EVENT_PREFIX
from ..hsi_processing.io.drafts import clear_abandoned
from . import standby
from .exports import copy_with_gdal
from .interpreter import engine_command, find_interpreter
from .parameters import Request
from .settings import engine_settings

CANCELLED = "Cancelled. Earlier outputs are as they were."
KILLED = -9  # the status after SIGKILL, which Windows has no name for


def run_step(step: str, request: Request, feedback: Any) -> dict[str, Any]:
    while request.exports:
        request.exports.pop()(feedback)
        if feedback.isCanceled():
            raise QgsProcessingException(CANCELLED)
    outcome = _run_once(step, request, feedback)
    while (source := outcome.get("unopenable")) and _replace_by_copy(source, request, feedback):
        outcome = _run_once(step, request, feedback)
    if "result" in outcome:
        return dict(outcome["result"])
    if feedback.isCanceled():
        raise QgsProcessingException(CANCELLED)
    if "missing" in outcome:
        raise QgsProcessingException(
            f"The engine's Python lacks the package {outcome['missing']}: run hsi:setup."
        )
    if "error" in outcome:
        raise QgsProcessingException(outcome["error"])
    feedback.pushDebugInfo(outcome.get("details") or "\n".join(outcome["output"]))
    raise QgsProcessingException(
        f"The engine stopped unexpectedly: {cause_of_stop(outcome)} "
        "Earlier outputs are as they were."
    )


def cause_of_stop(outcome: dict[str, Any]) -> str:
    status = outcome["status"]
    if "fault" in outcome:
        return f"{outcome['fault'].rstrip('.')}. Please report this, with the log."
    if status == KILLED:
        return (
            "it was killed from outside. The system does that when memory runs out: if so, lower "
            "the provider's memory budget."
        )
    last_words = f" Its last words were: {outcome['output'][-1]}" if outcome["output"] else ""
    if status < 0:
        return f"it got the signal {signal.Signals(-status).name}.{last_words}"
    return f"it ended with status {status}.{last_words}"


def _run_once(step: str, request: Request, feedback: Any) -> dict[str, Any]:
    outcome: dict[str, Any] = {"output": []}

    def relay(line: str) -> None:
        if not line.startswith(EVENT_PREFIX):
            outcome["output"].append(line)
            return
        event = json.loads(line[len(EVENT_PREFIX) :])
        if "progress" in event:
            feedback.setProgress(max(feedback.progress(), 100 * event["progress"]))
        elif "info" in event:
            feedback.pushInfo(event["info"])
        elif "warning" in event:
            feedback.pushWarning(event["warning"])
        else:
            outcome.update(event)

    of_layers = {"layer_nodata": request.nodata, "layer_crs": request.crs, "titles": request.titles}
    message = {
        "step": step,
        "arguments": request.arguments,
        "originals": request.originals,
        "stays": request.is_in_model,
        "settings": engine_settings() | of_layers,
    }
    python, environment = find_interpreter()
    try:
        engine = standby.engine_for(engine_command(python), environment)
    except OSError as error:
        raise QgsProcessingException(
            f"{python} could not be started ({error.strerror}): run hsi:setup, or correct the "
            "provider's Python setting."
        ) from None
    try:
        engine.send(json.dumps(message))
        for line in engine.lines(feedback):
            relay(line)
            if "result" in outcome and request.is_in_model:
                standby.keep(engine)
                return outcome
    except BaseException:
        engine.end()
        raise
    status = engine.end()
    # A killed engine cannot remove its unfinished files, nor one on Windows those that are open.
    if status:
        clear_abandoned(Path(tempfile.gettempdir()))
        for output in request.algorithm.destinationParameterDefinitions():
            if path := request.arguments.get(output.name().lower()):
                clear_abandoned(Path(path).parent)
    return outcome | {"status": status}


def _replace_by_copy(source: str, request: Request, feedback: Any) -> bool:
    names = [
        name
        for name, value in request.arguments.items()
        if isinstance(value, str)
        and name not in request.originals
        and source in (value, str(Path(value).absolute()))
    ]
    copy = copy_with_gdal(source, feedback) if names else None
    if copy:
        feedback.pushInfo(f"Only QGIS can open {source}, so the engine reads a temporary copy.")
        request.nodata[copy] = request.nodata.get(source)
        request.crs[copy] = request.crs.get(source, "")
        request.titles[copy] = request.titles.get(source, "")
        for name in names:
            request.originals[name], request.arguments[name] = source, copy
    return bool(copy)
