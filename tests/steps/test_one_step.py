import numpy as np
import pytest
from rasters import corners, quadrants, read, read_csv, write

import hsi_processing as hsi


def test_farmland_is_smoothed_and_the_model_repeats_the_map(indian_pines):
    cube = indian_pines[0]
    hsi.split_labels(*indian_pines, "train.tif", "test.tif", method="random", train_fraction=0.1)
    result = hsi.classify(
        cube, "train.tif", "map.tif", model="m.hsimodel", confidence="c.tif", report="r.html"
    )
    accuracy = hsi.accuracy("map.tif", "test.tif").oa
    assert "smoothed" in result.chosen
    assert accuracy > 0.985
    assert 0.75 < result.oa < accuracy - 0.02  # away from the labels, a map is worth less
    right, tested = read("map.tif") == read("test.tif"), read("test.tif") > 0
    assert read("c.tif")[right].mean() > read("c.tif")[tested & ~right].mean() + 0.15
    with hsi.settings(memory_mb=20):
        assert (
            read(hsi.predict(cube, "m.hsimodel", "again.tif").output) == read("map.tif")
        ).mean() > 0.9999


def test_scattered_classes_are_not_smoothed():
    image, classes = quadrants(48, noise=300)
    order = np.random.default_rng(0).permutation(48 * 48)
    image, classes = (
        image.reshape(-1, 12)[order].reshape(48, 48, 12),
        classes.ravel()[order].reshape(48, 48),
    )
    result = hsi.classify(write("in.tif", image), write("l.tif", classes[:20]), "map.tif")
    assert "smoothed" not in result.chosen
    assert (read("map.tif") == classes)[20:].mean() > 0.98


def test_the_reported_score_is_not_fooled_by_meaningless_patches():
    random = np.random.default_rng(0)
    image = random.normal(size=(96, 96, 6)).astype(np.float32)
    patches = random.integers(1, 3, (8, 8), np.uint8).repeat(12, 0).repeat(12, 1)
    labels = write("l.tif", patches * (random.random((96, 96)) < 0.15))
    assert hsi.classify(write("in.tif", image), labels, report="r.html").oa < 0.65


@pytest.mark.parametrize("bands", [1, 2, 12])
@pytest.mark.parametrize("noise", [0, 5])
def test_tiny_and_noiseless_scenes(bands, noise):
    image, classes = quadrants(bands=bands, noise=noise, seed=3)
    hsi.classify(write("in.tif", image), corners(1, 2, 3, 4), "map.tif")
    assert (read("map.tif") == classes).mean() > 0.97


def test_normalizations_are_compared_as_the_steps_would(indian_pines):
    cube, labels = indian_pines
    result = hsi.compare_normalizations(cube, labels, table="t.csv", report="r.html")
    kappas = {row["method"]: float(row["kappa"]) for row in read_csv("t.csv")}
    assert len(kappas) == 11
    assert kappas[result.best] == max(kappas.values())
    hsi.kmeans(
        hsi.normalize(cube, "n.tif", method="rank", mask=labels).output, "map.tif", clusters=16
    )
    assert kappas["rank"] == pytest.approx(hsi.accuracy("map.tif", labels).kappa, abs=0.005)


def test_classifiers_are_compared_as_the_steps_would(sample):
    cube, labels = sample
    result = hsi.compare_classifiers(cube, labels, table="t.csv", report="r.html")
    assert [row["method"] for row in read_csv("t.csv")] == [
        "pca_knn",
        "tsne_knn",
        "cnn",
        "classify",
    ]
    hsi.split_labels(cube, labels, "train.tif", "test.tif")
    hsi.train_knn(hsi.pca(cube, "pca.tif").output, "train.tif", "m.hsimodel")
    hsi.predict(cube, "m.hsimodel", "map.tif")
    assert result.accuracies["pca_knn"] == pytest.approx(hsi.accuracy("map.tif", "test.tif").oa)
