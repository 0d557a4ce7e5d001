import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from hsi_processing.numerics.neighbours import MIN_FEATURES_FOR_OWN_TREE, NeighbourIndex

# Both trees, each also at the border between them.
each_tree = pytest.mark.parametrize(
    "n_features", [1, 3, MIN_FEATURES_FOR_OWN_TREE - 1, MIN_FEATURES_FOR_OWN_TREE, 21]
)


def normal(n_pixels, n_features):
    return np.random.default_rng(n_pixels).normal(5, 1, (n_pixels, n_features)).astype(np.float32)


@each_tree
@pytest.mark.parametrize("scale", [1e-12, 1, 1e15])
@pytest.mark.parametrize(("n_points", "count"), [(1, 1), (9, 9), (700, 1), (700, 20)])
def test_agrees_with_cdist(n_features, scale, n_points, count):
    points = normal(n_points, n_features) * np.float32(scale)
    queries = normal(50, n_features) * np.float32(scale)
    indices, squared = NeighbourIndex(points).nearest(queries, count)
    assert indices.dtype == np.int64
    assert squared.dtype == np.float32
    distances = cdist(queries, points) / scale
    expected = np.sort(distances, axis=1)[:, :count]
    np.testing.assert_allclose(np.take_along_axis(distances, indices, 1), expected, atol=1e-5)
    if n_points > 1:  # a single point suggests no unit
        unit = expected.max() / np.sqrt(squared.max())
        assert 0.1 < unit < 10
        np.testing.assert_allclose(np.sqrt(squared) * unit, expected, rtol=1e-3, atol=1e-5)


@each_tree
def test_ties_and_duplicates_are_settled_alike_in_any_search(n_features):
    points = np.rint(normal(900, n_features))
    queries = points[:60]
    index = NeighbourIndex(points)
    indices, squared = index.nearest(queries, count=45)
    assert (squared[:, 0] == 0).all()
    assert all(len(set(row)) == 45 for row in indices)
    distances = cdist(queries, points)
    expected = np.sort(distances, axis=1)[:, :45]
    np.testing.assert_array_equal(np.take_along_axis(distances, indices, 1), expected)
    for count in (1, 3, 11):
        np.testing.assert_array_equal(index.nearest(queries, count)[0], indices[:, :count])
    np.testing.assert_array_equal(index.nearest(queries[7:8], count=45)[0], indices[7:8])


@each_tree
def test_equal_points_remote_queries_and_no_queries(n_features):
    for points in (np.ones((500, n_features), np.float32), normal(500, n_features)):
        index = NeighbourIndex(points)
        remote = np.full((2, n_features), [[3e38], [np.inf]], np.float32)
        indices, squared = index.nearest(remote, count=5)
        assert np.isfinite(squared).all()
        assert all(len(set(row)) == 5 for row in indices)
        assert index.nearest(remote[:0], count=5)[0].shape == (0, 5)


@each_tree
def test_impossible_searches_are_refused(n_features):
    index = NeighbourIndex(normal(4, n_features))
    with pytest.raises(ValueError, match="5 neighbours among 4"):
        index.nearest(normal(2, n_features), count=5)
    with pytest.raises(ValueError, match="other features"):
        index.nearest(normal(2, n_features + 1), count=1)


def test_few_features_need_no_numba():
    script = """
import sys, numpy
from hsi_processing.numerics.neighbours import NeighbourIndex
NeighbourIndex(numpy.eye(3)).nearest(numpy.eye(3), count=2)
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
