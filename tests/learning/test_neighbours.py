import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rasters import read, write
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

import hsi_processing as hsi
from hsi_processing.numerics.neighbours import NeighbourIndex


@given(st.integers(1, 700), st.integers(1, 40), st.integers(1, 20), st.sampled_from([1e-9, 1, 1e6]))
def test_the_search_is_exact(count, width, wanted, unit):
    random, wanted = np.random.default_rng(count), min(wanted, count)
    points, queries = (np.float32(unit * (5 + random.normal(size=(n, width)))) for n in (count, 50))
    found, _ = NeighbourIndex(points).nearest(queries, wanted)
    distances = cdist(queries, points)
    expected = np.sort(distances, axis=1)[:, :wanted]
    np.testing.assert_allclose(np.take_along_axis(distances, found, 1), expected, 1e-4, 1e-5 * unit)


def test_knn_agrees_with_scikit_learn(indian_pines):
    cube, labels = indian_pines
    hsi.pca(cube, "pca.tif", components=10)
    hsi.train_knn("pca.tif", labels, "knn.hsimodel", neighbors=6)
    hsi.predict("pca.tif", "knn.hsimodel", "map.tif", probabilities="p.tif", confidence="c.tif")
    features, classes = read("pca.tif").reshape(-1, 10), read(labels).ravel()
    oracle = KNeighborsClassifier(6).fit(features[classes > 0], classes[classes > 0])
    assert (read("map.tif").ravel() == oracle.predict(features)).mean() > 0.9995
    assert np.abs(read("p.tif").reshape(-1, 16) - oracle.predict_proba(features)).mean() < 1e-5
    np.testing.assert_array_equal(read("c.tif"), read("p.tif").max(axis=2))


def test_cross_validation_takes_many_neighbours_for_noisy_labels():
    random = np.random.default_rng(0)
    image = random.normal(size=(40, 40, 2)).astype(np.float32)
    classes = np.uint8(1 + (image[:, :, 0] + random.normal(size=(40, 40)) > 0))
    assert (
        hsi.train_knn(write("in.tif", image), write("l.tif", classes), "m.hsimodel").neighbors >= 9
    )
    with pytest.raises(hsi.HsiError, match="only 4 pixels"):
        hsi.train_knn(
            "in.tif", write("few.tif", np.uint8([[1, 2], [1, 2]])), "m.hsimodel", neighbors=5
        )
