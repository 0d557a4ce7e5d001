"""A step's full docstring, in NumPy's style, from the same text as the dialog's help."""

import textwrap
from typing import Any

from .declaration import EXAMPLES_HEADING, REQUIRED, Declaration, Parameter

LINE_WIDTH = 88


def docstring(declaration: Declaration) -> str:
    parameters = [_parameter_entry(parameter) for parameter in declaration.parameters]
    outputs = [
        _entry(name, kind.result, f"{kind.label}.") for name, kind in declaration.outputs.items()
    ]
    results = [
        _entry(name, _type_name(annotation), f"{meaning}.")
        for name, annotation, meaning in declaration.results
    ]
    result_type = declaration.signature.return_annotation.__name__
    attributes = textwrap.indent(
        "\n".join(["With these attributes:", "", *outputs, *results]), "    "
    )
    sections = [
        declaration.help,
        "\n".join(["Parameters", "----------", *parameters]),
        "\n".join(["Returns", "-------", result_type, attributes]),
        "\n".join([EXAMPLES_HEADING, declaration.examples]),
    ]
    return "\n\n".join(sections) + "\n"


def _parameter_entry(parameter: Parameter) -> str:
    name, annotation, default, kind = parameter
    accepted = kind.describe(annotation)
    if default is None:
        accepted += ", optional"
    elif default is not REQUIRED:
        accepted += f", default={default!r}"
    return _entry(name, accepted, f"{kind.label}. {kind.help}")


def _type_name(annotation: Any) -> str:
    return str(getattr(annotation, "__name__", annotation)).replace("NDArray", "ndarray")


def _entry(name: str, type_name: str, text: str) -> str:
    return f"{name} : {type_name}\n" + textwrap.indent(textwrap.fill(text, LINE_WIDTH), "    ")
