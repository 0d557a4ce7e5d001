from pathlib import Path

import numpy as np
import pytest
import rasterio
from affine import Affine
from rasters import NOWHERE, UTM, quadrants, read, write

import hsi_processing as hsi
from hsi_processing.io.cube import Cube

IMAGE, CLASSES = quadrants()
WAVELENGTHS = list(range(450, 1050, 50))


def tile(name, image, row, column, turn=0, wavelengths=WAVELENGTHS, **profile):
    place = UTM["transform"] * Affine.translation(column, row) * Affine.rotation(turn)
    return write(name, image, wavelengths, transform=place, **profile)


def test_one_fit_over_tiles_agrees_with_the_whole():
    west = tile("west.tif", IMAGE[:, :10], 0, 0, scale=0.001)
    east = tile(
        "east.tif", np.float32(IMAGE[:, 10:, ::-1] / 1000), 0, 10, wavelengths=WAVELENGTHS[::-1]
    )
    with rasterio.open(east, "r+") as dataset:
        dataset.update_tags(1, bbl=0)
    hsi.mosaic([west, east], "folder/all.vrt")
    assert [(band.wavelength, band.bad) for band in Cube("folder/all.vrt").bands] == [
        (nm, nm == 1000) for nm in WAVELENGTHS
    ]
    hsi.pca("folder/all.vrt", "a.tif", model="m.hsimodel")
    hsi.pca(tile("whole.tif", IMAGE, 0, 0), "b.tif", bands="1-11")
    np.testing.assert_allclose(read("a.tif"), read("b.tif"), atol=1e-3)
    np.testing.assert_allclose(
        read(hsi.predict(east, "m.hsimodel", "c.tif").output), read("b.tif")[:, 10:], atol=1e-3
    )


def test_the_space_between_tiles_is_skipped():
    hsi.mosaic([tile("a.tif", IMAGE, 0, 0), tile("b.tif", IMAGE, 6000, 6000)], "all.vrt")
    cube = Cube("all.vrt").choose(None)
    assert cube.n_pixels == 2 * 576
    assert sum(box.height * box.width for box in cube.plan(0, 12)) < 0.02 * 6024**2
    assert hsi.normalize("all.vrt", "n.tif").output.stat().st_size < 5e6


def test_rotated_flight_lines_with_undeclared_fill():
    line = IMAGE.copy()
    line[:, :4] = 0
    hsi.mosaic([tile("a.tif", IMAGE, 0, 0), tile("b.tif", line, 30, 10, turn=20)], "all.vrt")
    values = read(hsi.normalize("all.vrt", "n.tif", method="none").output)
    assert np.isfinite(values[:, :, 0]).sum() == pytest.approx(576 + 480, abs=15)
    assert np.nanmin(values) > 500
    assert Path("all.vrt.2.vrt").exists()


def test_tiles_that_do_not_belong():
    first = tile("a.tif", IMAGE, 0, 0)
    with pytest.raises(hsi.HsiError, match=r"b\.tif lacks bands"):
        hsi.mosaic(
            [first, tile("b.tif", IMAGE[:, :, :5], 0, 30, wavelengths=WAVELENGTHS[:5])], "all.vrt"
        )
    with pytest.raises(hsi.HsiError, match=r"c\.tif is not on a map grid"):
        hsi.mosaic([first, write("c.tif", IMAGE, **NOWHERE)], "all.vrt")


def test_a_small_mosaic_has_no_pixels_between_its_tiles():
    hsi.mosaic([tile("a.tif", IMAGE, 0, 0), tile("b.tif", IMAGE, 500, 500)], "all.vrt")
    assert (read(hsi.kmeans("all.vrt", "map.tif", clusters=4).output) > 0).sum() == 2 * 576
