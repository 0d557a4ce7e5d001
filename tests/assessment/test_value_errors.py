import numpy as np
from scipy.ndimage import gaussian_filter

from hsi_processing.assessment.value_errors import errors_of


def test_intervals_cover_the_true_error_where_neighbours_err_together():
    generator = np.random.default_rng(0)
    coordinates = np.argwhere(np.ones((40, 40), bool))
    hits = []
    for _ in range(100):
        errors = gaussian_filter(generator.normal(size=(40, 40)), 1.5, mode="wrap").ravel()
        measured = generator.normal(size=len(errors))
        found = errors_of(measured + errors, measured, coordinates)
        true_rmse = 1 / (2 * np.sqrt(np.pi) * 1.5)
        hits.append(
            [found.rmse.low < true_rmse < found.rmse.high, found.bias.low < 0 < found.bias.high]
        )
    assert (np.mean(hits, axis=0) >= 0.88).all()
