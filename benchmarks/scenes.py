"""The scenes that the demo and the benchmarks use."""

import warnings
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray

import hsi_processing as hsi

BUILD = Path(__file__).resolve().parents[1] / "build"
warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)


def indian_pines(folder: Path = BUILD / "scenes") -> tuple[Path, Path]:
    """The cube and its labels: Baumgardner, Biehl and Landgrebe, Purdue University, CC BY 3.0."""
    spec = find_spec("tensorly")
    assert spec and spec.origin, "the tensorly package carries this scene"
    data = Path(spec.origin).parent / "datasets" / "data"
    paths = folder / "indian_pines.tif", folder / "indian_pines_labels.tif"
    for name, path in zip(("corrected", "gt"), paths, strict=True):
        if not path.exists():
            hsi.import_cube(data / f"Indian_pines_{name}.npy", path)
    return paths


def read(path: Path, band: int | None = None) -> NDArray[Any]:
    with rasterio.open(path) as dataset:
        return dataset.read(band)


def write_like(path: Path, values: NDArray[Any], like: Path) -> Path:
    """A one-band raster on another raster's grid."""
    with rasterio.open(like) as dataset:
        grid = {key: dataset.profile[key] for key in ("height", "width", "crs", "transform")}
    with rasterio.open(path, "w", "GTiff", count=1, dtype=values.dtype, **grid) as dataset:
        dataset.write(values, 1)
    return path


def mixture(folder: Path = BUILD / "scenes", seed: int = 0) -> tuple[Path, Path]:
    """Nine made-up minerals in smooth random abundances, labelled by the most abundant."""
    from scipy.ndimage import gaussian_filter

    random, size, bands, minerals = np.random.default_rng(seed), 100, 221, 9
    axis = np.linspace(0, 1, bands)
    dips = np.exp(
        -(
            (
                (axis - random.random((minerals, 6, 1)))
                / random.uniform(0.01, 0.12, (minerals, 6, 1))
            )
            ** 2
        )
    )
    slopes = random.uniform(0.4, 0.8, (minerals, 1)) * (
        1 - random.uniform(0, 0.7, (minerals, 1)) * np.exp(-6 * axis)
    )
    spectra = slopes * (1 - random.uniform(0.03, 0.3, (minerals, 6, 1)) * dips).prod(axis=1)
    fields = gaussian_filter(random.normal(size=(size, size, minerals)), (3, 3, 0))
    abundances = np.exp(1.5 * fields / fields.std())
    abundances /= abundances.sum(axis=2, keepdims=True)
    cube = abundances @ spectra + random.normal(0, 0.5 / 70, (size, size, bands))
    paths = folder / "mixture.tif", folder / "mixture_labels.tif"
    folder.mkdir(parents=True, exist_ok=True)
    for array, path in zip(
        (np.asarray(cube, np.float32), np.asarray(abundances.argmax(axis=2) + 1, np.uint8)),
        paths,
        strict=True,
    ):
        np.save(path.with_suffix(".npy"), array)
        hsi.import_cube(path.with_suffix(".npy"), path)
    return paths


def print_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """In Markdown, as the docs have it."""
    for row in (header, ["---"] * len(header), *rows):
        print_row(row)


def print_row(row: Sequence[Any]) -> None:
    print("| " + " | ".join(map(str, row)) + " |", flush=True)
