"""Writes docs/algorithms.md from the declarations."""

import os
import tempfile
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import Any

from .headless import ROOT, start_qgis

INTRODUCTION = """# Algorithms

<!-- Made by `make reference` from the declarations in hsi_processing/steps. -->

A choice takes its name or its number: `METHOD=rank` is `METHOD=8`. The default is in bold.
[Inputs and outputs](data.md) says what counts as a cube, labels or a mask.
"""
SHARED = ("MASK", "BANDS", "SCHEDULER", "SEED", "SELECTED_ONLY", "ZERO_IS_CLASS")


def _table(parameters: list[Any]) -> list[str]:
    lines = ["| Parameter | Default | Meaning |", "| --- | --- | --- |"]
    for parameter in parameters:
        default = "optional" if parameter.optional else "required"
        if choices := getattr(parameter, "choices", None):
            default = " ".join(
                f"**`{name}`**" if name == parameter.default else f"`{name}`" for name in choices
            )
        elif parameter.default is not None:
            default = f"`{str(parameter.default).lower()}`"
        lines.append(f"| {parameter.name} | {default} | {parameter.label}. {parameter.help} |")
    return lines


def reference() -> str:
    declarations = import_module("hsi_toolbox.algorithms.catalogue").declarations()
    shared = {
        p.name: p
        for declaration in declarations
        for p in declaration.parameters
        if p.name in SHARED
    }
    lines = [
        INTRODUCTION,
        "## Advanced parameters that many algorithms have",
        "",
        *_table(list(shared.values())),
    ]
    for group, members in groupby(declarations, lambda declaration: declaration.group):
        lines += ["", f"## {group[2:]}"]
        for entry in members:
            if entry.suffix:
                lines.append(f"- `hsi:{entry.name}`: {entry.help.split('. ')[0]}.")
                continue
            lines += ["", f"### {entry.title}: `hsi:{entry.name}`", "", entry.help, ""]
            lines += _table(
                [parameter for parameter in entry.parameters if parameter.name not in SHARED]
            )
            if also := [
                parameter.name for parameter in entry.parameters if parameter.name in SHARED
            ]:
                lines += ["", f"Also {', '.join(also)}."]
            if results := entry.numbers | entry.texts:
                lines += [
                    "",
                    "Results: "
                    + "; ".join(f"{name} ({text})" for name, text in results.items())
                    + ".",
                ]
            if entry.step == "normalize":
                lines += ["", "Each method is also an algorithm of its own, without METHOD:", ""]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as profile:
        application = start_qgis(Path(profile))
        (ROOT / "docs" / "algorithms.md").write_text(reference(), "utf-8")
    os._exit(0)  # QGIS can crash when Python takes it down
