"""The figures that reports share. Each function gives a PNG in base 64."""

import base64
import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from ..core.arrays import Indices

WIDTH = 9.4  # inches, at 100 dots each: the width of the page
BLUE, ORANGE, GREY = "#2f7ed8", "#e6862e", "#c3cad3"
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


class Canvas:
    png = ""

    def __init__(self, height: float, columns: int, rows: int, width: float) -> None:
        self.figure = Figure((width, height), layout="constrained")
        self.panels = self.figure.subplots(rows, columns, squeeze=False).ravel()
        self.axes = self.panels[0]


@contextmanager
def _canvas(
    height: float, columns: int = 1, rows: int = 1, width: float = WIDTH
) -> Iterator[Canvas]:
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about glyphs that the font lacks
        canvas = Canvas(height, columns, rows, width)
        yield canvas
        canvas.figure.savefig(
            buffer := io.BytesIO(), format="png", dpi=100, pil_kwargs={"compress_level": 3}
        )
    canvas.png = base64.b64encode(buffer.getvalue()).decode()


def coloured(classes: Indices, colours: Sequence[str]) -> NDArray[np.uint8]:
    """A class picture as RGBA. −1 is a pale grey."""
    return np.rint(255 * to_rgba_array([*colours, "#f1f3f5"])).astype(np.uint8)[classes]


def images(pictures: Mapping[str, NDArray[Any]]) -> str:
    """RGB(A) images of one shape, side by side under their titles."""
    height, width = next(iter(pictures.values())).shape[:2]
    columns = len(pictures) if len(pictures) <= 3 else 2 if len(pictures) == 4 else 3
    rows = -(-len(pictures) // columns)
    panel = min(max(WIDTH / columns * height / width, 1), 5.5)
    with _canvas(
        rows * (panel + 0.3), columns, rows, min(WIDTH, max(columns * panel * width / height, 3))
    ) as canvas:
        for axes in canvas.panels:
            axes.set_axis_off()
        for axes, (title, picture) in zip(canvas.panels, pictures.items(), strict=False):
            axes.imshow(picture, interpolation="nearest")
            axes.set_title(title, fontsize=11)
    return canvas.png


def spectra(
    x: ArrayLike, x_label: str, curves: ArrayLike, colours: Sequence[str], y_label: str
) -> str:
    """A line for each row of `curves`, broken where bands are left out."""
    order = np.argsort(x, kind="stable")
    x, curves = np.asarray(x, float)[order], np.asarray(curves, float)[:, order]
    gaps: Any = np.flatnonzero(np.diff(x) > 2.5 * np.median(np.diff(x))) + 1 if len(x) > 2 else []
    with _canvas(3.6) as canvas:
        for curve, colour in zip(curves, colours, strict=True):
            points = np.insert(x, gaps, np.nan), np.insert(curve, gaps, np.nan)
            canvas.axes.plot(
                *points, color=colour, linewidth=1.4, marker="." if len(x) < 30 else ""
            )
        canvas.axes.set(xlabel=x_label, ylabel=y_label)
        canvas.axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        canvas.axes.grid(axis="y")
    return canvas.png


def curves(
    x: ArrayLike,
    x_label: str,
    panels: Mapping[str, Mapping[str, ArrayLike]],
    chosen: float,
    log: bool = False,
) -> str:
    """Panels (by their y label) of named lines, with the `chosen` x marked."""
    with _canvas(3.2, len(panels)) as canvas:
        for axes, (y_label, lines) in zip(canvas.panels, panels.items(), strict=True):
            for (name, y), colour in zip(lines.items(), (BLUE, ORANGE), strict=False):
                axes.plot(
                    x,
                    y,
                    color=colour,
                    label=name,
                    marker="o" if np.size(x) <= 40 else "",
                    markersize=4,
                )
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
    return canvas.png


def bars(values: Mapping[str, float], label: str) -> str:
    """Horizontal bars, with the highest picked out."""
    heights = np.nan_to_num(list(values.values()))
    with _canvas(0.8 + 0.3 * len(values)) as canvas:
        drawn = canvas.axes.barh(
            list(values), heights, color=np.where(heights == heights.max(), BLUE, GREY)
        )
        canvas.axes.bar_label(drawn, fmt="%.3f", padding=3)
        canvas.axes.invert_yaxis()
        canvas.axes.set_xlabel(label)
    return canvas.png


def scatter(points: NDArray[Any], classes: Indices, colours: Sequence[str]) -> str:
    """Points of class −1 are drawn first, beneath the rest."""
    order = np.random.default_rng(0).permutation(len(points))
    order = order[np.argsort(classes[order] >= 0, kind="stable")]
    palette = to_rgba_array([*colours, GREY if colours else BLUE])
    with _canvas(7, width=7.5) as canvas:
        size = float(np.clip(60_000 / len(points), 3, 30))
        canvas.axes.scatter(*points[order].T, s=size, c=palette[classes[order]], linewidths=0)
        canvas.axes.set(xlabel="t-SNE 1", ylabel="t-SNE 2", xticks=[], yticks=[])
    return canvas.png


def heat_map(matrix: NDArray[Any], names: Sequence[str]) -> str:
    """A confusion matrix, shaded by each cell's share of its reference class."""
    shares = matrix / np.maximum(matrix.sum(axis=0), 1)
    side = min(2.6 + 0.42 * len(names), WIDTH)
    with _canvas(side - 0.4, width=side) as canvas:
        axes = canvas.axes
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        axes.set(xlabel="Reference", ylabel="Map")
        if len(names) <= MAX_LABELLED:
            short = [name if len(name) <= 22 else name[:21] + "…" for name in names]
            slant: Any = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
            axes.set_xticks(range(len(names)), short, **slant if max(map(len, short)) > 3 else {})
            axes.set_yticks(range(len(names)), short)
            size = 9 if len(names) <= 12 else 7 if len(names) <= 24 else 5
            for row, column in np.argwhere(matrix):
                colour = "white" if shares[row, column] > 0.55 else "#1d2733"
                axes.text(
                    column,
                    row,
                    matrix[row, column],
                    ha="center",
                    va="center",
                    color=colour,
                    size=size,
                    in_layout=False,
                )
    return canvas.png
