"""The public test scenes, which lie beside the checkout and are not part of it."""

import os
from pathlib import Path

import numpy as np
import pytest
import rasterio

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data"


def path(name):
    """The path of a shared file. Skips the test where the folder is absent, except in CI."""
    if not FOLDER.is_dir():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("the public test scenes (../shared/data) are absent")
    return FOLDER / name


def image(name):
    """A shared raster as float32 rows × columns × bands, just as it is stored."""
    with rasterio.open(path(name)) as dataset:
        return np.moveaxis(dataset.read(), 0, 2).astype(np.float32, order="C")
