import numpy as np
import openTSNE
import pytest
from rasters import quadrants, read, write
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale

import hsi_processing as hsi
from hsi_processing.features.tsne.repulsion import repel


def divergence(affinities, points):
    near = 1 / (1 + cdist(points, points, "sqeuclidean"))
    pairs = affinities.tocoo()
    shares = near[pairs.row, pairs.col] / (near.sum() - len(points))
    return pairs.data @ np.log(np.maximum(pairs.data, 1e-300) / shares)


def test_divergence_is_true_and_as_low_as_opentsnes(indian_pines):
    image = read(indian_pines[0])[:55, :55]
    result = hsi.tsne(write("in.tif", image), "out.tif")
    oracle = openTSNE.TSNE(random_state=0, neighbors="exact").fit(
        scale(image.reshape(-1, 200).astype(float))
    )
    ours = divergence(oracle.affinities.P, read("out.tif").reshape(-1, 2))
    assert result.kl == pytest.approx(ours, rel=0.005)
    assert ours < 1.03 * divergence(oracle.affinities.P, np.asarray(oracle))


@pytest.mark.parametrize(("count", "axes"), [(3000, 2), (200, 2), (200, 3)])
def test_repulsion_agrees_with_the_plain_sum(count, axes):
    points = np.random.default_rng(0).normal(0, 8, (count, axes)).astype(np.float32)
    near = 1 / (1 + cdist(points, points, "sqeuclidean"))
    expected = (near**2).sum(axis=1, keepdims=True) * points - near**2 @ points
    forces, total = repel(points.T.copy())
    assert total == pytest.approx(near.sum() - count, rel=0.005)
    assert np.linalg.norm(forces.T - expected) < 0.05 * np.linalg.norm(expected)


def test_placed_pixels_classify_like_fitted_ones(indian_pines):
    cube, labels = indian_pines
    rows, columns = np.indices((145, 145))
    fitted = (rows + columns) % 2 == 0
    hsi.tsne(
        cube, mask=write("mask.tif", np.uint8(fitted), crs=None, transform=None), model="m.hsimodel"
    )
    hsi.predict(cube, "m.hsimodel", "all.tif")
    points, classes = read("all.tif"), read(labels)
    train = fitted & (np.random.default_rng(0).random(fitted.shape) < 0.5)
    knn = KNeighborsClassifier(9).fit(points[train], classes[train])
    on_fitted, on_placed = (
        knn.score(points[part], classes[part]) for part in (fitted & ~train, ~fitted)
    )
    assert on_placed > on_fitted - 0.02


@pytest.mark.parametrize("components", [1, 2, 3])
@pytest.mark.parametrize("noise", [0, 20])
def test_a_sample_places_the_rest_by_their_kind(components, noise):
    image, classes = quadrants(noise=noise)
    hsi.tsne(
        write("in.tif", image), "out.tif", components=components, sample_size=200, perplexity=10
    )
    points = read("out.tif").reshape(-1, components)
    knn = KNeighborsClassifier(1).fit(points[::2], classes.ravel()[::2])
    assert knn.score(points[1::2], classes.ravel()[1::2]) > 0.98
