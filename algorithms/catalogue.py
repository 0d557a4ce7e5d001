"""The algorithms: the engine's steps as catalogue.json describes them, and the set-up.

`make reference` writes that file from the steps' own declarations, because QGIS's Python may lack
the packages that it would need to import them.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from . import layers, parameters
from .algorithm import Declaration
from .parameters import Choice, File, Parameter, Switch

CATALOGUE = Path(__file__).with_name("catalogue.json")
KINDS = {**vars(parameters), **vars(layers)}  # classes, by the names of the engine's kinds
SELECTED_ONLY = layers.SelectedOnly(
    "SELECTED_ONLY",
    "Selected features only",
    "Of the labels and of the mask, whichever has a selection.",
    default=False,
    advanced=True,
)


def declarations() -> list[Declaration]:
    steps = [
        Declaration(**entry | {"parameters": _parameters(entry["parameters"])})
        for entry in json.loads(CATALOGUE.read_text("utf-8"))
    ]
    return [_setup(group=steps[0].group), *steps]


def _parameters(entries: list[dict[str, Any]]) -> list[Parameter]:
    found = [KINDS[entry.pop("kind")](**entry) for entry in entries]
    # Only QGIS has selections. The switch follows the class field, or else the mask.
    names = [parameter.name for parameter in found]
    if anchors := [name for name in ("FIELD", "MASK") if name in names]:
        found.insert(names.index(anchors[0]) + 1, SELECTED_ONLY)
    return found


def _run_setup(arguments: dict[str, Any], feedback: Any) -> dict[str, Any]:
    from .setup import set_up

    return set_up(arguments, feedback)


def _setup(group: str) -> Declaration:
    builds = {"cpu": "CPU (small)", "cuda": "NVIDIA GPU (several GB)", "none": "None (no CNN)"}
    return Declaration(
        step="setup",
        title="Set up the engine",
        group=group,
        help="Installs the Python packages that HSI Toolbox needs, once.\n\nThey go into a private "
        "folder (about 2 GB with torch), and QGIS's own Python is not changed. An earlier set-up "
        "stays in use until the new one has passed its check, so it is safe to cancel.",
        tags="install, packages, dependencies, pip",
        parameters=[
            Choice(
                "TORCH",
                "Build of torch, for training the CNN",
                "Everything else works without torch.",
                default="cpu",
                choices=builds,
            ),
            Switch(
                "DASK",
                "Install Dask, for clusters",
                "Needed only with a Dask scheduler.",
                default=False,
                advanced=True,
            ),
            File(
                "WHEELS",
                "Folder of wheels",
                "For a computer with no internet: install from here alone.",
                optional=True,
                advanced=True,
            ),
            File(
                "BASE_PYTHON",
                "Python to build on",
                "Version 3.10 to 3.14. Empty: QGIS's own or, if that cannot serve, a fetched one.",
                optional=True,
                advanced=True,
                filter="All files (*)",
            ),
        ],
        texts={"PYTHON": "The engine's Python"},
        run=_run_setup,
    )
