"""Against Spectral Python and SciPy."""

import numpy as np
import pytest
import spectral
from hypothesis import given
from hypothesis import strategies as st
from libraries import FRACTIONS, IMAGE, NAMES, SPECTRA, WAVELENGTHS, cube, table
from rasters import read, write
from scipy.optimize import nnls
from scipy.signal import savgol_filter

import hsi_processing as hsi
from hsi_processing.numerics.nonnegative import nonnegative_weights
from hsi_processing.numerics.spectral_axis import Axis, resampling_weights

EXACT = IMAGE.astype(float)


def scores(method):
    return np.asarray(hsi.match(cube(), table(), method=method, scores=True).scores)


def test_angles():
    np.testing.assert_allclose(scores("angle"), spectral.spectral_angles(EXACT, SPECTRA), atol=1e-4)


def test_a_tight_threshold_tells_exact_matches_from_near_ones():
    generator = np.random.default_rng(0)
    classes = generator.integers(len(SPECTRA), size=(20, 20))
    image = SPECTRA[classes] * generator.uniform(0.5, 1.5, (20, 20, 1))
    image[10:] *= generator.normal(1, 5e-4, image[10:].shape)
    path = write("near.tif", np.float32(image), WAVELENGTHS)
    for wants_scores in (None, True):
        result = hsi.match(path, table(), "map.tif", threshold=1e-4, scores=wants_scores)
        np.testing.assert_array_equal(read("map.tif")[:10], classes[:10] + 1)
        assert result.matched == 0.5
    expected = spectral.spectral_angles(image, SPECTRA).min(axis=2)
    np.testing.assert_allclose(np.asarray(result.scores).min(axis=2), expected, atol=1e-6)


def test_ace():
    expected = np.dstack([spectral.ace(EXACT, spectrum) for spectrum in SPECTRA])
    np.testing.assert_allclose(scores("ace"), expected, atol=2e-3)


def test_the_fit_is_the_correlation_of_continuum_removed_spectra():
    pixel, removed = (spectral.remove_continuum(one, WAVELENGTHS) for one in (EXACT[3, 4], SPECTRA))
    expected = np.corrcoef(pixel, removed)[0, 1:]
    np.testing.assert_allclose(scores("continuum")[3, 4], expected, atol=1e-4)


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_continuum_removal(order):
    path = write("a.tif", IMAGE[:, :, order], WAVELENGTHS[order])
    expected = spectral.remove_continuum(EXACT, WAVELENGTHS)[:, :, order]
    np.testing.assert_allclose(hsi.filter_spectra(path).output, expected, atol=1e-6)


def test_standard_normal_variate():
    expected = (EXACT - EXACT.mean(2, keepdims=True)) / EXACT.std(2, ddof=1, keepdims=True)
    np.testing.assert_allclose(hsi.filter_spectra(cube(), method="snv").output, expected, atol=1e-5)


@pytest.mark.parametrize(("method", "order"), [("smooth", 0), ("derivative", 1), ("derivative", 2)])
def test_savitzky_golay_on_each_side_of_a_gap(method, order):
    sides = np.split(EXACT, [np.searchsorted(WAVELENGTHS, 1400)], axis=2)
    expected = np.dstack([savgol_filter(side, 9, 3, deriv=order, delta=20) for side in sides])
    result = hsi.filter_spectra(cube(), method=method, window=9, degree=3, order=order or 1)
    np.testing.assert_allclose(result.output, expected, atol=1e-4 * np.abs(expected).max())


def test_a_derivative_is_on_true_wavelengths():
    uneven = 400 + np.random.default_rng(0).uniform(4, 12, 30).cumsum()
    image = np.float32(np.arange(1, 5).reshape(2, 2, 1) * uneven / 1000)
    slopes = hsi.filter_spectra(write("a.tif", image, uneven), method="derivative").output
    np.testing.assert_allclose(slopes, image / uneven, rtol=1e-3)


@given(st.integers(0, 999), st.booleans())
def test_resampling(seed, has_widths):
    random = np.random.default_rng(seed)
    source, target = 400 + random.uniform(5, 9, 90).cumsum(), 430 + np.arange(20) * 21.0
    widths = [random.uniform(9, 30, len(one)) for one in (source, target)]
    widths[0][:] = widths[0][0]  # Spectral Python needs the bands' ends in order
    known = widths if has_widths else [None, None]
    expected = spectral.BandResampler(source, target, *known).matrix
    if not has_widths:
        widths = [one * np.nan for one in widths]
    weights = resampling_weights(Axis(source, widths[0]), Axis(target, widths[1]))
    np.testing.assert_allclose(weights.T, expected, atol=1e-9)


@given(st.integers(0, 999), st.integers(2, 12), st.integers(3, 20), st.booleans())
def test_the_solver_finds_the_least_error(seed, n_spectra, n_bands, sum_to_one):
    random = np.random.default_rng(seed)
    spectra, pixels = random.random((n_spectra, n_bands)), random.normal(0.5, 0.4, (20, n_bands))
    spectra[-1] = spectra[seed % n_spectra]  # often a duplicate
    weights = nonnegative_weights(spectra @ spectra.T, pixels @ spectra.T, sum_to_one)
    heavy = 1e5 * sum_to_one
    system = np.vstack([spectra.T, np.full(n_spectra, heavy)])
    expected = np.array([nnls(system, [*pixel, heavy])[0] for pixel in pixels])
    assert weights.min() >= 0
    assert not sum_to_one or np.allclose(weights.sum(axis=1), 1)
    np.testing.assert_allclose(weights @ spectra, expected @ spectra, atol=1e-5)


def test_constrained_fractions_and_their_residual():
    result = hsi.unmix(cube(), table(), residual=True)
    system = np.vstack([SPECTRA.T, np.full(len(NAMES), 1e5)])
    expected = np.apply_along_axis(lambda pixel: nnls(system, [*pixel, 1e5])[0], 2, EXACT)
    np.testing.assert_allclose(result.output, expected, atol=1e-5)
    np.testing.assert_allclose(result.output, FRACTIONS, atol=0.02)
    errors = np.sqrt(((expected @ SPECTRA - EXACT) ** 2).mean(axis=2))
    np.testing.assert_allclose(np.squeeze(result.residual), errors, atol=1e-6)
