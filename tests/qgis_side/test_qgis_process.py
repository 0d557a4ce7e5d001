"""Through the real qgis_process."""

import html
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
import rasterio
import shared_data
from rasters import features, point, quadrants, read, read_csv, write

import hsi_processing as hsi
from tools.headless import ROOT

SCENES = {
    "potsdam": ("cube.tif", "labels.tif", {}, 0.65),
    "berlin": (
        "EnMAP_BerlinUrbanGradient.hdr",
        "LandCov_BerlinUrbanGradient.shp",
        {"FIELD": "Level_2"},
        0.4,
    ),
}


@pytest.mark.parametrize("scene", SCENES)
def test_both_chains_on_real_data(qgis_process, scene):
    run, (cube, labels, field, least) = qgis_process.run, SCENES[scene]
    cube, labels = (shared_data.path(scene) / name for name in (cube, labels))
    run("hsi:normalize", INPUT=cube, OUTPUT="n.tif")
    run("hsi:kmeans", INPUT="n.tif", OUTPUT="clusters.tif")
    assert run("hsi:accuracy", INPUT="clusters.tif", LABELS=labels, **field)["KAPPA"] > 0.1
    sides = {"TRAIN": "train.tif", "TEST": "test.tif"}
    run("hsi:splitlabels", INPUT=cube, LABELS=labels, METHOD="blocks", **sides, **field)
    run("hsi:pca", INPUT=cube, OUTPUT="pca.tif")
    run("hsi:trainknn", INPUT="pca.tif", LABELS="train.tif", MODEL="m.hsimodel")
    run("hsi:predict", INPUT=cube, MODEL="m.hsimodel", OUTPUT="map.tif")
    assert run("hsi:accuracy", INPUT="map.tif", LABELS=labels, **field)["OA"] > least
    with rasterio.open(cube.with_suffix(".bsq") if scene == "berlin" else cube) as source:
        for name in ("n.tif", "clusters.tif", "pca.tif", "map.tif"):
            with rasterio.open(name) as output:
                assert output.transform == source.transform
                assert output.crs.to_epsg() == source.crs.to_epsg() == 32633
                assert (output.read_masks(1) == source.read_masks(1)).all()


def test_choices_by_name_number_or_entry(qgis_process, sample):
    hsi.normalize(sample[0], "expected.tif", method="rank", ties="average")
    for algorithm, values in (
        ("normalize", {"METHOD": "rank"}),
        ("normalize", {"METHOD": 8}),
        ("normalizerank", {}),
    ):
        qgis_process.run(
            f"hsi:{algorithm}", INPUT=sample[0], TIES="average", OUTPUT="out.tif", **values
        )
        assert (read("out.tif") == read("expected.tif")).all()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"METHOD": "zscore"}, "choose among minmax"),
        ({"PERCENTILE": "97,5"}, "with a point"),
        ({"INPUT": "absent.tif"}, "does not exist"),
        ({"INPUT": __file__}, "cannot be opened as a raster"),
        ({"BANDS": "900"}, "bands 1 to 120"),
    ],
)
def test_a_mistake_gets_a_sentence(qgis_process, sample, values, message):
    finished = qgis_process.call(
        *qgis_process.words("hsi:normalize", **{"INPUT": sample[0], "OUTPUT": "out.tif"} | values)
    )
    assert finished.returncode
    assert message in finished.stderr + finished.stdout
    assert "Traceback" not in finished.stderr + finished.stdout


def test_olofssons_worked_example(qgis_process):
    pixels, counts = (
        [200_000, 150_000, 3_200_000, 6_450_000],
        [[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]],
    )
    write(
        "map.tif", np.repeat(np.uint8([1, 2, 3, 4]), pixels).reshape(4000, 2500), compress="deflate"
    )
    samples = [
        (point(start // 2500, column), int(truth))
        for start, row in zip(np.cumsum([0, *pixels]), counts, strict=False)
        for column, truth in enumerate(np.repeat([1, 2, 3, 4], row))
    ]
    features(*samples).to_file("points.gpkg")
    result = qgis_process.run(
        "hsi:accuracy",
        INPUT="map.tif",
        LABELS="points.gpkg",
        FIELD="kind",
        SAMPLING="stratified",
        CLASSES="c.csv",
        REPORT="r.html",
    )
    assert result["OA"] == pytest.approx(0.946512, abs=1e-6)
    assert (result["OA_HIGH"] - result["OA"]) / 1.96 == pytest.approx(0.009430, abs=1e-6)

    def column(name):
        return np.array([float(row[name]) for row in read_csv("c.csv")])

    assert column("area_ha").round().tolist() == [21_158, 11_686, 285_770, 581_386]
    assert column("area_ci95_ha").round().tolist() == [6_158, 3_756, 15_510, 16_282]
    for kind, values, margins in (
        ("users", [0.880, 0.733, 0.927, 0.963], [0.074, 0.101, 0.040, 0.021]),
        ("producers", [0.749, 0.847, 0.935, 0.962], [0.213, 0.254, 0.034, 0.018]),
    ):
        assert column(f"{kind}_accuracy") == pytest.approx(values, abs=5e-4)
        assert column(f"{kind}_accuracy") - column(f"{kind}_accuracy_low") == pytest.approx(
            margins, abs=5e-4
        )


def test_a_sieved_map_needs_training_to_be_scored_honestly(qgis_process, indian_pines):
    cube, labels = indian_pines
    split = hsi.split_labels(cube, labels, "train.tif", "test.tif", method="random")
    hsi.train_knn(hsi.pca(cube, "pca.tif").output, "train.tif", "m.hsimodel", neighbors=1)
    hsi.predict(cube, "m.hsimodel", "map.tif")
    qgis_process.run("gdal:sieve", INPUT="map.tif", THRESHOLD=2, OUTPUT="sieved.tif")
    flattered = qgis_process.run("hsi:accuracy", INPUT="sieved.tif", LABELS=labels, REPORT="r.html")
    assert "overlap with training pixels is unknown" in Path("r.html").read_text("utf-8")
    for training in ("m.hsimodel", "train.tif"):
        honest = qgis_process.run(
            "hsi:accuracy", INPUT="sieved.tif", LABELS=labels, TRAINING=training
        )
        assert honest["PIXELS"] == split.test_pixels
        assert honest["OA"] < flattered["OA"] - 0.02


def test_the_command_in_a_report_repeats_the_run(qgis_process, sample):
    qgis_process.run(
        "hsi:classify",
        INPUT=sample[0],
        LABELS=sample[1],
        FIELD="class",
        OUTPUT="it's a map.tif",
        REPORT="r.html",
    )
    first = read("it's a map.tif")
    Path("it's a map.tif").unlink()
    command = html.unescape(Path("r.html").read_text("utf-8").split("<pre>")[1].split("</pre>")[0])
    subprocess.run(
        ["bash", "-c", command], env=qgis_process.environment, check=True, capture_output=True
    )
    assert (read("it's a map.tif") == first).all()


def test_the_best_normalization_arrives_in_the_workflow(qgis_process, sample):
    best = hsi.compare_normalizations(*sample, clusters=7).best
    outputs = {
        "kmeans:clusters": "map.tif",
        "accuracy:accuracy": "a.html",
        "compare:comparison": "c.html",
    }
    qgis_process.run(
        "hsi:Best normalization and k-means",
        INPUT=sample[0],
        LABELS=sample[1],
        FIELD="class",
        CLUSTERS=7,
        **outputs,
    )
    hsi.kmeans(hsi.normalize(sample[0], "n.tif", method=best).output, "expected.tif", clusters=7)
    assert best != "minmax"
    assert (read("map.tif") == read("expected.tif")).all()


def test_the_second_papers_workflow(qgis_process, sample):
    outputs = {
        f"{name}_{kind}:{name}_{kind}": f"{name}.{suffix}"
        for name in ("pca", "tsne", "cnn")
        for kind, suffix in (("map", "tif"), ("accuracy", "html"))
    }
    qgis_process.run(
        ROOT / "algorithms/workflows/three_classifiers.model3",
        INPUT=sample[0],
        LABELS=sample[1],
        FIELD="class",
        **outputs,
    )
    for name in ("pca", "tsne", "cnn"):
        assert hsi.accuracy(f"{name}.tif", sample[1]).oa > 0.7
        assert Path(f"{name}.html").exists()


def test_a_folder_of_scenes(qgis_process):
    def map_folder():
        command = [ROOT / "tools/map_folder.sh", "m.hsimodel", "cubes", "maps"]
        return subprocess.run(command, env=qgis_process.environment, capture_output=True, text=True)

    Path("cubes").mkdir()
    image = quadrants()[0]
    (
        write("cubes/a 1.tif", image),
        write("cubes/b.tif", image[:, :, :5]),
        write("cubes/c.tif", image),
    )
    qgis_process.run("hsi:mosaic", INPUTS=["cubes/a 1.tif", "cubes/c.tif"], OUTPUT="all.vrt")
    hsi.kmeans("all.vrt", model="m.hsimodel")
    first = map_folder()
    assert first.returncode == 1
    assert "FAILED: cubes/b.tif" in first.stderr
    made = {path: path.stat().st_mtime_ns for path in Path("maps").glob("*.tif")}
    write("cubes/b.tif", image)
    assert map_folder().returncode == 0
    assert len(made) == 2
    assert all(path.stat().st_mtime_ns == time for path, time in made.items())
    assert Path("maps/b_map.tif").exists()

    for name in ("a 1", "b"):
        Path(f"cubes/{name}.tif").unlink()
    os.utime(write("cubes/c.tif", image[::-1]), (0, 0))  # as after unpacking a corrected cube
    upright = read("maps/c_map.tif")
    map_folder()
    assert (read("maps/c_map.tif") == upright[::-1]).all()
    os.utime(hsi.kmeans("cubes/c.tif", clusters=2, model="m.hsimodel").model, (0, 0))
    map_folder()
    assert read("maps/c_map.tif").max() == 2


@pytest.mark.parametrize("victim", ["qgis", "engine"])
def test_a_killed_process_leaves_the_earlier_file_and_no_engine(qgis_process, sample, victim):
    Path("m.hsimodel").write_text("earlier")
    words = qgis_process.words(
        "hsi:traincnn", INPUT=sample[0], LABELS=sample[1], EPOCHS=100_000, MODEL="m.hsimodel"
    )
    with psutil.Popen(
        ["qgis_process", *words],
        env=qgis_process.environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as qgis:
        while qgis.poll() is None and not list(Path().glob(".hsi-partial-*/.replaced")):
            time.sleep(0.02)
        (engine,) = (
            child for child in qgis.children(recursive=True) if "hsi_processing" in child.cmdline()
        )
        (engine if victim == "engine" else engine.parent()).kill()
        said = qgis.stdout.read()
    psutil.wait_procs([engine], timeout=5)
    assert not engine.is_running() or engine.status() == psutil.STATUS_ZOMBIE
    assert victim == "qgis" or "stopped unexpectedly" in said
    assert list(Path().iterdir()) == [Path("m.hsimodel")]
    assert Path("m.hsimodel").read_text() == "earlier"


def test_qgis_does_not_open_a_cube_for_statistics(qgis_process, sample, tmp_path):
    (tmp_path / "own.tif").write_bytes(sample[0].read_bytes())
    qgis_process.run("hsi:pca", INPUT=tmp_path / "own.tif", OUTPUT="pca.tif")
    assert [path.name for path in tmp_path.glob("own.*")] == ["own.tif"]
