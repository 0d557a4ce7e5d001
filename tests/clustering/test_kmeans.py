import numpy as np
import pytest
import shared_data
from rasters import quadrants, read, write
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import hsi_processing as hsi
from hsi_processing.clustering import kmeans
from hsi_processing.core.scene import Scene
from hsi_processing.io.cube import Cube


def pixels_of(path):
    cube = Cube(path).choose(None)
    return Scene(cube).sample(cube.n_pixels, 0).pixels


def test_agrees_with_scikit_learn_from_the_same_start(sample):
    pixels = pixels_of(sample[0])
    start = pixels[::640]
    fit = kmeans.lloyd(pixels, start)
    oracle = KMeans(len(start), init=start.astype(float), tol=0).fit(pixels.astype(float))
    assert fit.sse == pytest.approx(oracle.inertia_, rel=1e-4)
    assert (kmeans.Centres(fit.centres).predict(pixels) == oracle.labels_).mean() > 0.998


@pytest.mark.parametrize(
    ("scene", "clusters"), [("indian_pines", 16), ("fractal", 9), ("potsdam", 6)]
)
def test_dbndi_is_repeatable_and_as_good_as_kmeans_plus_plus(scene, clusters):
    hsi.normalize(shared_data.path(f"{scene}/cube.tif"), "n.tif")
    first = hsi.kmeans("n.tif", "a.tif", clusters=clusters)
    hsi.kmeans("n.tif", "b.tif", clusters=clusters, seed=7)
    pixels = pixels_of("n.tif")
    others = [KMeans(clusters, random_state=seed).fit(pixels).inertia_ for seed in range(10)]
    assert (read("a.tif") == read("b.tif")).all()
    assert first.sse < 1.03 * np.mean(others)


@pytest.mark.parametrize("n_distant", [1, 30])
@pytest.mark.parametrize("clusters", [2, 3, 6])
def test_dbndi_does_not_pass_over_small_distant_groups(n_distant, clusters):
    random = np.random.default_rng(0)
    pixels = random.normal(size=(10_000, 8)) + 3 * random.integers(3, size=(10_000, 1))
    pixels[1 : 1 + n_distant, 0] += 800 / np.sqrt(n_distant)
    fit = kmeans.fit_kmeans(Scene.of(np.float32(pixels[None])), clusters, "dbndi", seed=0)
    others = [KMeans(clusters, random_state=seed).fit(pixels).inertia_ for seed in range(5)]
    assert fit.sse < 1.03 * np.mean(others)


def test_weights_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    pixels = random.normal(size=(500, 3)).astype(np.float32)
    weights = random.uniform(1, 20, 500).astype(np.float32)
    oracle = KMeans(4, init=pixels[:4], tol=0).fit(pixels, sample_weight=weights)
    assert kmeans.lloyd(pixels, pixels[:4], weights).sse == pytest.approx(oracle.inertia_, rel=1e-4)


def test_a_large_scene_is_refined_on_all_its_pixels(sample, monkeypatch):
    whole = hsi.kmeans(sample[0], clusters=7)
    monkeypatch.setattr(kmeans, "HELD_VALUES", 0)
    monkeypatch.setattr(kmeans, "SAMPLE_VALUES", 200_000)
    refined = hsi.kmeans(sample[0], "map.tif", clusters=7)
    pixels, clusters = pixels_of(sample[0]), read("map.tif").ravel()
    actual = sum(
        pixels[clusters == k].var(axis=0).sum() * (clusters == k).sum() for k in range(1, 8)
    )
    assert refined.sse == pytest.approx(actual, rel=1e-3)
    assert refined.sse < 1.03 * whole.sse


@pytest.mark.parametrize("most_kept", [0, 10**6])
def test_the_map_of_a_refined_fit_is_that_of_its_model(sample, monkeypatch, most_kept):
    monkeypatch.setattr(kmeans, "HELD_VALUES", 0)
    monkeypatch.setattr(kmeans, "SAMPLE_VALUES", 40_000)
    monkeypatch.setattr(kmeans, "MAX_KEPT_PIXELS", most_kept)
    image = read(sample[0])
    image[:30, :50] = 0
    cube = write("cube.tif", image, nodata=0)
    with hsi.settings(memory_mb=2):
        fitted = hsi.kmeans(cube, "map.tif", clusters=7)
        hsi.predict(cube, fitted.model, "again.tif")
    np.testing.assert_array_equal(read("map.tif"), read("again.tif"))


@pytest.mark.parametrize("method", ["median", "mode"])
def test_shifted_z_scores_give_the_same_clusters(sample, method):
    for name in ("mean", method):
        hsi.kmeans(hsi.normalize(sample[0], "n.tif", method=name).output, f"{name}.tif")
    assert (read("mean.tif") == read(f"{method}.tif")).mean() > 0.999


@pytest.mark.parametrize("init", ["dbndi", "kmeans++"])
def test_tiny_values_cluster_like_any_others(init):
    image, classes = quadrants()
    hsi.kmeans(write("in.tif", np.float32(image * 1e-12)), "map.tif", clusters=4, init=init)
    assert adjusted_rand_score(classes.ravel(), read("map.tif").ravel()) == 1


@pytest.mark.parametrize("init", ["dbndi", "kmeans++", "random"])
def test_more_clusters_than_distinct_pixels(init):
    result = hsi.kmeans(write("in.tif", quadrants(noise=0)[0]), "map.tif", clusters=6, init=init)
    assert result.sse == pytest.approx(0, abs=1)
    assert len(np.unique(read("map.tif"))) == 4
