"""Makes and reads the small files of the tests. Images are rows × columns × bands."""

import csv
from pathlib import Path

import geopandas
import numpy as np
import rasterio
import shapely
from affine import Affine

from hsi_processing.io.cube import Cube
from hsi_processing.io.labels import LabelSource

UTM = {"crs": "EPSG:32633", "transform": Affine(30, 0, 400_000, 0, -30, 5_800_000)}
NOWHERE = {"crs": None, "transform": None}


def write(path, image, wavelengths=None, scale=None, offset=None, **profile):
    image = np.atleast_3d(image)
    height, width, count = image.shape
    profile = {"driver": "GTiff", **UTM, **profile}
    with rasterio.open(
        path, "w", height=height, width=width, count=count, dtype=image.dtype, **profile
    ) as dataset:
        dataset.write(image.transpose(2, 0, 1))
        for band, nm in enumerate([] if wavelengths is None else wavelengths, 1):
            dataset.update_tags(band, wavelength=nm, wavelength_units="nm")
        if scale:
            dataset.scales, dataset.offsets = [scale] * count, [offset or 0] * count
    return Path(path)


def read(path):
    with rasterio.open(path) as dataset:
        image = dataset.read().transpose(1, 2, 0)
    return image[:, :, 0] if image.shape[2] == 1 else image


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def quadrants(size=24, bands=12, seed=0, noise=20):
    """An int16 cube with another spectrum in each quarter, and its classes, from 1 to 4."""
    random = np.random.default_rng(seed)
    rows, columns = np.indices((size, size))
    classes = 2 * (rows >= size // 2) + (columns >= size // 2)
    spectra = random.uniform(1000, 3000, (4, bands))
    image = spectra[classes] + random.normal(0, noise, (size, size, bands))
    return image.astype(np.int16), (classes + 1).astype(np.uint8)


def parcels(size=120, noise=20):
    """A float32 cube of square fields 15 pixels wide, and their classes, from 1 to 4."""
    random, side = np.random.default_rng(0), size // 15
    classes = np.kron(
        random.permutation(side * side).reshape(side, side) % 4, np.ones((15, 15), int)
    )
    image = random.uniform(1000, 3000, (4, 12))[classes] + random.normal(0, noise, (size, size, 12))
    return image.astype(np.float32), (classes + 1).astype(np.uint8)


def box(row, column, height, width):
    """The polygon around some pixels of the UTM grid."""
    return shapely.box(
        *UTM["transform"] * (column, row + height), *UTM["transform"] * (column + width, row)
    )


def point(row, column):
    return shapely.Point(UTM["transform"] * (column + 0.5, row + 0.5))


def features(*pairs, crs=UTM["crs"]):
    """From pairs of a geometry and a class."""
    return geopandas.GeoDataFrame(
        {"kind": [kind for _, kind in pairs]}, geometry=[shape for shape, _ in pairs], crs=crs
    )


def corners(*kinds):
    """A square of 16 pixels in each quarter of `quadrants`."""
    squares = [box(row, column, 4, 4) for row in (2, 18) for column in (2, 18)]
    return features(*zip(squares, kinds, strict=False))


def label_counts(source, cube=None, **choices):
    labels = LabelSource(source, **choices).read(
        Cube(cube or write("cube.tif", quadrants()[0])).grid
    )
    return dict(zip(labels.legend.names, labels.counts.tolist(), strict=True))
