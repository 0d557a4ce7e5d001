from pathlib import Path

import numpy as np
import pytest
from rasters import box, corners, features, parcels, quadrants, read, write
from scipy.ndimage import label
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import hsi_processing as hsi


def first_patches(classes, n_patches):
    """The labels of only the first few patches of each class."""
    kept = np.zeros_like(classes)
    for value in np.unique(classes[classes > 0]):
        patches, _ = label(classes == value)
        kept[(patches > 0) & (patches <= n_patches)] = value
    return kept


def test_fields_with_labels_are_filled_in_and_the_model_repeats_the_map(indian_pines):
    cube = indian_pines[0]
    hsi.split_labels(*indian_pines, "train.tif", "test.tif", method="random", train_fraction=0.1)
    hsi.classify(cube, "train.tif", "map.tif", model="m.hsimodel", confidence="c.tif")
    assert hsi.accuracy("map.tif", "test.tif").oa > 0.985
    right, tested = read("map.tif") == read("test.tif"), read("test.tif") > 0
    assert read("c.tif")[right].mean() > read("c.tif")[tested & ~right].mean() + 0.15
    with hsi.settings(memory_mb=20):
        hsi.predict(cube, "m.hsimodel", "again.tif")
    assert (read("again.tif") == read("map.tif")).mean() > 0.9999


def test_new_fields_are_mapped_better_than_by_an_svm_and_without_overconfidence(indian_pines):
    cube = indian_pines[0]
    hsi.split_labels(*indian_pines, "train.tif", "test.tif", method="polygons")
    hsi.classify(cube, "train.tif", "map.tif", confidence="c.tif")
    train, test = read("train.tif").ravel(), read("test.tif").ravel()
    pixels = scale(read(cube).reshape(len(train), -1).astype(float))
    svm = SVC(C=100).fit(pixels[train > 0], train[train > 0])
    accuracy = (read("map.tif").ravel() == test)[test > 0].mean()
    assert accuracy > svm.score(pixels[test > 0], test[test > 0])
    assert read("c.tif").ravel()[test > 0].mean() < accuracy + 0.2


def test_scattered_classes_are_not_smoothed_away():
    image, classes = quadrants(48, noise=300)
    order = np.random.default_rng(0).permutation(48 * 48)
    image = image.reshape(-1, 12)[order].reshape(48, 48, 12)
    classes = classes.ravel()[order].reshape(48, 48)
    hsi.classify(write("in.tif", image), write("l.tif", classes[:20]), "map.tif")
    assert (read("map.tif") == classes)[20:].mean() > 0.98


@pytest.mark.parametrize("labelled", ["scattered", "whole fields"])
def test_the_reported_score_is_not_fooled_by_meaningless_fields(labelled):
    random = np.random.default_rng(0)
    image = random.normal(size=(96, 96, 6)).astype(np.float32)
    patches = random.integers(1, 3, (8, 8), np.uint8).repeat(12, 0).repeat(12, 1)
    known = random.random((96, 96)) < 0.15
    if labelled == "whole fields":
        known = (np.indices((96, 96)) // 12 % 2 == 0).all(axis=0)
    result = hsi.classify(image, patches * known, "map.tif", report="r.html")
    truth = (read("map.tif") == patches)[~known].mean()
    assert result.oa < truth + 0.15
    assert result.oa_low < truth


def test_one_patch_a_class_gives_no_figure_and_says_what_to_draw():
    result = hsi.classify(write("in.tif", quadrants()[0]), corners(*"abcd"), report="r.html")
    assert (result.oa, result.oa_low, result.oa_high) == (None, None, None)
    assert result.untested == "a, b, c, d"
    assert "two more patches of classes a, b, c, d" in Path("r.html").read_text("utf-8")


def test_polygons_that_touch_are_still_one_patch_each():
    image, classes = quadrants(48)
    result = hsi.classify(image, classes, report="r.html")
    assert (result.oa, result.untested) == (None, "1, 2, 3, 4")


def test_the_headline_counts_patches_and_names_the_untested():
    image, _ = quadrants(60)
    corners_of = {"a": (0, 0), "b": (0, 30), "c": (30, 0)}
    drawn = [
        (box(row + step, column + step, 3, 3), name)
        for name, (row, column) in corners_of.items()
        for step in (2, 12, 22)
    ]
    labels = features(*drawn, (box(40, 40, 3, 3), "d"))
    result = hsi.classify(write("in.tif", image), labels, report="r.html")
    assert result.oa_low < result.oa == result.oa_high == pytest.approx(1)
    assert result.untested == "d"
    assert "9 patches of 81 pixels" in result.headline


@pytest.mark.parametrize("method", ["spectral", "forest"])
def test_these_methods_use_no_neighbours(method):
    image, classes = parcels(60, noise=600)
    hsi.classify(image, first_patches(classes, 1), "map.tif", method=method, model="m.hsimodel")
    order = np.random.default_rng(0).permutation(60 * 60)
    shuffled = hsi.predict(image.reshape(-1, 12)[order].reshape(image.shape), "m.hsimodel").output
    assert (np.asarray(shuffled).ravel() == read("map.tif").ravel()[order]).mean() > 0.999


def test_the_stored_forest_is_scikit_learns():
    image, classes = parcels(60, noise=600)
    labels = first_patches(classes, 1)
    hsi.classify(write("in.tif", image), labels, method="forest", seed=3, model="m.hsimodel")
    hsi.predict("in.tif", "m.hsimodel", "map.tif", probabilities="p.tif")
    oracle = RandomForestClassifier(random_state=3).fit(image[labels > 0], labels[labels > 0])
    expected = oracle.predict_proba(image.reshape(-1, 12))
    np.testing.assert_allclose(read("p.tif").reshape(-1, 4), expected, atol=1e-5)


def test_probabilities_agree_with_the_map_and_its_confidence():
    image, classes = parcels(60, noise=600)
    labels = first_patches(classes, 1)
    hsi.classify(image, labels, "map.tif", confidence="c.tif", probabilities="p.tif")
    probabilities = read("p.tif")
    np.testing.assert_allclose(probabilities.sum(axis=2), 1, atol=1e-5)
    assert (probabilities.argmax(axis=2) + 1 == read("map.tif")).all()
    assert (read("c.tif") <= probabilities.max(axis=2) + 1e-6).all()
