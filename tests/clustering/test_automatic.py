import numpy as np
import pytest
from rasters import quadrants
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from hsi_processing.clustering.automatic import ENSEMBLES, fit_clusters
from hsi_processing.clustering.consensus import agglomerate, consensus
from hsi_processing.clustering.discriminant import fit_discriminant
from hsi_processing.clustering.elbow import elbow, unexplained_variance
from hsi_processing.clustering.mixture import mixture_clusters
from hsi_processing.core.scene import Scene
from hsi_processing.features.views import fit_bases


def fit(image, method):
    scene = Scene.of(image.astype(np.float32))
    bases = fit_bases(scene, scene.sample(500, seed=0).positions)
    return scene, fit_clusters(scene, bases, n_clusters=4, method=method, seed=0)


def sheared_blobs():
    pixels, classes = make_blobs(1500, centers=[[0, 0], [5, 0], [0, 5]], random_state=0)
    return np.float32(pixels @ [[1, 0.8], [0.6, 1]]), classes


@pytest.mark.parametrize("method", ENSEMBLES)
def test_the_samples_clusters_are_those_of_the_stages(method):
    scene, clustering = fit(quadrants(size=40, noise=300)[0], method)
    *features, classifier = clustering.stages
    sample = scene.through(*features).at(clustering.sample_positions)
    np.testing.assert_array_equal(clustering.sample_clusters, classifier.predict(sample.pixels))
    assert (scene.through(*features).halo > 0) == (method in ("auto", "spatial"))


def test_scattered_classes_survive_the_smoothing():
    random = np.random.default_rng(0)
    classes = random.integers(4, size=(40, 40))
    image = random.uniform(1000, 3000, (4, 12))[classes] + random.normal(0, 20, (40, 40, 12))
    _, clustering = fit(image, "auto")
    assert adjusted_rand_score(classes.ravel(), clustering.sample_clusters) > 0.99


def test_noisy_fields_gain_from_their_neighbours():
    image, classes = quadrants(size=40, noise=800)
    smoothed, plain = (
        adjusted_rand_score(classes.ravel(), fit(image, method)[1].sample_clusters)
        for method in ("auto", "spectral")
    )
    assert smoothed > plain + 0.05


def test_the_mixture_agrees_with_scikit_learn():
    pixels, classes = sheared_blobs()
    random = np.random.default_rng(0)
    start = np.where(random.random(1500) < 0.4, random.integers(3, size=1500), classes)
    means = [pixels[classes == index].mean(axis=0) for index in range(3)]
    oracle = GaussianMixture(3, means_init=means, tol=1e-6, random_state=0).fit_predict(pixels)
    assert (mixture_clusters(pixels, start, n_clusters=3) == oracle).mean() > 0.99


def test_the_discriminant_agrees_with_scikit_learn():
    pixels, classes = sheared_blobs()
    whitening, centres = fit_discriminant(pixels, classes)
    oracle = LinearDiscriminantAnalysis().fit(pixels, classes).predict(pixels)
    assert (centres.predict(whitening.transform(pixels)) == oracle).mean() > 0.99


def test_unbalanced_agglomeration_is_average_linkage():
    affinities = np.random.default_rng(0).random((80, 80))
    affinities = (affinities + affinities.T) / 2
    oracle = AgglomerativeClustering(6, metric="precomputed", linkage="average")
    groups = agglomerate(affinities, n_groups=6, balance=0)
    assert adjusted_rand_score(groups, oracle.fit_predict(1 - affinities)) == 1


def test_the_consensus_outvotes_each_clusterings_errors():
    random = np.random.default_rng(0)
    classes = random.integers(5, size=2000)
    clusterings = []
    for _ in range(15):
        noisy = np.where(random.random(2000) < 0.3, random.integers(5, size=2000), classes)
        clusterings.append(random.permutation(5)[noisy])
    clusters, agreement = consensus(clusterings, n_clusters=5)
    assert adjusted_rand_score(classes, clusters) > 0.99
    assert agreement == pytest.approx(0.76**2 + 4 * 0.06**2, abs=0.02)


@pytest.mark.parametrize("n_blobs", [2, 5, 20])
def test_the_elbow_counts_distinct_groups(n_blobs):
    pixels, _ = make_blobs(1000, n_features=10, centers=n_blobs, random_state=0)
    assert elbow(unexplained_variance(np.float32(pixels))) == n_blobs
