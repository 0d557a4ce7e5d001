import numpy as np
import pytest
from rasters import write

import hsi_processing as hsi
from hsi_processing.core.block import Box
from hsi_processing.io import store
from hsi_processing.io.cube import Cube
from hsi_processing.io.reader import Reader

SHAPE = (100, 540)
LAYOUTS = {
    "rows": {},
    "one strip": {"blockysize": SHAPE[0]},
    "small tiles": {"tiled": True, "blockxsize": 32, "blockysize": 16},
    "huge tiles": {"tiled": True, "blockxsize": 128, "blockysize": 128},
}


@pytest.mark.parametrize("small", [0, store.SMALL_PIECE_BYTES])
@pytest.mark.parametrize("interleave", ["band", "pixel"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_box_of_a_compressed_cube_comes_back(layout, interleave, small, monkeypatch):
    monkeypatch.setattr(store, "SMALL_PIECE_BYTES", small)
    generator = np.random.default_rng(0)
    image = generator.integers(1, 9000, (*SHAPE, 12), np.int16)
    path = write("cube.tif", image, compress="deflate", interleave=interleave, **LAYOUTS[layout])
    with hsi.settings(memory_mb=2, threads=2):
        cube = Cube(path).choose("2-12")
        planned = cube.plan(halo=0, n_features=11)
    assert isinstance(cube._store, store.ScratchStore)
    corners = generator.integers(0, SHAPE, (30, 2))
    drawn = [Box(*corner, *generator.integers(1, SHAPE - corner + 1)) for corner in corners]
    for box in planned + drawn:
        expected = image[box.within(Box(0, 0, *SHAPE))][:, :, 1:]
        np.testing.assert_array_equal(cube.read(box).stored, expected.reshape(-1, 11))


@pytest.mark.parametrize(
    ("memory_mb", "options"),
    [(2, {"compress": "deflate"}), (100, {"compress": "deflate"}), (100, {"interleave": "pixel"})],
)
def test_a_kept_cube_is_not_read_again_when_bands_are_dropped(memory_mb, options, monkeypatch):
    image = np.random.default_rng(0).integers(1, 9000, (*SHAPE, 12), np.int16)
    image[:, :, 4] = -1
    image[:40, :, 7] = -1
    boxes, read = [], Reader.read
    monkeypatch.setattr(Reader, "read", lambda reader, box: boxes.append(box) or read(reader, box))
    with hsi.settings(memory_mb=memory_mb, threads=2):
        cube = Cube(write("cube.tif", image, nodata=-1, **options)).choose(None)
    expected = np.delete(image, [4, 7], axis=2).reshape(-1, 10)
    np.testing.assert_array_equal(cube.read(Box(0, 0, *SHAPE)).stored, expected)
    assert sum(box.height * box.width for box in boxes) == len(expected)
