import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from scipy.stats import binomtest, norm
from sklearn import metrics

from hsi_processing.assessment import design_based
from hsi_processing.assessment.confusion import Confusion, f1_of
from hsi_processing.assessment.intervals import proportion, spatial_scores
from hsi_processing.assessment.matching import matched_confusion
from hsi_processing.assessment.mcnemar import mcnemar

COORDINATES = np.argwhere(np.ones((96, 96)))


def clumps(random, size, share):
    """A field that is true on `share` of its pixels, in patches."""
    if not size:
        return random.random(len(COORDINATES)) < share
    field = gaussian_filter(random.normal(size=(96, 96)), size, mode="wrap")
    return field.ravel() < norm.ppf(share) / (2 * np.sqrt(np.pi) * size)


@given(st.integers(2, 8), st.integers(0, 1000))
def test_scores_agree_with_scikit_learn(n_classes, seed):
    random = np.random.default_rng(seed)
    reference = np.arange(400) % n_classes
    mapped = np.where(random.random(400) < 0.6, reference, random.integers(n_classes, size=400))
    ours = Confusion.of(mapped, reference, n_classes)
    assert (ours.matrix == metrics.confusion_matrix(reference, mapped).T).all()
    assert ours.overall == pytest.approx(metrics.accuracy_score(reference, mapped))
    assert ours.average == pytest.approx(metrics.balanced_accuracy_score(reference, mapped))
    assert ours.kappa == pytest.approx(metrics.cohen_kappa_score(reference, mapped))
    assert ours.users == pytest.approx(metrics.precision_score(reference, mapped, average=None))
    assert ours.iou == pytest.approx(metrics.jaccard_score(reference, mapped, average=None))
    assert f1_of(ours.iou) == pytest.approx(metrics.f1_score(reference, mapped, average=None))


def test_quantity_and_allocation_disagreement():
    confusion = Confusion(np.array([[3, 4], [1, 2]]))
    assert (confusion.quantity_disagreement, confusion.allocation_disagreement) == pytest.approx(
        (0.3, 0.2)
    )


def test_a_spare_cluster_counts_as_wrong():
    assert (
        matched_confusion(np.array([2, 2, 0, 0, 0, 1]), np.array([0, 0, 1, 1, 1, 1])).overall
        == 5 / 6
    )


@pytest.mark.parametrize("size", [0, 2, 4])
def test_the_interval_for_oa_covers_the_truth(size):
    random = np.random.default_rng(0)
    estimates = [proportion(clumps(random, size, 0.8), COORDINATES) for _ in range(400)]
    assert 0.90 <= np.mean([low <= 0.8 <= high for _, low, high in estimates]) <= 0.98


def test_the_intervals_for_kappa_and_a_class_cover_the_truth():
    random = np.random.default_rng(0)
    covered = []
    for _ in range(150):
        reference = clumps(random, 3, 0.5).astype(int)
        mapped = np.where(clumps(random, 3, 0.8), reference, 1 - reference)
        scores = spatial_scores(mapped, reference, n_classes=2, coordinates=COORDINATES)
        kappa = scores.kappa
        producers = scores.producers[0]
        covered.append([kappa.low <= 0.6 <= kappa.high, producers.low <= 0.8 <= producers.high])
    assert (np.mean(covered, axis=0) >= 0.88).all()


def test_design_based_intervals_match_the_spread_of_repeated_samples():
    random, strata = np.random.default_rng(0), np.repeat([0, 1, 2], 100)
    design = design_based.Design(np.arange(300), strata, np.array([1.0, 3, 10]))
    runs = []
    for _ in range(300):
        reference = np.where(random.random(300) < 0.7, strata, random.integers(3, size=300))
        scores, shares = design_based.estimate(strata, reference, 3, design)
        runs.append([scores.kappa, scores.average, scores.iou[0], shares[1]])
    values, low, high = np.moveaxis(runs, 2, 0)
    np.testing.assert_allclose((high - low).mean(axis=0) / 2, 1.96 * values.std(axis=0), rtol=0.15)


def test_mcnemar_is_exact_and_its_spatial_form_resists_clumps():
    random = np.random.default_rng(0)
    tests = [
        mcnemar(clumps(random, 4, 0.8), clumps(random, 4, 0.8), COORDINATES) for _ in range(100)
    ]
    first = tests[0]
    assert first.p_value == pytest.approx(
        binomtest(first.only_first, first.only_first + first.only_second).pvalue
    )
    assert np.mean([test.p_value < 0.05 for test in tests]) > 0.5
    assert np.mean([test.spatial_p_value < 0.05 for test in tests]) < 0.1
