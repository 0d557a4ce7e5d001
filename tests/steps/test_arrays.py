"""The steps as a notebook uses them: arrays in, arrays out."""

import pickle
from pathlib import Path

import numpy as np
import pandas
import pytest
import rioxarray
import xarray
from rasters import UTM, corners, quadrants, read, write
from sklearn.decomposition import PCA
from sklearn.metrics import confusion_matrix
from sklearn.preprocessing import scale

import hsi_processing as hsi
from hsi_processing.io import in_memory

IMAGE, CLASSES = quadrants()
WAVELENGTHS = np.arange(450, 1050, 50)
CORNERS = np.zeros_like(CLASSES)
CORNERS[2:22:19, 2:22:19] = CLASSES[2:22:19, 2:22:19]


def data_array():
    with rioxarray.open_rasterio(write("cube.tif", IMAGE)) as opened:
        array = opened.load()
    return array.assign_coords(wavelength=("band", WAVELENGTHS / 1000, {"units": "um"}))


def test_a_whole_job_in_memory_gives_what_files_give(sample):
    cube, labels = sample
    split = hsi.split_labels(cube, labels)
    features = hsi.pca(hsi.normalize(cube, method="rank").output).output
    model = hsi.train_knn(features, split.train).model
    mapped = hsi.predict(cube, model).output
    assert not list(Path().iterdir())

    hsi.split_labels(cube, labels, "train.tif", "test.tif")
    hsi.pca(hsi.normalize(cube, "n.tif", method="rank").output, "pca.tif")
    hsi.train_knn("pca.tif", "train.tif", "m.hsimodel")
    hsi.predict(cube, "m.hsimodel", "map.tif")
    assert (mapped == read("map.tif")).all()
    for raster in (mapped, pickle.loads(pickle.dumps(mapped)), mapped.to_xarray()):
        scores, expected = (hsi.accuracy(one, labels) for one in (raster, "map.tif"))
        assert (scores.oa, scores.excluded) == (expected.oa, split.train_pixels)


@pytest.mark.parametrize("dtype", ["int16", ">i2", "int64", "float64"])
def test_plain_arrays_are_rows_by_columns_by_bands(dtype):
    result = hsi.classify(IMAGE[:, 2:].astype(dtype), CORNERS[:, 2:].astype(dtype), confidence=True)
    assert (result.output == CLASSES[:, 2:]).all()
    assert result.confidence.shape == (24, 22)


def test_masked_and_nan_pixels_are_left_out():
    hidden = np.broadcast_to((CLASSES == 1)[:, :, None], IMAGE.shape)
    for cube in (np.ma.masked_array(IMAGE, hidden), np.where(hidden, np.nan, IMAGE)):
        assert hsi.inspect(cube).valid_pixels == 432
    assert hsi.inspect(IMAGE, mask=CLASSES > 1).valid_pixels == 432


@pytest.mark.parametrize("order", [("band", "y", "x"), ("x", "band", "y"), ("y", "x", "band")])
def test_a_data_array_brings_its_axes_wavelengths_and_place(order):
    cube = data_array().transpose(*order).isel(x=slice(1, None))
    mapped = hsi.classify(cube, corners(1, 2, 3, 4).to_crs(4326)).output
    assert (mapped == CLASSES[:, 1:]).all()
    assert mapped.crs.to_epsg() == 32633
    assert mapped.transform * (0, 0) == UTM["transform"] * (1, 0)
    assert hsi.inspect(cube, bands="490-610nm").band_list == "2-4"
    back = hsi.normalize(cube, method="none").output.to_xarray()
    assert (back.rio.crs, back.rio.transform()) == (mapped.crs, mapped.transform)
    assert back.wavelength.values == pytest.approx(WAVELENGTHS)


def test_labels_in_a_data_array_are_placed_by_their_coordinates():
    cube = data_array()
    labels = cube.isel(band=[0]).copy(data=CORNERS[None]).sortby("y")
    assert (hsi.classify(cube, labels).output == CLASSES).all()


def test_arrays_that_are_no_raster_get_a_sentence():
    for cube, message in (
        (xarray.DataArray(IMAGE, dims=("a", "b", "c")), "rename them to y, x and band"),
        (data_array().drop_isel(x=5), "not evenly spaced"),
        (IMAGE.ravel(), "give rows × columns"),
    ):
        with pytest.raises(hsi.HsiError, match=message):
            hsi.pca(cube)


def test_what_is_computed_from_a_raster_does_not_pass_for_its_features():
    features = hsi.pca(IMAGE).output
    model = hsi.train_knn(features * 2, CORNERS).model
    assert [stage.kind for stage in model.chain.stages] == ["knn"]
    assert type(features.mean()) is np.float32


def test_a_run_for_other_files_skips_the_raster_and_a_huge_one_is_refused(sample, monkeypatch):
    monkeypatch.setattr(in_memory, "MAX_RETURNED_MB", 1)
    with hsi.settings(memory_mb=1):
        assert hsi.normalize(sample[0], model="m.hsimodel").output is None
        with pytest.raises(hsi.HsiError, match="give it a path"):
            hsi.normalize(sample[0])


def test_results_hold_what_people_compute_with():
    pixels = IMAGE.reshape(-1, 12).astype(float)
    result = hsi.pca(IMAGE, components=3)
    oracle = PCA(3).fit(scale(pixels))
    np.testing.assert_allclose(result.loadings, oracle.components_.T, atol=1e-3)
    np.testing.assert_allclose(
        (pixels - result.mean) / result.scale @ result.loadings,
        result.output.reshape(-1, 3),
        atol=1e-3,
    )
    for step in (hsi.kmeans, hsi.cluster):
        result = step(IMAGE, clusters=4)
        means = [IMAGE[result.output == cluster].mean(axis=0) for cluster in (1, 2, 3, 4)]
        np.testing.assert_allclose(result.centres, means, rtol=1e-4)
    mapped = np.roll(CLASSES, 2, axis=1)
    scores = hsi.accuracy(mapped, CLASSES)
    assert (scores.confusion_matrix == confusion_matrix(mapped.ravel(), CLASSES.ravel())).all()
    table = pandas.DataFrame(scores.class_table)
    assert table["producers_accuracy"].tolist() == pytest.approx([10 / 12] * 4)


def test_numpy_scalars_are_arguments_like_any_other():
    write("cube.tif", IMAGE)
    for name, whole, real in (("plain", int, float), ("numpy", np.int64, np.float32)):
        hsi.normalize("cube.tif", "n.tif", method="trim", percentile=real(90))
        hsi.train_knn("n.tif", CORNERS, f"{name}.hsimodel", neighbors=whole(1), seed=whole(3))
    assert Path("plain.hsimodel").read_bytes() == Path("numpy.hsimodel").read_bytes()
    with pytest.raises(hsi.HsiError, match="whole number"):
        hsi.kmeans("cube.tif", clusters=2.5)


def test_zero_is_no_class_in_masked_labels():
    labels = np.ma.masked_array(CORNERS, mask=np.indices(CORNERS.shape)[0] == 10)
    assert hsi.train_knn(IMAGE, labels, neighbors=1).model.legend.ids == [1, 2, 3, 4]


def test_a_raster_edited_in_place_forgets_its_stages():
    components = hsi.pca(IMAGE, components=3).output
    assert len(hsi.train_knn(components, CORNERS, neighbors=1).model.chain.stages) == 2
    components *= 2
    assert len(hsi.train_knn(components, CORNERS, neighbors=1).model.chain.stages) == 1


@pytest.mark.parametrize("bands", [[2, 3, 4], range(2, 5), np.arange(2, 5), ["2-3", 4]])
def test_bands_may_be_a_sequence(bands):
    expected = hsi.normalize(IMAGE, bands="2-4").output
    np.testing.assert_array_equal(hsi.normalize(IMAGE, bands=bands).output, expected)


def test_inputs_of_another_type_are_named():
    cubes = [hsi.pca(IMAGE), xarray.Dataset(), pandas.DataFrame(IMAGE[0]), IMAGE.tolist()]
    for cube in cubes:
        with pytest.raises(hsi.HsiError, match=f"INPUT cannot be a {type(cube).__name__}"):
            hsi.normalize(cube)
    with pytest.raises(hsi.HsiError, match="LABELS cannot be a GeoSeries"):
        hsi.train_knn(IMAGE, corners(1, 2).geometry)
