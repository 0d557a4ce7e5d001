import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rasters import quadrants, read, write

import hsi_processing as hsi
from hsi_processing.features.majority import majority_filter
from hsi_processing.steps.spatial_features import SCALE_WEIGHTS


def test_smoothing_removes_noise_and_keeps_edges():
    clean, noisy = (quadrants(60, bands=3, noise=noise)[0] for noise in (0, 30))
    noisy = np.int16(clean + np.random.default_rng(1).normal(0, 30, clean.shape))
    hsi.spatial_features(write("in.tif", noisy), "out.tif")
    errors = (
        read("out.tif").reshape(60, 60, 4, 3) / np.array(SCALE_WEIGHTS)[:, None] - clean[:, :, None]
    )
    by_scale = errors.std(axis=(0, 1, 3))
    assert by_scale[0] == pytest.approx(30, abs=2)
    assert (np.diff(by_scale) < 0).all()
    assert np.abs(errors[28:32, :, -1]).max() < 30


def test_blocks_leave_no_seams_and_nodata_does_not_bleed_in(sample):
    image = np.tile(read(sample[0])[:, :, ::20], (4, 4, 1))
    for name, nodata, memory_mb in (("whole", 32767, 640), ("blocks", -32768, 1)):
        image[100:140, 150:155] = nodata
        with hsi.settings(memory_mb=memory_mb):
            hsi.spatial_features(write("in.tif", image, nodata=nodata), f"{name}.tif")
    assert np.isnan(read("blocks.tif")).any(axis=2).sum() == 200
    np.testing.assert_allclose(read("blocks.tif"), read("whole.tif"), rtol=1e-5, atol=1e-2)


def test_spatial_features_chain_into_a_model_for_raw_cubes(sample):
    cube, labels = sample
    hsi.spatial_features(hsi.mnf(cube, "mnf.tif").output, "features.tif")
    hsi.train_knn("features.tif", labels, "m.hsimodel")
    maps = [
        read(hsi.predict(source, "m.hsimodel", "map.tif").output)
        for source in (cube, "mnf.tif", "features.tif")
    ]
    assert (maps[0] == maps[2]).all()
    assert (maps[1] == maps[2]).all()


@given(st.integers(0, 3), st.integers(1, 9), st.integers(1, 9))
def test_majority_agrees_with_counting_each_window(radius, height, width):
    classes = np.random.default_rng(height * width).integers(-1, 3, (height, width))
    for (row, column), chosen in np.ndenumerate(majority_filter(classes, radius)):
        window = classes[
            max(row - radius, 0) : row + radius + 1, max(column - radius, 0) : column + radius + 1
        ]
        votes, own = np.bincount(window[window >= 0], minlength=3), classes[row, column]
        assert chosen == (own if own < 0 or votes[own] == votes.max() else votes.argmax())
