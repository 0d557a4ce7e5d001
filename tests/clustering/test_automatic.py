import numpy as np
import pytest
from rasters import quadrants

from hsi_processing.clustering.automatic import fit_clusters
from hsi_processing.core.scene import Scene
from hsi_processing.features.views import fit_bases


def scattered_classes():
    random = np.random.default_rng(0)
    spectra = random.uniform(1000, 3000, (4, 12))
    return spectra[random.integers(4, size=(40, 40))] + random.normal(0, 20, (40, 40, 12))


def noisy_fields():
    image, _ = quadrants(size=40, noise=800)
    return image


def mixtures():
    """Four materials that fade into each other, from the corners."""
    random = np.random.default_rng(0)
    down, across = np.indices((40, 40)) / 39
    shares = [row * column for row in (down, 1 - down) for column in (across, 1 - across)]
    spectra = random.uniform(1000, 3000, (4, 12))
    return np.dstack(shares) @ spectra + random.normal(0, 5, (40, 40, 12))


@pytest.mark.parametrize(
    ("make_image", "method"),
    [
        (scattered_classes, "k-means"),
        (noisy_fields, "spectral clustering"),
        (mixtures, "dominant material"),
    ],
)
def test_the_samples_clusters_are_those_of_the_stages(make_image, method):
    scene = Scene.of(make_image().astype(np.float32))
    bases = fit_bases(scene, scene.sample(500, seed=0).positions)
    clustering = fit_clusters(scene, bases, n_clusters=4, seed=0)
    assert clustering.description.startswith(method)
    *features, classifier = clustering.stages
    sample = scene.through(*features).at(clustering.sample_positions)
    np.testing.assert_array_equal(clustering.sample_clusters, classifier.predict(sample.pixels))
