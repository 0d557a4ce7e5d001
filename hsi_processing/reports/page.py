"""The one design of all reports: a headline, scores, pictures, tables, and how to run it again."""

import csv
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..core.version import VERSION


class Score(NamedTuple):
    label: str
    value: str
    detail: str = ""


class Picture(NamedTuple):
    title: str
    png: str  # in base 64
    caption: str = ""
    key: Sequence[tuple[str, str]] = ()  # names and their colours


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    caption: str = ""
    colours: Sequence[str] = ()  # a swatch for each row


@dataclass
class Report:
    title: str
    headline: str
    scores: list[Score] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def percent(fraction: float) -> str:
    return "–" if math.isnan(fraction) else f"{100 * fraction:.1f}%"


def write_page(path: Path, report: Report, parameters: dict[str, Any], command: str) -> None:
    import jinja2

    templates = jinja2.FileSystemLoader(Path(__file__).parent / "templates")
    environment = jinja2.Environment(loader=templates, autoescape=True, trim_blocks=True)
    page = environment.get_template("report.html").render(
        report=report, parameters=parameters, command=command, version=VERSION
    )
    path.write_text(page, encoding="utf-8")


def write_csv(path: Path, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    table = io.StringIO()
    csv.writer(table).writerows([_cell(value) for value in row] for row in [header, *rows])
    text = table.getvalue()
    # Excel shows accents only after a byte order mark. Plain tables spare scripts that mark.
    path.write_bytes(text.encode("utf-8" if text.isascii() else "utf-8-sig"))


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.10g}"
    is_formula = isinstance(value, str) and value.startswith(tuple("=+-@\t\r"))
    # A leading apostrophe is how spreadsheets mark text that they must not evaluate.
    return f"'{value}" if is_formula and not value.lstrip("-").isdecimal() else value
