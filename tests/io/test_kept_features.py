import numpy as np
import pytest
from rasters import write

import hsi_processing as hsi
from hsi_processing.core.scene import Scene
from hsi_processing.features.projection import Projection
from hsi_processing.features.smoothing import Smoothing
from hsi_processing.io.cube import Cube

SIDE, BANDS, COMPONENTS = 260, 6, 3


def smoothed_components(seed):
    axes = np.random.default_rng(seed).normal(size=(BANDS, COMPONENTS)).astype(np.float32)
    weights = np.ones((4, COMPONENTS), np.float32)
    smoothing = Smoothing(np.full(COMPONENTS, 0.3, np.float32), weights, list("abc"))
    return Projection("pca", np.zeros(BANDS, np.float32), axes), smoothing


@pytest.fixture(params=["band", "pixel"])
def cube_and_scene(request):
    image = np.random.default_rng(0).normal(size=(SIDE, SIDE, BANDS)).astype(np.float32)
    valid = np.ones((SIDE, SIDE), bool)
    valid[:40] = valid[100:150, 90:200] = False
    holed = np.where(valid[..., None], image, np.float32(np.nan))
    with hsi.settings(memory_mb=1):
        yield (
            Cube(write("cube.tif", holed, interleave=request.param)).choose(None),
            Scene.of(image, valid),
        )


def everything(scene):
    return scene.sample(scene.n_pixels, seed=0)


def test_blocks_give_what_the_whole_scene_does_whatever_was_kept_before(cube_and_scene):
    cube, whole = cube_and_scene
    for seed in (1, 2, 1):
        stages = smoothed_components(seed)
        ours, expected = (everything(one.through(*stages)) for one in (Scene(cube), whole))
        np.testing.assert_array_equal(ours.positions, expected.positions)
        np.testing.assert_allclose(ours.pixels, expected.pixels, atol=1e-5)


def test_two_passes_project_each_pixel_once(cube_and_scene, monkeypatch):
    cube, _ = cube_and_scene
    sizes, transform = [], Projection.transform

    def counted(stage, pixels):
        sizes.append(len(pixels))
        return transform(stage, pixels)

    monkeypatch.setattr(Projection, "transform", counted)
    for _ in range(2):
        everything(Scene(cube).through(*smoothed_components(seed=1)))
    assert sum(sizes) == cube.n_pixels
