import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

from hsi_processing.core.legend import Legend
from hsi_processing.core.targets import Labels, Measurements
from hsi_processing.learning.kernel_ridge import (
    Hyperparameters,
    fit_kernel_ridge,
    hold_out,
    median_square,
)
from hsi_processing.learning.tasks import task_of

PIXELS = np.random.default_rng(0).normal(size=(600, 3)).astype(np.float32)
POSITIONS = np.arange(len(PIXELS))
CLASSES = (PIXELS[:, 0] * PIXELS[:, 1] > 0) + (PIXELS[:, 2] > 1).astype(int)
VALUES = np.column_stack([1000 + 50 * PIXELS[:, 0] * PIXELS[:, 1], np.sin(PIXELS[:, 2]) / 100])
CLASSIFICATION = task_of(Labels(POSITIONS, CLASSES, Legend.of([1, 2, 3])))
REGRESSION = task_of(Measurements(POSITIONS, VALUES))


def fit_to_first(n_pixels, task, hyperparameters, n_landmarks=600):
    train = np.arange(n_pixels)
    return fit_kernel_ridge(PIXELS[train], task.subset(train), hyperparameters, n_landmarks, seed=0)


@pytest.mark.parametrize("task", [CLASSIFICATION, REGRESSION], ids=["classes", "values"])
@pytest.mark.parametrize(("kernel", "power"), [("rbf", 2), ("laplace", 1)])
def test_agrees_with_scikit_learn(task, kernel, power):
    model = fit_to_first(400, task, Hyperparameters(kernel=kernel, gamma=0.5, alpha=0.1))
    gram = np.exp(-((cdist(PIXELS, PIXELS[:400]) * model.scale) ** power))
    oracle = KernelRidge(alpha=0.1, kernel="precomputed")
    oracle.fit(gram[:400], task.matrix[:400] - model.bias)
    expected = oracle.predict(gram[400:]) + model.bias
    np.testing.assert_allclose(model.outputs(PIXELS[400:]), expected, atol=2e-3)


def test_the_linear_kernel_is_ridge_regression():
    model = fit_to_first(400, REGRESSION, Hyperparameters(kernel="linear", gamma=1, alpha=5))
    oracle = Ridge(alpha=5).fit(PIXELS[:400] * model.scale, REGRESSION.matrix[:400])
    expected = oracle.predict(PIXELS[400:] * model.scale)
    np.testing.assert_allclose(model.outputs(PIXELS[400:]), expected, atol=1e-4)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_held_out_outputs_equal_refitting_without_the_group(kernel):
    scaled = (PIXELS - PIXELS.mean(axis=0)) / median_square(cdist(PIXELS, PIXELS) ** 2) ** 0.5
    groups = np.arange(600).reshape(60, 10)
    targets = CLASSIFICATION.matrix
    hyperparameters = Hyperparameters(kernel=kernel, gamma=1, alpha=0.1)
    outputs = hold_out(PIXELS, targets, hyperparameters, [groups]).outputs
    if kernel == "linear":  # it has an intercept
        scaled = np.column_stack([scaled, np.ones(len(scaled))])
    oracle = KernelRidge(alpha=0.1, kernel=kernel, gamma=1)
    oracle.fit(scaled[10:], targets[10:] - targets.mean(axis=0))
    expected = oracle.predict(scaled[:10]) + targets.mean(axis=0)
    np.testing.assert_allclose(outputs[:10], expected, atol=2e-3)


def exact_and_reduced_outputs(task):
    hyperparameters = Hyperparameters(kernel="laplace", gamma=0.3, alpha=0.01)
    exact = fit_to_first(500, task, hyperparameters)
    reduced = fit_to_first(500, task, hyperparameters, n_landmarks=250)
    assert len(reduced.landmarks) == 250
    return exact.outputs(PIXELS[500:]), reduced.outputs(PIXELS[500:])


def test_landmarks_come_close_to_the_exact_classes():
    exact, reduced = exact_and_reduced_outputs(CLASSIFICATION)
    assert (reduced.argmax(axis=1) == exact.argmax(axis=1)).mean() > 0.93


def test_landmarks_come_close_to_the_exact_values():
    exact, reduced = exact_and_reduced_outputs(REGRESSION)
    assert np.abs(reduced - exact).mean() < 0.05
