"""Outputs appear whole or not at all."""

import resource
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import rasterio
from rasters import quadrants, read, write

import hsi_processing as hsi


def files():
    return sorted(path.name for path in Path().iterdir())


def test_an_input_is_never_overwritten():
    write("cube.tif", quadrants()[0])
    hsi.mosaic(["cube.tif"], "all.vrt")
    Path("link.tif").symlink_to("cube.tif")
    for source, output in (
        ("cube.tif", "./cube.tif"),
        ("cube.tif", "link.tif"),
        ("all.vrt", "cube.tif"),
    ):
        with pytest.raises(hsi.HsiError, match="would overwrite the input"):
            hsi.normalize(source, output)
    with pytest.raises(hsi.HsiError, match="are the same file"):
        hsi.pca("cube.tif", model="x", report="x")
    assert (read("cube.tif") == quadrants()[0]).all()


def test_an_unwritable_output_fails_before_the_work():
    Path("file").touch()
    with pytest.raises(hsi.HsiError, match="cannot be written"):
        hsi.normalize("not even opened.tif", "file/out.tif")
    with pytest.raises(hsi.HsiError, match=r"must end in \.tif"):
        hsi.normalize("not even opened.tif", "out.png")


@pytest.mark.parametrize(
    ("step", "room"), [(hsi.normalize, 100_000), (hsi.normalize, 3_070_000), (hsi.kmeans, 1500)]
)
def test_a_full_disk_keeps_the_earlier_file(sample, step, room):
    Path("out.tif").write_text("earlier")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(hsi.HsiError, match="free space"):
            step(sample[0], "out.tif")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert Path("out.tif").read_text() == "earlier"
    assert files() == ["out.tif"]


def test_an_interruption_leaves_nothing(sample):
    def interrupt(done):
        if done > 0.7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), hsi.settings(on_progress=interrupt, memory_mb=2):
        hsi.normalize(sample[0], "out.tif", model="m.hsimodel")
    assert files() == []


def test_overwriting_leaves_no_stale_side_files(sample):
    hsi.normalize(sample[0], "out.tif", method="rank")
    assert "out.tif.hsimodel" in files()
    for name in ("out.tif.aux.xml", "out.tif.ovr", "out.qml"):
        Path(name).write_text("<rasterrenderer/>")
    hsi.normalize(sample[0], "out.tif")
    assert files() == ["out.tif"]


def test_odd_paths_and_two_runs_at_once(sample):
    names = ['Forêt d\'été/a "b" [1] & 森.tif', "-x $HOME; y.tif"]
    with ThreadPoolExecutor() as pool:
        outputs = list(pool.map(lambda name: hsi.pca(sample[0], name).output, names))
    np.testing.assert_allclose(
        *(read(hsi.normalize(path, "n.tif").output) for path in outputs), atol=1e-5
    )


def test_outputs_record_their_step_but_no_folder(sample):
    with rasterio.open(hsi.normalize(sample[0], "out.tif", method="l2").output) as dataset:
        tags = dataset.tags()
    assert tags["HSI_STEP"] == "hsi:normalize"
    assert '"INPUT": "cube.tif"' in tags["HSI_PARAMETERS"]
    assert '"METHOD": "l2"' in tags["HSI_PARAMETERS"]
