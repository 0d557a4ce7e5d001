import numpy as np
import pytest

from hsi_processing.numerics.decay import decay


@pytest.mark.parametrize("takes_root", [False, True])
def test_it_is_numpys_exponential(takes_root):
    values = np.geomspace(1e-12, 1e30, 100_001, dtype=np.float32)
    values[0] = 0
    exponents = np.minimum(np.sqrt(values) if takes_root else values, 40).astype(np.float64)
    decay(values, takes_root, 40)
    # Rounding the exponent itself costs the exponential that many times more.
    assert (np.abs(values / np.exp(-exponents) - 1) < 2e-7 + 1e-7 * exponents).all()
    assert values[0] == 1
