"""A statistic that is taken during the survey is that of the pixels that turn out valid."""

import numpy as np
import pytest
from rasters import quadrants, write

import hsi_processing as hsi
from hsi_processing.core.scene import Scene
from hsi_processing.io.cube import Cube
from hsi_processing.numerics.moments import Moments

DAMAGE = {
    "none": (np.s_[:0], 0),
    "fill that only a survey finds": (np.s_[:30], 7),
    "absurd values": (np.s_[5, 5:9, 3], 1e25),
    "an empty band": (np.s_[:, :, 4], np.nan),
    "holes": (np.s_[10:50, 10:20], np.nan),
    "gaps that are bridged": (
        tuple(np.random.default_rng(0).integers(0, (60, 60, 40), (900, 3)).T),
        np.nan,
    ),
}


@pytest.mark.parametrize("bands", [None, "2-4"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_it_is_numpys_of_the_valid_pixels(damage, bands):
    image = quadrants(size=60, bands=40)[0].astype(np.float32)
    where, value = DAMAGE[damage]
    image[where] = value
    path = write("cube.tif", image, scale=0.5, offset=3)
    with hsi.settings(memory_mb=1):
        scene = Scene(Cube(path, statistic=Moments.of_block).choose(bands))
        moments = scene.reduce(Moments.of_block)
    pixels = Scene(Cube(path).choose(bands)).sample(image.size, seed=0).pixels.astype(float)
    assert moments.count == len(pixels)
    np.testing.assert_allclose(moments.mean, pixels.mean(axis=0), rtol=1e-5)
    np.testing.assert_allclose(moments.covariance, np.cov(pixels.T), atol=1)


@pytest.mark.parametrize(
    ("step", "options"),
    [("pca", {}), ("normalize", {"method": "rank"}), ("normalize", {"method": "mean"})],
)
def test_a_fit_needs_no_pass_of_its_own(step, options, monkeypatch):
    path = write("cube.tif", quadrants()[0])
    monkeypatch.setattr(Cube, "read", lambda *_: pytest.fail("a second pass"))
    assert getattr(hsi, step)(path, model="fit.hsimodel", **options).model.exists()
