"""Features as a VRT are the features as a GeoTIFF, to GDAL and to our own steps."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
import rasterio
from rasterio.control import GroundControlPoint
from rasters import NOWHERE, corners, quadrants, read, write

import hsi_processing as hsi
from hsi_processing.io.cube import Cube

IMAGE = quadrants()[0]
GCPS = [GroundControlPoint(r, c, 10 + c / 99, 50 - r / 99) for r in (0, 24) for c in (0, 24)]


def plain():
    return write("cube.tif", IMAGE, wavelengths=range(400, 1000, 50))


def with_gaps():
    image = IMAGE.copy()
    image[:3] = 0  # undeclared fill
    image[9, 9, 4] = image[:, :, 7] = -9999
    return write("cube.tif", image, nodata=-9999, scale=1e-4, offset=0.01, interleave="pixel")


def unplaced():
    return write("cube.tif", IMAGE, **NOWHERE)


def with_control_points():
    return write("cube.tif", IMAGE, transform=None, gcps=GCPS, crs="EPSG:4326")


def assert_alike(virtual, whole):
    np.testing.assert_allclose(read(virtual), read(whole), atol=1e-5)
    ours, theirs = Cube(virtual).choose(None), Cube(whole).choose(None)
    assert [band.bad for band in ours.bands] == [band.bad for band in theirs.bands]
    assert ours.grid.crs == theirs.grid.crs
    np.testing.assert_allclose(
        *(one.grid.to_pixels(*np.array([[10.1], [49.9]])) for one in (ours, theirs))
    )
    np.testing.assert_array_equal(ours.sample.positions, theirs.sample.positions)
    np.testing.assert_allclose(ours.sample.pixels, theirs.sample.pixels, atol=1e-5)


@pytest.mark.parametrize("make", [plain, with_gaps, unplaced, with_control_points])
@pytest.mark.parametrize("method", ["minmax", "mean", "trim", "rank"])
def test_a_vrt_is_like_a_geotiff(make, method):
    cube = make()
    for name in ("n.vrt", "n.tif"):
        hsi.normalize(cube, name, method=method, bands="2-12")
    assert_alike("n.vrt", "n.tif")
    assert Cube("n.vrt").bands == Cube("n.tif").bands
    source = Path(Cube("n.vrt").choose(None).reader.handles.name).name
    assert source == ("cube.tif" if method in ("minmax", "mean") else "n.vrt.1.tif")


def test_a_vrt_of_a_vrt_refers_to_the_cube_and_keeps_both_masks():
    mask = write("mask.tif", (np.indices((24, 24))[1] > 5).astype(np.uint8))
    cube = with_gaps()
    for suffix in ("vrt", "tif"):
        first = hsi.normalize(cube, f"a.{suffix}", method="l2").output
        hsi.normalize(first, f"b.{suffix}", mask=mask)
    for path in Path().glob("a.vrt*"):
        path.unlink()
    assert_alike("b.vrt", "b.tif")


def test_a_model_of_a_vrt_maps_the_raw_cube_after_the_folder_has_moved():
    Path("project").mkdir()
    cube = with_gaps().rename("project/cube.tif")
    hsi.normalize(cube, "project/n.vrt")
    Path("project").rename("moved")
    model = hsi.train_knn(hsi.pca("moved/n.vrt", "p.vrt").output, corners(1, 2, 3, 4)).model
    maps = [hsi.predict(one, model).output for one in ("moved/cube.tif", "moved/n.vrt", "p.vrt")]
    assert (np.asarray(maps[0]) == quadrants()[1])[10:].all()
    assert all(np.array_equal(one, maps[0]) for one in maps)


def test_a_replaced_source_is_named():
    hsi.normalize(plain(), "n.vrt")
    write("cube.tif", IMAGE[:9])
    with pytest.raises(hsi.HsiError, match="which has since been replaced"):
        hsi.pca("n.vrt")


def test_a_vrt_does_not_refer_to_the_side_file_of_another():
    hsi.normalize(hsi.pca(plain(), "p.vrt").output, "n.vrt")
    assert "p.vrt.1.tif" not in Path("n.vrt").read_text()
    np.testing.assert_allclose(read("n.vrt"), hsi.normalize("p.vrt").output, atol=1e-6)


def test_a_member_of_an_archive_is_not_referred_to():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.write(plain())
    hsi.normalize("/vsizip/a.zip/cube.tif", "n.vrt")
    Path("a.zip").unlink()
    assert read("n.vrt").max() == 1


def test_an_array_is_not_referred_to():
    hsi.normalize(IMAGE, "n.vrt")
    assert read("n.vrt").max() == 1


def test_an_edited_vrt_is_read_as_gdal_reads_it():
    path = hsi.normalize(plain(), "n.vrt").output
    path.write_text(path.read_text().replace("<ScaleRatio>", "<LUT>0:0,1:2</LUT><ScaleRatio>"))
    with rasterio.open(path) as dataset:
        expected = dataset.read().reshape(12, -1).T
    assert expected.max() == pytest.approx(2)
    np.testing.assert_allclose(Cube(path).choose(None).sample.pixels, expected)


def test_a_vrt_guards_its_source_and_takes_its_side_files_along():
    cube = with_gaps()
    hsi.normalize(cube, "n.vrt")
    with pytest.raises(hsi.HsiError, match="would overwrite the input"):
        hsi.pca("n.vrt", cube)
    hsi.normalize(cube, "n.vrt", method="rank")
    hsi.normalize(plain(), "n.vrt")
    assert sorted(path.name for path in Path().iterdir()) == ["cube.tif", "n.vrt"]
