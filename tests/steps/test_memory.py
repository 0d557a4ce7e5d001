"""Memory does not follow the size of the cube."""

import sys

import numpy as np
import pytest
from rasters import parcels, write

from benchmarks.timing import timed

TALLER = 8  # times
CALL = """
import hsi_processing as hsi, sys
with hsi.settings(memory_mb=32, threads=2):
    cube, labels, plots = (f"{sys.argv[1]}/{name}.tif" for name in ("cube", "labels", "plots"))
    hsi.normalize(cube, "out.tif", method="rank")
    hsi.pca(cube, "out.tif")
    hsi.kmeans(cube, "out.tif", clusters=4)
    hsi.classify(cube, labels, "out.tif")
    hsi.regress(cube, plots, "out.tif")
"""


def peak_megabytes(folder, repeats):
    image, classes = parcels(size=240)
    image = np.tile(image.astype(np.int16), (repeats, 2, 5))
    labels = np.zeros(image.shape[:2], np.uint8)
    labels[:240:12, :240:12] = classes[::12, ::12]
    folder.mkdir()
    write(folder / "cube.tif", image)
    write(folder / "labels.tif", labels)
    write(folder / "plots.tif", np.where(labels, image[:, :, 0] / 7, np.nan).astype(np.float32))
    return timed([sys.executable, "-c", CALL, folder], repeats=1).megabytes, image.nbytes / 2**20


@pytest.mark.skipif(sys.platform == "win32", reason="it has no getrusage")
def test_the_main_steps_hold_no_copy_of_a_large_cube(tmp_path):
    small, _ = peak_megabytes(tmp_path / "small", repeats=2)
    large, cube_size = peak_megabytes(tmp_path / "large", repeats=2 * TALLER)
    assert large - small < cube_size / 2
    assert large < 600


@pytest.mark.skipif(sys.platform == "win32", reason="it has no getrusage")
def test_wall_to_wall_labels_are_not_held():
    image, classes = parcels(size=240)
    write("cube.tif", np.tile(image[:, :, :2].astype(np.int16), (12, 12, 1)))
    write("labels.tif", np.tile(classes, (12, 12)))  # 8 million, which would take over 1 GB
    chain = """
import hsi_processing as hsi
with hsi.settings(memory_mb=32, threads=32):
    hsi.split_labels("cube.tif", "labels.tif", "train.tif", "test.tif")
    hsi.spectra("cube.tif", "train.tif")
    hsi.accuracy("labels.tif", "test.tif", training="train.tif")
    hsi.compare_maps("labels.tif", "labels.tif", "test.tif")
"""
    assert timed([sys.executable, "-c", chain], repeats=1).megabytes < 500
