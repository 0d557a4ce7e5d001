"""Points from a table, as people save it: a CSV file or a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ..core.arrays import Vector
from ..core.errors import HsiError
from ..core.runtime import log
from .grid import WGS_84, Grid
from .text import decode

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
SHEET_SUFFIXES = (".xlsx", ".xlsm", ".ods", ".xls")
DELIMITERS = ",;\t| "
MAX_TITLE_ROWS = 50
# The names of columns, without case, signs, or a unit in brackets.
X_NAMES = "x|xcoord(inate)?|coordx|pointx|mapx|utmx|xutm|utme(asting)?|east(ing)?"
Y_NAMES = "y|ycoord(inate)?|coordy|pointy|mapy|utmy|yutm|utmn(orthing)?|north(ing)?"
LONGITUDE_NAMES = "(decimal)?(lon|lng|long|longitude)(dd|deg|wgs84)?"
LATITUDE_NAMES = "(decimal)?(lat|latitude)(dd|deg|wgs84)?"
WKT_NAMES = "wkt|wktgeom|geom|geometry"
NO_VALUES = ("", "na", "n/a", "#n/a", "nan", "null", "<na>")  # as R, Excel and databases write them
# As field sheets and spreadsheets' formulas say that there is no number.
BLANKS = (*NO_VALUES, "-", "–", "—", ".", "?", "none", "nd", "n.d.", "n.a.", "#div/0!", "#value!")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
SAME_PLACE = 0.02  # degrees, by which two pairs of coordinates may differ through rounding

Rows = Iterable[Sequence[str]]


def read_text_table(path: Path) -> Any:
    """A DataFrame of text, from the row that names the coordinates on. Its index is the line."""
    text = decode(path.read_bytes())
    if text.lstrip().startswith("; ENVI"):
        raise roi_refusal(path)
    for delimiter in DELIMITERS:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            table = _from_header(rows, path.name)
        except csv.Error as error:
            raise HsiError(
                f"{path.name} cannot be read at line {rows.line_num}: {error}."
            ) from None
        if table is not None:
            return table
    raise no_coordinates(path.name)


def sheet_rows(path: Path, sheet: str | None) -> dict[str, list[list[str]]]:
    """The cells of each sheet, or of the one that is named."""
    import pyogrio

    options = {f"OGR_{kind}_HEADERS": "DISABLE" for kind in ("XLSX", "ODS", "XLS")}
    pyogrio.set_gdal_config_options(options)
    try:
        names = [sheet] if sheet else pyogrio.list_layers(path)[:, 0]
        sheets = {name: pyogrio.read_dataframe(path, layer=name) for name in names}
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise HsiError(f"{path.name} cannot be read as a spreadsheet: {error}") from None
    finally:
        pyogrio.set_gdal_config_options(dict.fromkeys(options))
    return {name: _as_rows(cells) for name, cells in sheets.items()}


def _as_rows(cells: Any) -> list[list[str]]:
    return cells.astype("string").fillna("").to_numpy().tolist()


def read_sheet(path: Path, sheet: str | None) -> Any:
    """As `read_text_table`, from the sheet that is named, or the only one that has points."""
    sheets = sheet_rows(path, sheet)
    tables = {name: _from_header(iter(rows), path.name) for name, rows in sheets.items()}
    with_points = [name for name, table in tables.items() if table is not None]
    if len(with_points) > 1:
        raise HsiError(
            f"{path.name} has points on the sheets {', '.join(with_points)}: name one, as in "
            f"{path.name}|layername={with_points[0]}."
        )
    if not with_points:
        raise no_coordinates(path.name)
    return tables[with_points[0]]


def roi_refusal(path: Path) -> HsiError:
    return HsiError(
        f"{path.name} holds ENVI's regions of interest: export them as a shapefile (in ENVI's ROI "
        "Tool, File ▸ Export ▸ Export to Shapefile), or as a classification image."
    )


def no_coordinates(title: str) -> HsiError:
    return HsiError(
        f"{title} has no geometry: a table of points needs a row that names its columns, among "
        "them x and y, or longitude and latitude."
    )


def _from_header(rows: Iterator[Sequence[str]], title: str) -> Any:
    import pandas

    numbered = enumerate(rows, start=1)
    header = next((row for _, row in islice(numbered, MAX_TITLE_ROWS) if has_place(row)), None)
    if header is None:
        return None
    names = [" ".join(name.split()) for name in header]
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise HsiError(f"{title} has two columns called “{twice[0]}”: rename one.")
    records = {}
    for line, row in numbered:
        cells = [" ".join(cell.split()) for cell in row]
        if any(cells[len(names) :]):
            raise HsiError(
                f"Line {line} of {title} has more values than there are columns: put quotes around "
                "any value that has the delimiter in it, such as a decimal comma."
            )
        if any(cells) and cells != names and not cells[0].startswith("#"):
            records[line] = (cells + [""] * len(names))[: len(names)]
    table = pandas.DataFrame(list(records.values()), list(records), names, dtype="string")
    return table.loc[:, table.columns != ""]


def _column(names: Iterable[Any], pattern: str) -> Any:
    def plain(name: Any) -> str:
        return re.sub(r"[(\[].*?[)\]]|_m$|[\W_]", "", str(name).lower())

    return next((name for name in names if re.fullmatch(pattern, plain(name))), None)


def _pair(names: Iterable[Any], *patterns: str) -> list[Any]:
    columns = [_column(names, pattern) for pattern in patterns]
    return [] if None in columns else columns


def has_place(names: Sequence[str]) -> bool:
    pairs = _pair(names, X_NAMES, Y_NAMES) or _pair(names, LONGITUDE_NAMES, LATITUDE_NAMES)
    return bool(pairs or _column(names, WKT_NAMES))


def as_points(table: Any, grid: Grid, title: str) -> Any:
    """A GeoDataFrame, from a DataFrame with columns of coordinates."""
    import geopandas

    if not has_place(table.columns):
        raise no_coordinates(title)
    mapped = _pair(table.columns, X_NAMES, Y_NAMES)
    degrees = _pair(table.columns, LONGITUDE_NAMES, LATITUDE_NAMES)
    wkt = _column(table.columns, WKT_NAMES)
    fields = table.drop(columns=[*mapped, *degrees, *filter(None, [wkt])])
    if wkt:
        shapes = geopandas.GeoSeries.from_wkt(table[wkt].astype(object), on_invalid="ignore")
        return geopandas.GeoDataFrame(fields, geometry=shapes)
    points, crs = _choose_pair(
        _numbers(table[mapped], title), _numbers(table[degrees], title), grid
    )
    shapes = geopandas.points_from_xy(*points.T, crs=crs)
    shapes[np.isnan(points).any(axis=1)] = None
    frame = geopandas.GeoDataFrame(fields, geometry=shapes)
    frame.attrs["is_in_degrees"] = bool(crs)
    return frame


def _numbers(columns: Any, title: str) -> Vector:
    """Rows × columns. A row with no digit in any of them, such as a footer, is NaN."""
    numbers = np.full(columns.shape, np.nan)
    for row, (line, cells) in enumerate(zip(columns.index, _as_rows(columns), strict=True)):
        for column, cell in enumerate(cells if re.search(r"\d", "".join(cells)) else []):
            text = cell.replace("−", "-").removesuffix("°")
            if NUMBER.fullmatch(text):
                numbers[row, column] = float(text.replace(",", "."))
            elif text.lower() not in NO_VALUES:
                raise HsiError(
                    f"Line {line} of {title} has “{cell}” for {columns.columns[column]}: write "
                    "plain decimal numbers, with no thousands separators, units or minutes."
                )
    return numbers


def _choose_pair(mapped: Vector, degrees: Vector, grid: Grid) -> tuple[Vector, str | None]:
    """Of two pairs, x and y are often the more exact, but only degrees say what CRS they are in."""
    if not mapped.shape[1]:
        return degrees, WGS_84
    if not grid.crs:
        return mapped, None
    if not degrees.shape[1]:
        return mapped, WGS_84 if _can_only_be_degrees(mapped, grid) else None
    import pyproj

    to_degrees = pyproj.Transformer.from_crs(grid.crs, WGS_84, always_xy=True)
    gaps = np.abs(np.column_stack(to_degrees.transform(*mapped.T)) - degrees).max(axis=1)
    has_degrees = np.isfinite(degrees).all(axis=1)
    return (mapped, None) if (gaps[has_degrees] <= SAME_PLACE).all() else (degrees, WGS_84)


def _can_only_be_degrees(points: Vector, grid: Grid) -> bool:
    known = points[np.isfinite(points).all(axis=1)]
    if not (len(known) and could_be_degrees(known) and grid.crs and grid.crs.is_projected):
        return False
    if (grid.positions_at(*grid.to_pixels(*known.T)) >= 0).any():
        return False
    log.info("The coordinates are taken to be longitudes and latitudes in WGS 84.")
    return True


def could_be_degrees(points: Vector) -> bool:
    return bool((np.abs(points) <= [180, 90]).all())
