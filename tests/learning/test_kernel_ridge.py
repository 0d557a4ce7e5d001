import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge

from hsi_processing.learning import kernel_ridge
from hsi_processing.learning.kernel_ridge import (
    Setting,
    fit_kernel_ridge,
    held_out_scores,
    indicators,
)

PIXELS = np.random.default_rng(0).normal(size=(600, 3)).astype(np.float32)
CLASSES = (PIXELS[:, 0] * PIXELS[:, 1] > 0) + (PIXELS[:, 2] > 1).astype(int)
TARGETS = indicators(CLASSES, 3)


@pytest.mark.parametrize("gaussian", [True, False])
def test_agrees_with_scikit_learn(gaussian):
    model = fit_kernel_ridge(PIXELS[:400], CLASSES[:400], 3, Setting(gaussian, 0.5, 0.1), 1, 0)
    kernel = np.exp(-((cdist(PIXELS, PIXELS[:400]) * model.scale) ** (1 + gaussian)))
    oracle = KernelRidge(0.1, kernel="precomputed").fit(kernel[:400], TARGETS[:400] - model.bias)
    np.testing.assert_allclose(
        model.scores(PIXELS[400:]), oracle.predict(kernel[400:]) + model.bias, atol=2e-3
    )


def test_held_out_scores_equal_refitting_without_the_group():
    squares, groups = (
        cdist(PIXELS, PIXELS, "sqeuclidean").astype(np.float32),
        np.arange(600).reshape(60, 10),
    )
    scores = held_out_scores(squares, TARGETS, Setting(True, 0.3, 0.1), [groups])
    oracle = KernelRidge(0.1, kernel="rbf", gamma=0.3).fit(
        PIXELS[10:], TARGETS[10:] - TARGETS.mean(axis=0)
    )
    np.testing.assert_allclose(
        scores[:10], oracle.predict(PIXELS[:10]) + TARGETS.mean(axis=0), atol=2e-3
    )


def test_landmarks_come_close_to_the_exact_fit(monkeypatch):
    setting = Setting(False, 0.3, 0.01)
    exact = fit_kernel_ridge(PIXELS[:500], CLASSES[:500], 3, setting, 1, 0)
    monkeypatch.setattr(kernel_ridge, "MIN_LANDMARKS", 250)
    reduced = fit_kernel_ridge(PIXELS[:500], CLASSES[:500], 3, setting, 1, 0)
    assert len(reduced.landmarks) == 250
    assert (reduced.predict(PIXELS[500:]) == exact.predict(PIXELS[500:])).mean() > 0.93
