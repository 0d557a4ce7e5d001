import pytest
from rasters import corners, quadrants, read, read_csv, write

import hsi_processing as hsi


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
