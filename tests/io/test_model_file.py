import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from rasters import corners, quadrants, read, write

import hsi_processing as hsi
from hsi_processing.io import model_file
from hsi_processing.pipeline import models

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format_1"
# Kinds of stage that came later, fitted to the same cube. Each has its result in NAME.npy.
ADDED = sorted(FIXTURES.parent.glob("added_in_*/*.hsimodel"))


@pytest.fixture
def model():
    return hsi.train_knn(write("cube.tif", quadrants()[0]), corners(1, 2, 3, 4), "m.hsimodel").model


def rewrite(path, change, checksum=False):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    if checksum:
        members["sha256"] = model_file._checksum(
            {k: v for k, v in members.items() if k != "sha256"}
        )
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)


def refused(model, message):
    with pytest.raises(hsi.HsiError, match=message):
        hsi.predict("cube.tif", model, "map.tif")


def test_truncated_or_flipped(model):
    data = model.read_bytes()
    for damaged in (b"", data[: len(data) // 2], data[:400] + bytes([data[400] ^ 1]) + data[401:]):
        model.write_bytes(damaged)
        refused(model, "cut short or altered")


def test_edited(model):
    rewrite(model, lambda members: members.update({"model.json": members["model.json"] + b" "}))
    refused(model, "cut short or altered")


def test_from_a_newer_format(model):
    rewrite(model, lambda members: members.update({"model.json": json.dumps({"format": 2})}))
    refused(model, "newer HSI Toolbox")


def test_with_a_newer_kind_of_stage(model):
    def rename(members):
        members["model.json"] = members["model.json"].replace(b'"knn"', b'"transformer"')

    rewrite(model, rename, checksum=True)
    refused(model, "“transformer”, which is from a newer HSI Toolbox")


def test_a_pickle_is_never_loaded(model):
    class Trap:
        def __reduce__(self):
            return Path.touch, (Path("sprung"),)

    np.save(buffer := io.BytesIO(), np.array([Trap()]))
    rewrite(model, lambda members: members.update({"0.npy": buffer.getvalue()}), checksum=True)
    refused(model, "cut short or altered")
    assert not Path("sprung").exists()


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.hsimodel")), ids=lambda path: path.stem)
def test_released_models_still_give_their_results(path):
    hsi.predict(FIXTURES / "cube.tif", path, "out.tif")
    np.testing.assert_allclose(
        read("out.tif"), np.load(FIXTURES / "results.npz")[path.stem], 1e-3, 1e-3
    )


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.hsimodel")), ids=lambda path: path.stem)
def test_the_stored_form_and_so_the_fingerprint_is_the_released_one(path):
    model_file.write_model("again.hsimodel", models.load_model(path))
    with zipfile.ZipFile(path) as released, zipfile.ZipFile("again.hsimodel") as again:
        ours, theirs = (json.loads(one.read("model.json")) for one in (again, released))
        assert json.dumps(ours["stages"]) == json.dumps(theirs["stages"])
        assert json.dumps(ours["spreads"]) == json.dumps(theirs["spreads"])


def test_released_rasters_keep_their_stages_and_training_record():
    hsi.train_knn(FIXTURES / "features.tif", corners("a", "b", "c", "d"), "m.hsimodel")
    assert (
        read(hsi.predict(FIXTURES / "cube.tif", "m.hsimodel", "map.tif").output) == quadrants()[1]
    ).all()
    scores = hsi.accuracy(FIXTURES / "map.tif", write("truth.tif", quadrants()[1]))
    assert (scores.oa, scores.excluded) == (1, 64)


@pytest.mark.parametrize("path", ADDED, ids=lambda path: path.stem)
def test_models_of_later_kinds_still_give_their_results(path):
    hsi.predict(FIXTURES / "cube.tif", path, "out.tif")
    np.testing.assert_allclose(read("out.tif"), np.load(path.with_suffix(".npy")), 1e-5, 1e-4)


def test_a_stored_regression_still_gives_its_uncertainty():
    path = FIXTURES.parent / "added_in_0_3" / "regress_pls.hsimodel"
    widths = hsi.predict(FIXTURES / "cube.tif", path, uncertainty=True).uncertainty
    np.testing.assert_allclose(widths, np.load(path.with_name("regress_pls_uncertainty.npy")), 0.02)


def test_the_fixtures_have_every_kind_of_stage():
    released = map(models.load_model, [*FIXTURES.glob("*.hsimodel"), *ADDED])
    stages = [stage for model in released for stage in (*model.chain.stages, model.uncertainty)]
    assert {stage.kind for stage in stages if stage} == set(models.STAGES)
