"""Which pixels and bands are valid."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Mask
from ..core.runtime import current, log
from .dataset import raster_name

LARGEST = np.float32(1e30)  # beyond it are only nodata values that lost their declaration
MIN_BANDS_FOR_FILL = 10  # with fewer, a real pixel may well have one value in every band


def layer_nodata(name: str) -> tuple[list[list[float]], bool]:
    """The nodata ranges of a raster's layer in QGIS, and whether its declared nodata counts."""
    layers = current().layer_nodata.items()
    layer: dict[str, Any] = next(
        (nodata for source, nodata in layers if nodata and raster_name(source) == name), {}
    )
    return layer.get("ranges", []), layer.get("declared", True)


def within(values: NDArray[Any], ranges: list[list[float]]) -> NDArray[np.bool_]:
    found = np.zeros_like(values, bool)
    for low, high in ranges:
        found |= (values >= low) & (values <= high)
    return found


def _comparable(nodata: list[float | None], dtype: np.dtype[Any]) -> list[tuple[Any, Mask]]:
    """Each nodata value that the data type can hold, with the bands that declare it."""
    values = np.array([np.nan if value is None else value for value in nodata])
    with np.errstate(all="ignore"):
        stored = values.astype(dtype)
    usable = np.isfinite(values) & ((stored == values) | (dtype.kind == "f"))
    return [(value, usable & (stored == value)) for value in np.unique(stored[usable])]


def flat_pixels(pixels: NDArray[Any]) -> Mask:
    """Which pixels have one value in every band. Two comparisons rule out nearly all others."""
    first = pixels[:, 0]
    flat = (first == pixels[:, -1]) & (first == pixels[:, pixels.shape[1] // 2])
    if flat.any():
        candidates = pixels[flat]
        flat[flat] = (candidates == candidates[:, :1]).all(axis=1)
    return flat


def _nodata_of(tile: Any) -> float | None:
    """Declared, or else the fill in a corner: inside a mosaic it would reach no edge."""
    if tile.nodata is not None or tile.count < MIN_BANDS_FOR_FILL:
        return tile.nodata
    corners = [
        ((row, row + 1), (column, column + 1))
        for row in (0, tile.height - 1)
        for column in (0, tile.width - 1)
    ]
    pixels = np.array([tile.read(window=corner).ravel() for corner in corners])
    if not len(fills := pixels[flat_pixels(pixels), 0]):
        return None
    log.warning(
        "%s declares no nodata, so the %g that fills its corner is taken to be.",
        Path(tile.name).name,
        fills[0],
    )
    return float(fills[0])
