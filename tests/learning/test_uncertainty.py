import numpy as np
import pytest

from hsi_processing.learning.uncertainty import _uncalibrated


@pytest.mark.parametrize("n_bands", [5, 40])
def test_spectra_that_the_components_explain_leave_nothing(n_bands):
    generator = np.random.default_rng(0)
    pixels = (generator.random((500, 4)) @ generator.random((4, n_bands))).astype(np.float32)
    places = _uncalibrated(pixels, ["depth"]).place(pixels)
    assert places[:, -1].max() < 1e-3
