"""The figures that reports share. Each function gives a PNG in base 64."""

import base64
import io
import math
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from ..core.arrays import Indices, Vector

DPI = 100
WIDTH = 9.4  # inches: the width of the page
PNG_COMPRESSION = 3  # of 9; higher levels are slower, for files that are little smaller
BLUE = "#2f7ed8"
ORANGE = "#e6862e"
GREY = "#c3cad3"
PALE_GREY = "#f1f3f5"
STYLE: Any = {
    "font.size": 10,
    "text.parse_math": False,  # a class may be called $x$
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8793a1",
    "axes.axisbelow": True,
    "grid.color": "#e6eaef",
    "legend.frameon": False,
}
MAX_LABELLED = 40  # classes; with more, names and numbers no longer fit in a figure
MAX_NAME_LENGTH = 22  # characters; longer names would crowd out the matrix
MAX_UPRIGHT_LENGTH = 3  # characters; longer names would run into each other unless slanted
DARK_SHARE = 0.55  # a cell that is shaded for more than this needs white text
MAX_IMAGE_COLUMNS = 3  # more would make each image too small to read
MIN_IMAGE_HEIGHT = 1  # inches; keeps a long, flat scene visible
MAX_IMAGE_HEIGHT = 5.5  # inches; keeps a tall scene on one screen
MIN_IMAGES_WIDTH = 3  # inches; leaves room for a title
COLOUR_BAR_WIDTH = 0.8  # inches
STRETCH = 2, 98  # the percentiles that colours span
MAX_DOTS = 5000
GAP_IN_STEPS = 2.5  # bands so many usual steps apart have others left out between them
MAX_DOTTED_BANDS = 29  # with more, a dot for each would hide the line
MAX_DOTTED_POINTS = 40  # likewise, on a curve
SCATTER_INK = 60_000  # square points for all dots together, so that more dots are smaller
# A class name may be in a script that the font lacks. The page's own text still shows it.
FONT_WARNINGS = r"Glyph \d+ .*missing from|Matplotlib currently does not support .* natively"

# Matplotlib's settings belong to the whole process, and two steps may run at once.
_drawing = threading.Lock()


class Canvas:
    """A figure with a grid of panels. Its size is in inches."""

    def __init__(self, height: float, width: float, n_rows: int, n_columns: int) -> None:
        self.figure = Figure((width, height), layout="constrained")
        self.panels = self.figure.subplots(n_rows, n_columns, squeeze=False).ravel()
        self.axes = self.panels[0]

    def to_png(self) -> str:
        buffer = io.BytesIO()
        self.figure.savefig(
            buffer, format="png", dpi=DPI, pil_kwargs={"compress_level": PNG_COMPRESSION}
        )
        return base64.b64encode(buffer.getvalue()).decode()


@contextmanager
def _canvas(
    height: float, width: float = WIDTH, n_rows: int = 1, n_columns: int = 1
) -> Iterator[Canvas]:
    """A canvas in the reports' style, which must be drawn and saved inside the `with`."""
    with _drawing, mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", FONT_WARNINGS, UserWarning)
        yield Canvas(height, width, n_rows, n_columns)


def coloured(classes: Indices, colours: Sequence[str]) -> NDArray[np.uint8]:
    """Turns height × width class indexes into an RGBA image. −1 becomes a pale grey."""
    palette = np.rint(255 * to_rgba_array([*colours, PALE_GREY])).astype(np.uint8)
    return palette[classes]


def _grid_of(n_panels: int) -> tuple[int, int]:
    """Rows and columns. Four panels are two by two, not three and one."""
    n_columns = 2 if n_panels == 4 else min(n_panels, MAX_IMAGE_COLUMNS)
    return math.ceil(n_panels / n_columns), n_columns


def images(pictures: Mapping[str, NDArray[Any]]) -> str:
    """Draws images of one shape under their titles: RGB(A), or values beside a colour bar."""
    has_values = next(iter(pictures.values())).ndim == 2
    margin = COLOUR_BAR_WIDTH if has_values else 0
    height, width = next(iter(pictures.values())).shape[:2]
    n_rows, n_columns = _grid_of(len(pictures))
    panel_height = (WIDTH / n_columns - margin) * height / width
    panel_height = min(max(panel_height, MIN_IMAGE_HEIGHT), MAX_IMAGE_HEIGHT)
    total_width = n_columns * (panel_height * width / height + margin)
    total_width = min(max(total_width, MIN_IMAGES_WIDTH), WIDTH)
    title_height = 0.3
    with _canvas(n_rows * (panel_height + title_height), total_width, n_rows, n_columns) as canvas:
        for axes in canvas.panels:
            axes.set_axis_off()
        for axes, (title, picture) in zip(canvas.panels, pictures.items(), strict=False):
            drawn = axes.imshow(picture, interpolation="nearest")
            axes.set_title(title, fontsize=11)
            if has_values and np.isfinite(picture).any():
                drawn.set_clim(np.nanpercentile(picture, STRETCH))
                canvas.figure.colorbar(drawn, ax=axes, shrink=0.8)
        return canvas.to_png()


def against_observed(pairs: Mapping[str, tuple[Vector, Vector]]) -> str:
    """Draws a titled panel for each pair of observed and predicted values, with the 1:1 line."""
    n_rows, n_columns = _grid_of(len(pairs))
    side = min(WIDTH / n_columns, MAX_IMAGE_HEIGHT - 1)
    with _canvas(n_rows * side, n_columns * side, n_rows, n_columns) as canvas:
        for axes in canvas.panels[len(pairs) :]:
            axes.set_axis_off()
        for axes, (title, pair) in zip(canvas.panels, pairs.items(), strict=False):
            points = np.array(pair)[:, np.isfinite(pair).all(axis=0)]
            points = points[:, :: math.ceil(points.shape[1] / MAX_DOTS)]
            size = float(np.clip(SCATTER_INK / 20 / points.shape[1], a_min=2, a_max=24))
            ends = points.min(), points.max()
            axes.plot(ends, ends, color="#566372", linewidth=1)
            axes.scatter(*points, s=size, color=BLUE, alpha=0.6, linewidths=0)
            axes.set(xlabel="Observed", ylabel="Predicted", aspect="equal")
            axes.set_title(_shortened(title), fontsize=11)
        return canvas.to_png()


def spectra(
    x: ArrayLike, x_label: str, curves: ArrayLike, colours: Sequence[str], y_label: str
) -> str:
    """Draws a line for each row of `curves` (n_curves × n_bands), broken at left-out bands."""
    with _canvas(height=3.6) as canvas:
        _draw_spectra(canvas.axes, x, curves, colours)
        canvas.axes.set(xlabel=x_label, ylabel=y_label)
        return canvas.to_png()


def paired_spectra(x: ArrayLike, x_label: str, pairs: Mapping[str, Mapping[str, Any]]) -> str:
    """Draws a titled panel for each pair of named spectra."""
    n_columns = min(len(pairs), MAX_IMAGE_COLUMNS)
    n_rows = math.ceil(len(pairs) / n_columns)
    with _canvas(2.2 * n_rows + 0.3, n_rows=n_rows, n_columns=n_columns) as canvas:
        for axes in canvas.panels[len(pairs) :]:
            axes.set_axis_off()
        for axes, (title, pair) in zip(canvas.panels, pairs.items(), strict=False):
            _draw_spectra(axes, x, list(pair.values()), (BLUE, ORANGE))
            axes.set_title(_shortened(title), fontsize=11)
        canvas.axes.legend(next(iter(pairs.values())))
        canvas.figure.supxlabel(x_label, fontsize=10)
        return canvas.to_png()


def _draw_spectra(axes: Axes, x: ArrayLike, curves: ArrayLike, colours: Sequence[str]) -> None:
    order = np.argsort(x, kind="stable")
    x = np.asarray(x, float)[order]
    gaps = _gaps(x)
    marker = "." if len(x) <= MAX_DOTTED_BANDS else ""
    for curve, colour in zip(np.asarray(curves, float)[:, order], colours, strict=True):
        broken = np.insert(x, gaps, np.nan), np.insert(curve, gaps, np.nan)
        axes.plot(*broken, color=colour, linewidth=1.4, marker=marker)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    axes.grid(axis="y")


def _gaps(x: NDArray[Any]) -> Indices:
    """The indexes of the ascending values that lie unusually far beyond the one before."""
    steps = np.diff(x)
    if not len(steps):
        return np.empty(0, np.int64)
    return np.flatnonzero(steps > GAP_IN_STEPS * np.median(steps)) + 1


def curves(
    x: ArrayLike,
    x_label: str,
    panels: Mapping[str, Mapping[str, ArrayLike]],
    chosen: float,
    log: bool = False,
) -> str:
    """Draws panels (by their y label) of one or two named lines, with the `chosen` x marked."""
    marker = "o" if np.size(x) <= MAX_DOTTED_POINTS else ""
    with _canvas(height=3.2, n_columns=len(panels)) as canvas:
        for axes, (y_label, lines) in zip(canvas.panels, panels.items(), strict=True):
            for (name, y), colour in zip(lines.items(), (BLUE, ORANGE), strict=False):
                axes.plot(x, y, color=colour, label=name, marker=marker, markersize=4)
            axes.axvline(
                chosen, color="#566372", linestyle="--", linewidth=1, label=f"Chosen: {chosen:g}"
            )
            axes.set(xlabel=x_label, ylabel=y_label, yscale="log" if log else "linear")
            if log:
                axes.yaxis.set_major_formatter("{x:g}")
                axes.yaxis.set_minor_formatter("")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.grid(axis="y")
            axes.legend()
        return canvas.to_png()


def bars(values: Mapping[str, float], label: str) -> str:
    """Draws a horizontal bar for each named value, with the highest picked out."""
    lengths = np.nan_to_num(list(values.values()))
    colours = np.where(lengths == lengths.max(), BLUE, GREY)
    with _canvas(height=0.8 + 0.3 * len(values)) as canvas:
        drawn = canvas.axes.barh(list(values), lengths, color=colours)
        canvas.axes.bar_label(drawn, fmt="%.3f", padding=3)
        canvas.axes.invert_yaxis()
        canvas.axes.set_xlabel(label)
        return canvas.to_png()


def scatter(points: NDArray[Any], classes: Indices, colours: Sequence[str]) -> str:
    """Draws n_points × 2 points in their classes' colours. Those of class −1 lie beneath."""
    order = np.random.default_rng(seed=0).permutation(len(points))  # so that no class hides another
    order = order[np.argsort(classes[order] >= 0, kind="stable")]
    unlabelled = GREY if colours else BLUE
    palette = to_rgba_array([*colours, unlabelled])
    size = float(np.clip(SCATTER_INK / len(points), a_min=3, a_max=30))
    with _canvas(height=7, width=7.5) as canvas:
        canvas.axes.scatter(*points[order].T, s=size, c=palette[classes[order]], linewidths=0)
        canvas.axes.set(xlabel="t-SNE 1", ylabel="t-SNE 2", xticks=[], yticks=[])
        return canvas.to_png()


def heat_map(matrix: NDArray[Any], names: Sequence[str]) -> str:
    """Draws a confusion matrix, shaded by each cell's share of its reference class."""
    shares = matrix / np.maximum(matrix.sum(axis=0), 1)
    side = min(2.6 + 0.42 * len(names), WIDTH)
    with _canvas(height=side - 0.4, width=side) as canvas:
        canvas.axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        canvas.axes.set(xlabel="Reference", ylabel="Map")
        if len(names) <= MAX_LABELLED:
            _name_classes(canvas.axes, names)
            _write_counts(canvas.axes, matrix, shares)
        return canvas.to_png()


def _name_classes(axes: Axes, names: Sequence[str]) -> None:
    labels = [_shortened(name) for name in names]
    slant: dict[str, Any] = {}
    if max(map(len, labels)) > MAX_UPRIGHT_LENGTH:
        slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(len(labels)), labels, **slant)
    axes.set_yticks(range(len(labels)), labels)


def _shortened(name: str) -> str:
    return name if len(name) <= MAX_NAME_LENGTH else name[: MAX_NAME_LENGTH - 1] + "…"


def _write_counts(axes: Axes, matrix: NDArray[Any], shares: NDArray[Any]) -> None:
    if len(matrix) <= 12:
        font_size = 9
    elif len(matrix) <= 24:
        font_size = 7
    else:
        font_size = 5
    for row, column in np.argwhere(matrix):
        axes.text(
            column,
            row,
            matrix[row, column],
            ha="center",
            va="center",
            color="white" if shares[row, column] > DARK_SHARE else "#1d2733",
            size=font_size,
            in_layout=False,
        )
