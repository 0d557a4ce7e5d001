import numpy as np
import pytest
from rasters import read, write
from scipy.stats import rankdata

import hsi_processing as hsi
from hsi_processing.core.block import Block, Box
from hsi_processing.features.scaling import CACHED_VALUES, Scaling
from hsi_processing.numerics import distribution
from hsi_processing.steps.normalize import NORMALIZATIONS


def commonest(x):
    values, counts = np.unique(x, return_counts=True)
    return values[counts.argmax()]


FORMULAS = {
    "minmax": lambda x: (x - x.min(0)) / np.ptp(x, axis=0),
    "trim": lambda x: np.minimum(x, np.percentile(x, 95, 0)) / np.percentile(x, 95, 0),
    "mean": lambda x: (x - x.mean(0)) / x.std(0, ddof=1),
    "median": lambda x: (x - np.median(x, 0)) / x.std(0, ddof=1),
    "mode": lambda x: (x - np.apply_along_axis(commonest, 0, x)) / x.std(0, ddof=1),
    "l1": lambda x: x / np.abs(x).sum(0),
    "l2": lambda x: x / np.linalg.norm(x, axis=0),
    "linf": lambda x: x / np.abs(x).max(0),
    "rank": lambda x: rankdata(x, "dense", axis=0) / rankdata(x, "dense", axis=0).max(0),
    "cosine": lambda x: x / np.linalg.norm(x, axis=1, keepdims=True),
    "none": lambda x: x,
}


@pytest.mark.parametrize("memory_mb", [0.05, 640])
@pytest.mark.parametrize("dtype", ["int16", "float32", "int32"])
@pytest.mark.parametrize("method", NORMALIZATIONS)
def test_agrees_with_the_formula(method, dtype, memory_mb):
    image = np.random.default_rng(0).normal(60, 50, (30, 20, 5)).round().astype(dtype)
    image[3:6, 4:9, 2] = -999
    valid = (image != -999).all(axis=2)
    with hsi.settings(memory_mb=memory_mb):
        hsi.normalize(write("in.tif", image, nodata=-999), "out.tif", method=method)
    result, expected = read("out.tif"), FORMULAS[method](image[valid].astype(float))
    assert np.isnan(result[~valid]).all()
    np.testing.assert_allclose(result[valid], expected, atol=2e-6 * np.abs(expected).max())


@pytest.mark.parametrize("ties", ["dense", "average"])
def test_ranks_of_fractions_are_within_a_ten_thousandth(ties):
    image = np.random.default_rng(0).lognormal(0, 3, (300, 300, 2)).astype(np.float32)
    image[:60, :, 1] = 1.5
    hsi.normalize(write("in.tif", image), "out.tif", method="rank", ties=ties)
    ranks = rankdata(image.reshape(-1, 2), ties, axis=0)
    expected = ranks / (ranks.max(axis=0) if ties == "dense" else len(ranks))
    np.testing.assert_allclose(read("out.tif").reshape(-1, 2), expected, atol=1e-4)


def test_a_scene_too_large_to_sort_is_sampled(monkeypatch):
    monkeypatch.setattr(distribution, "MAX_SORTED", 20_000)
    image = np.random.default_rng(0).normal(size=(300, 300, 2)).astype(np.float32)
    hsi.normalize(write("in.tif", image), "out.tif", method="median")
    np.testing.assert_allclose(np.median(read("out.tif")), 0, atol=0.03)


def test_the_mode_of_fractions_is_the_peak():
    image = np.random.default_rng(0).gamma(2, 1, (400, 400, 1)).astype(np.float32)
    hsi.normalize(write("in.tif", image), "out.tif", method="mode")
    assert np.mean(image[:, :, 0] - read("out.tif") * image.std()) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("method", NORMALIZATIONS)
def test_constant_bands_and_black_pixels_stay_finite(method):
    image = np.random.default_rng(0).random((8, 8, 4)).astype(np.float32)
    image[:, :, 0], image[:, :, 1], image[4, 4] = 0, 0.1, 0
    image[:, :, 2] = 0
    hsi.normalize(write("in.tif", image), "out.tif", method=method)
    assert np.isfinite(read("out.tif")).all()


def test_trimming_a_negative_band_divides_by_its_largest_magnitude():
    image = -np.arange(1, 101, dtype=np.int16).reshape(10, 10)
    hsi.normalize(write("in.tif", image), "out.tif", method="trim", percentile=80)
    np.testing.assert_allclose(
        read("out.tif"), np.minimum(image, np.percentile(image, 80)) / 100, 1e-6
    )


def test_ranks_of_another_scene_are_interpolated_and_bounded():
    hsi.normalize(write("a.tif", np.int16([[10, 20], [30, 40]])), model="m.hsimodel", method="rank")
    hsi.predict(write("b.tif", np.float32([[5, 15], [35, 50]])), "m.hsimodel", "out.tif")
    np.testing.assert_allclose(read("out.tif"), [[0.25, 0.375], [0.875, 1]])


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (0.3, 7), (-0.5, 100), (1e-9, 20)])
def test_ranks_of_stored_numbers_are_those_of_their_values(scale, offset):
    generator = np.random.default_rng(0)
    fitted = generator.integers(-40, 90, (9, 9, 3), np.int16)
    hsi.normalize(write("a.tif", fitted), model="m.hsimodel", method="rank")
    stored = generator.integers(-300, 300, (20, 20, 3), np.int16)
    stored[0, :2] = [[-32_000, 5, 32_000], [32_000, 6, -32_000]]
    hsi.predict(write("b.tif", stored, scale=scale, offset=offset), "m.hsimodel", "out.tif")
    for band in range(3):
        values = np.unique(fitted[:, :, band])
        ranks = np.arange(1, len(values) + 1) / len(values)
        expected = np.interp(stored[:, :, band] * scale + offset, values, ranks)
        np.testing.assert_allclose(read("out.tif")[:, :, band], expected, atol=1e-5)


def test_a_scaling_refuses_a_block_of_more_bands():
    ones = np.ones(2, np.float32)
    by_band = np.ones((CACHED_VALUES, 3), np.int16, order="F")
    block = Block(Box(0, 0, 1, CACHED_VALUES), np.ones((1, CACHED_VALUES), bool), by_band)
    with pytest.raises(ValueError, match="broadcast"):
        block.transformed([Scaling("minmax", "dense", 95, centre=ones, unit=ones)])
