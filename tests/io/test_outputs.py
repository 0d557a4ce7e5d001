"""Outputs appear whole or not at all."""

import itertools
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
from affine import Affine
from rasterio.vrt import WarpedVRT
from rasters import NOWHERE, UTM, corners, quadrants, read, write

import hsi_processing as hsi


def files():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="a user may not make links there")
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
    resource = pytest.importorskip("resource")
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
    Path("out.tif").unlink()
    hsi.normalize(sample[0], "out.tif", method="rank", ties="average", model="out.tif.hsimodel")
    assert "out.tif.hsimodel" in files()
    for name in ("out.tif.aux.xml", "out.tif.ovr", "out.qml"):
        Path(name).write_text("<rasterrenderer/>")
    hsi.normalize(sample[0], "out.tif")
    assert files() == ["out.tif"]


def test_odd_paths_and_two_runs_at_once(sample):
    names = ['Forêt d\'été/a "b" [1] & 森.tif', "-x $HOME; y.tif"]
    if sys.platform == "win32":  # which allows no quotation mark
        names[0] = names[0].replace('"', "")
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


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.mark.skipif(sys.platform == "win32", reason="GDAL's wheels have no gdalbuildvrt")
def test_a_tile_behind_any_depth_of_vrts_is_never_overwritten():
    write("a.tif", quadrants()[0])
    write("b.tif", quadrants()[0], transform=UTM["transform"] * Affine.translation(24.5, 0))
    hsi.mosaic(["a.tif", "b.tif"], "inner.vrt")
    subprocess.run(["gdalbuildvrt", "-q", "outer.vrt", "inner.vrt"], check=True)
    before = contents()
    with rasterio.open("outer.vrt") as opened:
        for source in ("outer.vrt", opened, WarpedVRT(opened)):
            with pytest.raises(hsi.HsiError, match="would overwrite the input"):
                hsi.kmeans(source, "b.tif")
    with pytest.raises(hsi.HsiError, match="would overwrite the input"):
        hsi.mosaic(["outer.vrt"], "inner.vrt")
    assert contents() == before


@pytest.mark.parametrize(
    ("labels", "target"),
    [
        ("l.shp", "l.dbf"),
        ("l.shp", "l.prj"),
        ("l.gpkg|layername=l", "l.gpkg"),
        ("/vsizip/l.zip/l.shp", "l.zip"),
        ("l.gpkg", "map.tif.aux.xml"),
        ("l.gpkg", "l.shx"),  # of a shapefile that this run does not read
    ],
)
def test_no_part_of_a_layer_is_overwritten(labels, target):
    for name in ("l.shp", "l.gpkg"):
        corners(1, 2, 3, 4).to_file(name)
    shutil.make_archive("l", "zip")
    hsi.kmeans(quadrants()[0], "map.tif", clusters=4)
    before = contents()
    with pytest.raises(hsi.HsiError, match="would overwrite"):
        hsi.accuracy("map.tif", labels, classes=target)
    assert contents() == before


def test_files_that_only_share_a_name_with_an_output_stay(sample):
    hsi.mosaic([sample[0]], "campaign.vrt")
    Path("campaign.qml").write_text("<rasterrenderer/>")
    hsi.kmeans(sample[0], model="campaign.tif.hsimodel")
    kept = contents()
    for _ in range(2):
        hsi.predict("campaign.vrt", "campaign.tif.hsimodel", "campaign.tif")
        hsi.kmeans(sample[0], "campaign.tif")
    with pytest.raises(hsi.HsiError, match="needs the side file"):
        hsi.normalize(sample[0], "campaign.tif", method="rank")
    assert kept.items() <= contents().items()


def test_an_old_world_file_does_not_place_a_new_output():
    write("out.tif", quadrants()[1], **NOWHERE)
    Path("out.tfw").write_text("30\n0\n0\n-30\n500000\n5800000\n")
    hsi.pca(quadrants()[0], "out.tif")
    assert files() == ["out.tif"]


@pytest.mark.parametrize("failing_move", range(6))
def test_outputs_are_replaced_all_or_none(sample, monkeypatch, failing_move):
    hsi.kmeans(sample[0], "map.tif", clusters=2, model="m.hsimodel")
    before, rename, moves = contents(), Path.rename, itertools.count()

    def locked_meanwhile(source, target):
        if source != target and next(moves) == failing_move:
            raise PermissionError(13, "In use", str(source))
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", locked_meanwhile)
    with pytest.raises(hsi.HsiError, match="In use"):
        hsi.kmeans(sample[0], "map.tif", clusters=4, model="m.hsimodel")
    assert contents() == before
    assert files() == sorted(before)


def test_a_read_only_output_is_found_before_the_work():
    Path("m.hsimodel").touch(0o444)
    with pytest.raises(hsi.HsiError, match="read-only"):
        hsi.kmeans("not even opened.tif", "map.tif", model="m.hsimodel")
    assert files() == ["m.hsimodel"]


def test_the_next_run_clears_a_killed_runs_drafts_but_not_a_living_ones(sample):
    script = (
        "import sys, hsi_processing as hsi\n"
        "with hsi.settings(on_progress=lambda _: input('working\\n')):\n"
        "    hsi.pca(sys.argv[1], 'slow.tif')"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, sample[0]], **pipes) as slow:
        slow.stdout.readline()
        hsi.pca(sample[0], "out.tif")
        assert len(files()) == 2
        slow.kill()
    hsi.pca(sample[0], "out.tif")
    assert files() == ["out.tif"]


def test_a_kill_between_two_moves_loses_no_earlier_file(sample):
    Path("old.tif").write_text("earlier")
    script = (
        "import os, pathlib, sys, hsi_processing as hsi\n"
        "rename = pathlib.Path.rename\n"
        "pathlib.Path.rename = lambda a, b: (rename(a, b), a == b or os._exit(1))\n"
        "hsi.pca(sys.argv[1], 'old.tif')"
    )
    assert subprocess.run([sys.executable, "-c", script, sample[0]]).returncode == 1
    hsi.pca(sample[0], "out.tif")
    assert Path("old.tif").read_text() == "earlier"


def test_any_class_name_and_colour_gives_a_readable_class_table():
    labels = corners("Wa\x02ter", "b")
    hsi.classify(write("cube.tif", quadrants()[0]), labels, "map.tif", symbology={"b": ("", "red")})
    assert ElementTree.parse("map.tif.aux.xml").findall(".//Category")
    with rasterio.open("map.tif") as dataset:
        assert dataset.colormap(1)[1] == (255, 0, 0, 255)
    with pytest.raises(hsi.HsiError, match="“reddish” is no colour"):
        hsi.classify("cube.tif", labels, symbology={"b": ("", "reddish")})
