"""Every learner, through the one interface, on classes and on values."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import accuracy_score, r2_score
from sklearn.neighbors import KNeighborsRegressor

from hsi_processing.assessment.folds import spatial_folds
from hsi_processing.core.legend import Legend
from hsi_processing.core.scene import Scene
from hsi_processing.core.stage import Classifier, Regressor
from hsi_processing.core.targets import Examples, Labels, Measurements
from hsi_processing.learning.automatic import AutomaticLearner
from hsi_processing.learning.cnn.learner import CnnLearner
from hsi_processing.learning.cross_validation import cross_validate, plan_folds
from hsi_processing.learning.forest import ForestLearner
from hsi_processing.learning.knn import KnnLearner
from hsi_processing.learning.tasks import task_of

SIDE = 36
RANDOM = np.random.default_rng(0)
FRACTIONS = RANDOM.dirichlet([0.3] * 3, size=SIDE**2)  # of three materials
PIXELS = np.float32(FRACTIONS @ RANDOM.uniform(1000, 3000, (3, 12)))
PIXELS += RANDOM.normal(0, 10, PIXELS.shape)
SCENE = Scene.of(PIXELS.reshape(SIDE, SIDE, -1))
POSITIONS = np.arange(SIDE**2)
TRAIN = POSITIONS % 3 == 0

LABELS = Labels(POSITIONS, FRACTIONS.argmax(axis=1), Legend.of([1, 2, 3]))
# Two quantities in very different units.
MEASUREMENTS = Measurements(POSITIONS, np.float32(FRACTIONS[:, :2] * [500, 0.01] + [9000, 0]))

LEARNERS = {
    "knn": lambda: KnnLearner(),
    "cnn": lambda: CnnLearner(epochs=25),
    "automatic": lambda: AutomaticLearner.for_scene(
        SCENE, SCENE.at(POSITIONS), LABELS.positions[TRAIN], seed=0
    ),
    "forest": lambda: ForestLearner(),
}
for_both_targets = pytest.mark.parametrize(
    "targets", [LABELS, MEASUREMENTS], ids=["classes", "values"]
)


@pytest.fixture(params=LEARNERS)
def learner(request):
    return LEARNERS[request.param]()


def prepared(learner, targets):
    return learner.prepare(SCENE, Examples.of(SCENE, targets))


def score(targets, predicted):
    """The accuracy, or the worst quantity's R²."""
    if isinstance(targets, Labels):
        return accuracy_score(targets.classes, predicted)
    return r2_score(targets.values, predicted, multioutput="raw_values").min()


@for_both_targets
def test_a_fit_and_its_stages_predict_new_pixels(learner, targets):
    examples = prepared(learner, targets)
    test = examples.subset(~TRAIN)
    fit = learner.fit(examples.subset(TRAIN))
    assert isinstance(fit.predictor, Classifier if targets is LABELS else Regressor)
    assert fit.predictor.n_outputs == targets.matrix.shape[1]
    predicted = fit.predict(test.pixels)
    assert predicted.dtype == (np.int64 if targets is LABELS else np.float32)
    assert score(test.targets, predicted) > 0.9

    features = SCENE.through(*fit.features).at(test.targets.positions).pixels
    np.testing.assert_allclose(fit.predictor.predict(features), predicted, rtol=1e-3, atol=1e-5)


@for_both_targets
def test_cross_validation_predicts_every_example(learner, targets):
    examples = prepared(learner, targets.subset(TRAIN))
    folds = plan_folds(examples)
    assert len(folds.tested) == len(examples)
    assert score(examples.targets, cross_validate(learner, examples, folds)) > 0.9


def test_a_constant_quantity_is_predicted_as_it_is(learner):
    constant = replace(MEASUREMENTS, values=np.full((len(POSITIONS), 1), 7, np.float32))
    examples = prepared(learner, constant.subset(TRAIN))
    np.testing.assert_array_equal(learner.fit(examples).predict(examples.pixels), 7)


def test_knn_values_agree_with_scikit_learn():
    fit = KnnLearner(n_neighbors=6).fit(Examples.of(SCENE, MEASUREMENTS.subset(TRAIN)))
    oracle = KNeighborsRegressor(n_neighbors=6).fit(PIXELS[TRAIN], MEASUREMENTS.values[TRAIN])
    np.testing.assert_allclose(fit.predict(PIXELS), oracle.predict(PIXELS), rtol=1e-5)


def test_knn_takes_the_k_with_the_least_cross_validated_error():
    noise = np.random.default_rng(1).normal(0, 0.3, (len(POSITIONS), 2))
    values = np.float32((FRACTIONS[:, :2] + noise) * [500, 0.01])
    examples = Examples.of(SCENE, Measurements(POSITIONS, values))
    fit = KnnLearner().fit(examples)
    assert fit.n_neighbors >= 9

    folds = spatial_folds(examples.coordinates, examples.targets.strata, 0)
    expected = np.empty_like(values)
    for fold in np.unique(folds):
        test = folds == fold
        oracle = KNeighborsRegressor(fit.n_neighbors).fit(PIXELS[~test], values[~test])
        expected[test] = oracle.predict(PIXELS[test])
    assert max(fit.scores.values()) == pytest.approx(r2_score(values, expected), abs=1e-3)


def test_the_blend_is_a_weighted_sum_of_scikit_learns_kernel_ridges():
    learner = LEARNERS["automatic"]()
    examples = prepared(learner, MEASUREMENTS)
    fit = learner.fit(examples.subset(TRAIN))
    values = MEASUREMENTS.values[TRAIN].astype(np.float64)
    expected = values.mean(axis=0)
    used = [
        (expert, one.share)
        for expert, one in zip(learner.experts, fit.shares, strict=True)
        if one.share
    ]
    for (expert, share), member in zip(used, fit.predictor.members, strict=True):
        view = learner.stack.extract(examples.pixels, expert.view)
        view = (view - view[TRAIN].mean(axis=0)) * member.model.scale
        is_linear = expert.hyperparameters.kernel == "linear"
        gram = view @ view[TRAIN].T if is_linear else np.exp(-cdist(view, view[TRAIN]))
        oracle = KernelRidge(alpha=expert.hyperparameters.alpha, kernel="precomputed")
        expected = expected + share * oracle.fit(gram[TRAIN], values - values.mean(axis=0)).predict(
            gram
        )
    assert np.abs((fit.predict(examples.pixels) - expected) / values.std(axis=0)).max() < 5e-3


@for_both_targets
def test_the_forest_agrees_with_scikit_learn(targets):
    fit = ForestLearner(seed=3).fit(Examples.of(SCENE, targets.subset(TRAIN)))
    if targets is LABELS:
        oracle = RandomForestClassifier(random_state=3).fit(PIXELS[TRAIN], targets.classes[TRAIN])
        np.testing.assert_allclose(
            fit.predictor.probabilities(PIXELS), oracle.predict_proba(PIXELS), atol=1e-6
        )
    else:
        oracle = RandomForestRegressor(random_state=3).fit(PIXELS[TRAIN], targets.values[TRAIN])
        np.testing.assert_allclose(fit.predict(PIXELS), oracle.predict(PIXELS), rtol=1e-5)


@for_both_targets
def test_the_derivatives_of_a_loss_are_its_slopes(targets):
    task, random = task_of(targets), np.random.default_rng(0)
    outputs, step = task.matrix + random.normal(0, 0.5, (2, *task.matrix.shape))
    weights = random.random(len(outputs))
    loss = task.loss(outputs, 4.0, weights, floor=0.1)
    ahead, behind = (
        task.loss(outputs + by * step, 4.0, weights, floor=0.1) for by in (1e-3, -1e-3)
    )
    warmer, cooler = (task.loss(outputs, 4 * np.exp(by), weights, 0.1) for by in (1e-3, -1e-3))
    assert (ahead.value - behind.value) / 2e-3 == pytest.approx(
        (loss.by_output * step).sum(), rel=0.02
    )
    assert (warmer.value - cooler.value) / 2e-3 == pytest.approx(loss.by_log_temperature, rel=0.02)
