"""Scenes of any size from the real spectra of Indian Pines, in several layouts."""

from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from affine import Affine
from rasterio.windows import Window

from .scenes import BUILD, indian_pines, read

FOLDER = BUILD / "bench"
LAYOUTS: dict[str, dict[str, Any]] = {
    "band": {"interleave": "band"},
    "pixel": {"interleave": "pixel"},
    "tiled": {"tiled": True, "compress": "deflate", "zlevel": 1, "predictor": 2},
    "large tiles": {
        "tiled": True,
        "blockxsize": 512,
        "blockysize": 512,
        "compress": "deflate",
        "zlevel": 1,
    },
    "bil": {"driver": "ENVI", "interleave": "bil"},
    "float": {"interleave": "band", "dtype": "float32"},
}
GRID = {"crs": "EPSG:32616", "transform": Affine(20, 0, 500_000, 0, -20, 4_480_000)}
WIDTH, STRIP = 1000, 100
WAVELENGTHS = np.arange(400, 2400, 10)  # nominal


def _mirrored(count: int) -> Any:
    return np.pad(np.arange(145), (0, count), "symmetric")[:count]


def scene(layout: str = "band", height: int = 1000) -> Path:
    """Mirrored copies, under slowly varying light and fresh noise, so that no pixels match."""
    path = FOLDER / f"{layout}_{height}.{'bil' if layout == 'bil' else 'tif'}"
    if path.exists():
        return path
    FOLDER.mkdir(parents=True, exist_ok=True)
    original, generator = read(indian_pines()[0]).astype(np.float32), np.random.default_rng(0)
    profile = {"driver": "GTiff", "dtype": "int16", **GRID, **LAYOUTS[layout]}
    with rasterio.open(
        path, "w", height=height, width=WIDTH, count=len(original), **profile
    ) as dataset:
        for top in range(0, height, STRIP):
            rows, columns = np.ogrid[top : top + STRIP, :WIDTH]
            strip = original[:, _mirrored(height)[rows], _mirrored(WIDTH)[columns]]
            strip *= 1 + 0.01 * np.sin(rows / 173) * np.cos(columns / 211)
            strip += 4 * generator.standard_normal(strip.shape, np.float32)
            dataset.write(strip.astype(profile["dtype"]), window=Window(0, top, WIDTH, STRIP))
        for band, nm in enumerate(WAVELENGTHS, start=1):
            dataset.update_tags(band, wavelength=nm)
    return path


def class_map(side: int) -> Path:
    """Mirrored copies of the labels, with a speck of another class in every 200 pixels."""
    path = FOLDER / f"map_{side}.tif"
    if path.exists():
        return path
    classes = read(indian_pines()[1], 1)[np.ix_(_mirrored(side), _mirrored(side))] + 1
    generator = np.random.default_rng(0)
    specks = generator.integers(classes.size, size=classes.size // 200)
    classes.flat[specks] = generator.integers(1, 18, len(specks))
    FOLDER.mkdir(parents=True, exist_ok=True)
    profile = {"dtype": classes.dtype, "nodata": 0, "compress": "deflate", **GRID}
    with rasterio.open(path, "w", "GTiff", side, side, 1, **profile) as dataset:
        dataset.write(classes, 1)
    return path


def beside_class_map(side: int) -> tuple[Path, Path]:
    """That map shifted by two rows, and a cube of three bands under it."""
    paths = FOLDER / f"other_{side}.tif", FOLDER / f"thin_{side}.tif"
    if not paths[1].exists():
        classes = read(class_map(side), 1)
        noise = np.random.default_rng(0).integers(9, size=(3, side, side), dtype=np.uint8)
        images = np.roll(classes, 2, axis=0)[None], 5 * classes + noise
        for path, image in zip(paths, images, strict=True):
            with rasterio.open(
                path, "w", "GTiff", side, side, len(image), dtype="uint8", **GRID
            ) as file:
                file.write(image)
    return paths


def plots(count: int, height: int = 1000) -> Path:
    """A raster with a made-up quantity at `count` random pixels: a vegetation index, with noise."""
    red, infrared = (read(scene(height=height), band).astype(np.float32) for band in (29, 45))
    generator = np.random.default_rng(0)
    values = np.full(red.shape, np.nan, np.float32)
    chosen = generator.choice(values.size, count, replace=False)
    values.flat[chosen] = (infrared / red).flat[chosen] + generator.normal(0, 0.05, count)
    path = FOLDER / f"plots_{count}_{height}.tif"
    profile = {"dtype": "float32", "nodata": np.nan, "compress": "deflate", **GRID}
    with rasterio.open(path, "w", "GTiff", WIDTH, height, 1, **profile) as dataset:
        dataset.write(values, 1)
    return path


def labels(count: int | None = None, height: int = 1000) -> Path:
    """`count` of the scene's labelled pixels, drawn at random, or all of them."""
    classes = read(indian_pines()[1], 1)[np.ix_(_mirrored(height), _mirrored(WIDTH))]
    if count:
        classes.flat[np.random.default_rng(0).permutation(np.flatnonzero(classes))[count:]] = 0
    path = FOLDER / f"labels_{count or 'all'}_{height}.tif"
    FOLDER.mkdir(parents=True, exist_ok=True)
    with rasterio.open(
        path, "w", "GTiff", WIDTH, height, 1, dtype=classes.dtype, **GRID
    ) as dataset:
        dataset.write(classes, 1)
    return path
