import numpy as np
import pytest
import scipy.linalg
from rasters import quadrants, read, write
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

import hsi_processing as hsi
from hsi_processing.core.scene import Scene
from hsi_processing.features.mnf import fit_mnf, measure_noise


@pytest.mark.parametrize("standardize", [True, False])
def test_pca_agrees_with_scikit_learn(sample, standardize):
    with hsi.settings(memory_mb=5):
        hsi.pca(sample[0], "out.tif", components=4, standardize=standardize)
    pixels = read(sample[0]).reshape(6400, -1) * 1e-4
    expected = PCA(4).fit_transform(scale(pixels) if standardize else pixels)
    np.testing.assert_allclose(
        read("out.tif").reshape(-1, 4), expected, atol=2e-4 * np.abs(expected).max()
    )


def test_kaisers_rule_chooses_the_count(indian_pines):
    hsi.pca(indian_pines[0], "out.tif")
    eigenvalues = np.linalg.eigvalsh(np.corrcoef(read(indian_pines[0]).reshape(-1, 200).T))
    assert read("out.tif").shape[2] == (eigenvalues > 1).sum()


def test_a_large_offset_costs_no_precision():
    image = quadrants()[0].astype(np.float32)
    hsi.pca(write("a.tif", image), "a_pca.tif")
    hsi.pca(write("b.tif", image + 4e6), "b_pca.tif")
    np.testing.assert_allclose(read("a_pca.tif"), read("b_pca.tif"), atol=1e-2)


def test_mnf_solves_the_generalized_eigenproblem(sample):
    hsi.mnf(sample[0], "out.tif", components=3)
    image = read(sample[0]).astype(float)
    pixels = image.reshape(6400, -1)
    steps = np.vstack([np.diff(image, axis=axis).reshape(-1, image.shape[2]) for axis in (0, 1)])
    values, axes = scipy.linalg.eigh(np.cov(pixels.T), steps.T @ steps / (2 * len(steps)))
    ours = read("out.tif").reshape(-1, 3)
    np.testing.assert_allclose(ours.var(axis=0), values[:-4:-1], rtol=0.1)
    assert abs(np.corrcoef(ours[:, 0], pixels @ axes[:, -1])[0, 1]) > 0.99


def test_mnf_passes_over_a_loud_band_of_noise():
    image, classes = quadrants(40)
    image[:, :, 0] = np.random.default_rng(1).normal(0, 8000, classes.shape)
    hsi.mnf(write("in.tif", image), "out.tif")
    first = read("out.tif")[:, :, 0]
    assert first[classes == 1].std() < 0.1 * first.std()


@pytest.mark.parametrize("noise_std", [0, 20])
def test_mnf_copes_with_constant_duplicated_and_noise_free_bands(noise_std):
    image = quadrants(noise=noise_std)[0].astype(np.float32)
    image[:, :, 0] = 7
    image[:, :, 1] = image[:, :, 2]
    projection, eigenvalues = fit_mnf(measure_noise(Scene.of(image)), components=3)
    scores = projection.transform(image.reshape(-1, image.shape[2]))
    assert (np.diff(eigenvalues) <= 0).all()
    assert eigenvalues[-1] >= 0
    np.testing.assert_allclose(scores.var(axis=0, ddof=1), eigenvalues[:3], rtol=1e-3)


def test_mnf_copes_with_duplicated_bands_whose_noise_dwarfs_their_variance():
    noise = measure_noise(Scene.of(quadrants()[0].astype(np.float32)))
    noise.covariance[:2, :2] = 1e30  # as from an outlier that was sampled only as a neighbour
    projection, _ = fit_mnf(noise, components=3)
    assert np.isfinite(projection.axes).all()


def test_too_many_components_are_refused():
    with pytest.raises(hsi.HsiError, match="only 12 bands"):
        hsi.pca(write("in.tif", quadrants()[0]), "out.tif", components=13)
