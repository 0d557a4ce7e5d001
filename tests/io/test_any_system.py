"""What Windows is strict about. These run there too, by `make test-windows`."""

import os
import stat
import sys
from pathlib import Path

import numpy as np
import products
import pytest
import scipy.io
from rasters import corners, quadrants, read, write

import hsi_processing as hsi


def is_open(path):
    if sys.platform == "win32":
        try:
            path.rename(path)
        except PermissionError:
            return True
        return False
    import psutil

    return any(path.samefile(file.path) for file in psutil.Process().open_files())


def test_the_main_chain_in_a_folder_with_accents():
    folder = Path("Łódź 東京")
    folder.mkdir()
    image, classes = quadrants()
    cube = write(folder / "cube.tif", image)
    corners("Forêt", "Łąka", "Sable", "Żwir").to_file(folder / "labels.gpkg")
    features = hsi.pca(hsi.normalize(cube, folder / "n.tif").output, folder / "p.tif").output
    model = hsi.train_knn(features, folder / "labels.gpkg", folder / "m.hsimodel").model
    for _ in range(2):  # the second run replaces the first
        mapped = hsi.predict(cube, model, folder / "map.tif").output
    assert len(set(zip(read(mapped).ravel(), classes.ravel(), strict=True))) == 4
    table = folder / "classes.csv"
    scores = hsi.accuracy(mapped, folder / "labels.gpkg", include_training=True, classes=table)
    assert scores.oa == 1
    assert table.read_bytes().startswith(b"\xef\xbb\xbf")  # by which Excel knows UTF-8
    assert "Łąka" in table.read_text("utf-8")


def classic_netcdf():
    with scipy.io.netcdf_file("classic.nc", "w") as file:
        for name, size in (("wavelength", 5), ("lat", 4), ("lon", 6)):
            file.createDimension(name, size)
        file.createVariable("wavelength", "f8", ["wavelength"])[:] = 500 + 100 * np.arange(5)
        file.createVariable("lat", "f8", ["lat"])[:] = 50 + np.arange(4) / 100
        file.createVariable("lon", "f8", ["lon"])[:] = 10 + np.arange(6) / 100
        values = np.random.default_rng(0).uniform(0.1, 0.9, (5, 4, 6))
        file.createVariable("rho", "f4", ["wavelength", "lat", "lon"])[:] = values
    return "classic.nc"


@pytest.mark.parametrize("make", [classic_netcdf, products.emit, products.pace])
def test_a_netcdf_reads_alike_in_any_folder(make):
    make()
    path = max(Path().glob("*.nc"), key=os.path.getsize)
    expected = hsi.normalize(path).output
    Path("Łódź").mkdir()
    path.rename("Łódź" / path)
    found = hsi.normalize("Łódź" / path).output
    np.testing.assert_array_equal(found, expected)
    assert found.transform == expected.transform


@pytest.mark.parametrize("step", [hsi.classify, hsi.split_labels, hsi.regress])
def test_no_input_stays_open_after_an_error(step):
    image, classes = quadrants()
    paths = write("cube.tif", image), write("labels.tif", np.ones_like(classes))
    mask = write("mask.tif", classes)
    with pytest.raises(hsi.HsiError) as kept:  # as a notebook keeps the last error
        step(*paths, "out.tif", mask=mask)
    assert kept.value.__traceback__
    assert not any(map(is_open, [*paths, mask]))


@pytest.mark.skipif(sys.platform == "win32", reason="Wine has no inherited permissions")
def test_an_output_has_the_permissions_of_any_new_file():
    cube = write("cube.tif", quadrants()[0])
    made = hsi.pca(cube, "pca.tif").output
    assert stat.S_IMODE(made.stat().st_mode) == stat.S_IMODE(cube.stat().st_mode)
