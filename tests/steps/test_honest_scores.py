"""Ordinary ways to get a false figure. Each gives the right one, or says why there is none."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from rasters import UTM, box, features, parcels, point, quadrants, read, write
from scipy.ndimage import gaussian_filter

import hsi_processing as hsi
from hsi_processing.pipeline import inputs

CUBE, TRUTH = parcels()
NAMES = np.array(["", "Water", "Urban", "Forest", "Crop"])
TRAIN = np.where(np.indices(TRUTH.shape)[0] < 30, TRUTH, 0)


def gdal(*words):
    subprocess.run([*map(str, words), "-q"], check=True)


def points(count, seed, rows=(0, 120)):
    random = np.random.default_rng(seed)
    row, column = random.integers(*rows, size=count), random.integers(120, size=count)
    layer = features(*zip(map(point, row, column), TRUTH[row, column], strict=True))
    return layer.assign(name=NAMES[layer.kind])


def knn_map(labels, name="map.tif", cube=CUBE, **choices):
    model = hsi.train_knn(
        write("cube.tif", cube), labels, "m.hsimodel", neighbors=1, **choices
    ).model
    return hsi.predict("cube.tif", model, name, probabilities="p.tif").output


def test_the_rims_of_training_polygons_are_not_scored_on_another_grid():
    noise = np.random.default_rng(0).normal(size=(120, 120, 8)).astype(np.float32)
    cube = gaussian_filter(noise, (3, 3, 0))
    centres = [point(row, column) for row in range(8, 120, 14) for column in range(8, 120, 14)]
    labels = features(*zip(shapely.buffer(centres, 95), np.arange(64) % 3, strict=True))
    knn_map(labels, cube=cube)
    shifted = write("line.tif", cube, transform=UTM["transform"] * Affine.translation(0.4, 0.4))
    hsi.predict(shifted, "m.hsimodel", "line_map.tif")
    gdal("gdalwarp", "-t_srs", "EPSG:4326", "map.tif", "degrees.tif")
    gdal("gdalwarp", "-tr", 7, 7, "map.tif", "finer.tif")
    for name in ("line_map.tif", "degrees.tif", "finer.tif"):
        with pytest.raises(hsi.HsiError, match="Every reference pixel was used for training"):
            hsi.accuracy(name, labels)


def test_all_of_a_training_set_is_recorded_when_a_sample_of_it_is_used(monkeypatch):
    monkeypatch.setattr(inputs, "MAX_TRAINING_PIXELS", 500)
    knn_map(TRAIN, mask=np.indices(TRUTH.shape)[1] < 100)
    assert hsi.accuracy("map.tif", TRUTH).excluded == 30 * 100


@pytest.mark.parametrize(
    "words",
    [
        ["-a_srs", "EPSG:32632"],
        ["-a_ullr", 10, 50, 11, 49, "-a_srs", "EPSG:4326"],
        ["-a_srs", "EPSG:23033", "-srcwin", 0, 0, 120, 100],
    ],
)
def test_a_map_whose_georeferencing_was_replaced_keeps_its_record(words):
    gdal("gdal_translate", *words, knn_map(TRAIN), "moved.tif")
    scores = hsi.accuracy("moved.tif", TRUTH[: len(read("moved.tif"))])
    assert scores.overlap == "known"
    assert scores.excluded >= 3600


def test_what_is_made_from_probabilities_keeps_their_record():
    knn_map(TRAIN)
    hsi.kmeans("p.tif", "clusters.tif", clusters=4)
    assert hsi.accuracy("clusters.tif", TRUTH).excluded == 3600
    hsi.train_knn(hsi.pca("p.tif", "pca.tif").output, TRUTH * (TRAIN[::-1] > 0), "n.hsimodel")
    assert hsi.accuracy(hsi.predict("p.tif", "n.hsimodel").output, TRUTH).excluded == 7200


def test_joined_maps_are_scored_with_what_is_left_of_their_records():
    for name, left in (("west", 0), ("east", 60)):
        place = {"transform": UTM["transform"] * Affine.translation(left, 0)}
        cube = write("cube.tif", CUBE[:, left : left + 60], **place)
        hsi.classify(cube, TRAIN[:, left : left + 60], f"{name}.tif")
    gdal("gdalwarp", "west.tif", "east.tif", "warped.tif")
    gdal("gdalbuildvrt", "both.vrt", "west.tif", "east.tif")
    gdal("gdalwarp", "west.tif", write("foreign.tif", TRUTH[:, 60:], **place), "mixed.tif")
    for name in ("warped.tif", "mixed.tif"):
        assert hsi.accuracy(hsi.clean_map(name).output, TRUTH).overlap == "unknown"
    scores = hsi.accuracy("both.vrt", TRUTH)
    assert (scores.overlap, scores.excluded) == ("known", 3600)


def test_only_training_that_fits_a_map_is_believed():
    noisy = CUBE + np.random.default_rng(1).normal(0, 9000, CUBE.shape)
    write("bare.tif", read(knn_map(TRAIN, cube=noisy)))
    for training in (TRAIN, "m.hsimodel"):
        scores = hsi.accuracy("bare.tif", TRUTH, training=training)
        assert scores.overlap == "declared"
        assert "this holds if" in scores.headline
    unrelated = TRUTH * (TRAIN[::-1] > 0)
    knn_map(unrelated, "other.tif")
    for training in (unrelated, "m.hsimodel", np.where(TRAIN < 3, TRAIN, 0)):
        assert hsi.accuracy("bare.tif", TRUTH, training=training).overlap == "unknown"
    both = "other.tif", "bare.tif", TRUTH
    assert "OTHER_TRAINING" in hsi.compare_maps(*both, training="m.hsimodel").headline
    assert "unknown" not in hsi.compare_maps(*both, other_training=TRAIN).headline


@pytest.mark.parametrize("method", ["blocks", "random", "auto"])
def test_the_headline_says_when_scored_pixels_share_a_patch_with_training(indian_pines, method):
    cube, labels = indian_pines
    split = hsi.split_labels(cube, labels, method=method, train_fraction=0.2)
    model = hsi.train_knn(hsi.pca(cube).output, split.train).model
    scores = hsi.accuracy(hsi.predict(cube, model).output, split.test)
    assert ("share a patch" in scores.headline) == (scores.shared_share > 0) == (method != "auto")
    if method == "blocks":
        assert scores.oa_new_patches < scores.oa - 0.05
        assert f"it is right on {scores.oa_new_patches:.1%}" in scores.headline
    if method == "auto":
        assert split.untested == scores.untested != ""


def test_the_score_on_other_patches_is_that_of_untouched_polygons():
    mapped = TRUTH.copy()
    mapped[60:62, :10] = TRUTH[60, 0] % 4 + 1
    training = features((box(0, 0, 5, 10), TRUTH[0, 0]), (box(30, 60, 5, 10), TRUTH[0, 0] % 4 + 1))
    with rasterio.open(knn_map(training), "r+") as dataset:
        dataset.write(mapped, 1)
    reference = features(*((box(row, 0, 10, 10), TRUTH[row, 0]) for row in (0, 60)))
    scores = hsi.accuracy("map.tif", reference)
    assert (scores.oa, scores.shared_share) == pytest.approx((130 / 150, 50 / 150))
    assert scores.oa_new_patches == 0.8


def test_a_map_of_text_classes_is_not_matched_by_its_own_numbers():
    knn_map(points(200, 0, (0, 60)), field="name")
    reference = points(200, 1, (60, 120))
    assert hsi.accuracy("map.tif", reference, field="kind").oa == 1  # through the field "name"
    for source in ("map.tif", write("sieved.tif", read("map.tif"))):
        with pytest.raises(hsi.HsiError, match=r"The labels have: 1, 2, 3, 4.*MAPPING"):
            hsi.accuracy(source, TRUTH)
    assert hsi.accuracy("map.tif", TRUTH, mapping="water=1, Urban=2,Forest = 3; Crop=4").oa == 1
    assert hsi.accuracy("map.tif", 5 - TRUTH).oa == 1  # these ids happen to be alphabetical


def test_text_labels_name_another_tools_map_by_where_they_lie():
    training, reference = points(200, 0, (0, 60)), points(200, 1, (60, 120))
    assert hsi.accuracy(write("map.tif", TRUTH), reference, field="name", training=training).oa == 1


def test_names_that_match_in_part():
    def style(*names):
        return {value: (name, "") for value, name in enumerate(names, 1)}

    knn_map(TRAIN, symbology=style(*NAMES[1:]))
    assert hsi.accuracy("map.tif", TRUTH, symbology=style("Water", "Town", "Forests", "")).oa == 1
    reference = points(200, 1, (60, 120)).replace({"Forest": "Green", "Crop": "Green"})
    with pytest.raises(hsi.HsiError, match=r"Only some class names match.*3 Forest.*Green"):
        hsi.accuracy("map.tif", reference, field="name")
    scores = hsi.accuracy(
        "map.tif", reference, field="name", mapping={"Forest": "Green", 4: "Green"}
    )
    assert (scores.oa, scores.class_table["name"]) == (1, ["Green", "Urban", "Water"])
    with pytest.raises(hsi.HsiError, match="MAPPING names “Oak”"):
        hsi.accuracy("map.tif", reference, field="name", mapping="Oak=Green")


def test_clusters_that_lost_their_tag():
    hsi.kmeans(write("cube.tif", CUBE), "clusters.tif", clusters=4)
    shuffled = read("clusters.tif") % 4 + 1
    gdal("gdalbuildvrt", "clusters.vrt", "clusters.tif")
    assert hsi.accuracy("clusters.vrt", shuffled).oa == 1
    from_zero = write("sieved.tif", read("clusters.tif") - 1)
    with pytest.raises(hsi.HsiError, match="MATCH=onetoone"):
        hsi.accuracy(from_zero, shuffled)
    scores = hsi.accuracy(from_zero, shuffled, match="onetoone")
    assert (scores.oa, scores.scored_share) == (1, 1)


@pytest.mark.parametrize(("match", "clusters"), [("majority", 200), ("onetoone", 4)])
def test_matching_finds_nothing_in_noise(match, clusters):
    scores = []
    for seed in range(10):
        random = np.random.default_rng(seed)
        labels = random.integers(1, 5, (100, 100)) * (random.random((100, 100)) < 0.004)
        scores.append(
            hsi.accuracy(random.integers(1, clusters + 1, (100, 100)), labels, match=match).oa
        )
    assert np.mean(scores) < 0.3


def test_the_share_scored_is_in_the_headline_and_the_results():
    mapped = write("map.tif", TRUTH[:, :60] * (TRAIN[:, :60] > 0), nodata=0)
    whole = features(*((box(0, column, 120, 15), 1) for column in range(0, 120, 15)))
    for reference in (write("truth.tif", TRUTH), whole):
        scores = hsi.accuracy(mapped, reference, match="none")
        assert (scores.unmapped, scores.outside, scores.scored_share) == (5400, 7200, 0.125)
        assert "that is 12.5% of the reference" in scores.headline
    sample = points(100, 0)
    assert hsi.accuracy(mapped, sample, field="kind").outside == (sample.geometry.x > 401_800).sum()


def test_a_single_patch_gets_no_interval_and_a_perfect_map_no_empty_one():
    write("map.tif", TRUTH)
    one = features((box(0, 0, 10, 10), TRUTH[0, 0]))
    assert np.isnan(hsi.accuracy("map.tif", one).oa_low)
    for sampling in ("none", "simple", "stratified"):
        scores = hsi.accuracy(
            "map.tif", points(200, 0), field="kind", sampling=sampling, report="r.html"
        )
        table = scores.class_table
        assert max(scores.oa_low, *table["users_accuracy_low"], *table["iou_low"]) < 0.995
        assert sampling == "none" or min(table["area_ci95_ha"]) > 0
        assert "100.0 to 100.0" not in Path("r.html").read_text("utf-8")
        assert "1.000 to 1.000" not in Path("r.html").read_text("utf-8")


@pytest.mark.parametrize(("size", "shift"), [(5, 0), (1, 0.5)])
def test_two_maps_get_their_own_scores_in_either_order(size, shift):
    random = np.random.default_rng(0)
    write("fine.tif", np.where(random.random(TRUTH.shape) < 0.4, TRUTH % 4 + 1, TRUTH))
    place = UTM["transform"] * Affine.translation(shift, shift) * Affine.scale(size)
    write("other.tif", TRUTH[::size, ::size], transform=place)
    reference = (
        points(150, 0, (1, 120))
        .translate(9, -9)
        .to_frame("geometry")
        .assign(kind=points(150, 0, (1, 120)).kind)
    )
    own = [hsi.accuracy(name, reference).oa for name in ("fine.tif", "other.tif")]
    one = hsi.compare_maps("fine.tif", "other.tif", reference, report="r.html")
    other = hsi.compare_maps("other.tif", "fine.tif", reference, report="r.html")
    assert [one.oa, one.other_oa] == [other.other_oa, other.oa] == pytest.approx(own)
    for result in (one, other):
        assert result.headline.startswith("other.tif is more accurate than fine.tif")


def test_a_finer_raster_loses_neither_mostly_labelled_pixels_nor_tiny_patches():
    fine = np.kron(TRUTH, np.ones((5, 5), np.uint8))
    fine[2::5, 2::5] = 0
    fine[100:] = 0
    fine[100, :] = TRUTH[20].repeat(5)  # a fifth of the next row of pixels
    fine[300, 300] = TRUTH[60, 60]
    place = UTM["transform"] * Affine.scale(1 / 5)
    for nodata in (0, None):
        scores = hsi.accuracy(
            write("map.tif", TRUTH), write("l.tif", fine, transform=place, nodata=nodata)
        )
        assert (scores.oa, scores.pixels) == (1, 20 * 120 + 1)


def test_confidence_falls_on_strange_pixels_and_a_strange_scene_is_refused():
    knn_map(TRAIN)
    cloudy = CUBE.copy()
    cloudy[60:70] = np.arange(12) * 50 + 4000
    confidence = hsi.predict(cloudy, "m.hsimodel", confidence=True).confidence
    assert confidence[60:70].max() < 0.3
    assert confidence[:60].min() == 1
    with pytest.raises(hsi.HsiError, match="ALLOW_UNFAMILIAR"):
        hsi.predict(CUBE * 0.25, "m.hsimodel")
    insisted = hsi.predict(CUBE * 0.25, "m.hsimodel", allow_unfamiliar=True, confidence=True)
    assert insisted.confidence.mean() < 0.3


def test_a_rare_class_that_was_labelled_is_familiar():
    cube, labels = CUBE.copy(), TRAIN.copy()
    cube[100, 100:103], labels[100, 100:103] = np.arange(12) * 50 + 4000, 5
    knn_map(labels, cube=cube)
    assert read("p.tif")[100, 101, 4] == pytest.approx(1)


def test_refitted_features_carry_the_chain_that_made_them():
    model = hsi.pca(hsi.normalize(CUBE).output).model
    brighter = CUBE * 1.5 + 100
    refitted = hsi.predict(brighter, model, statistics="scene").output
    knn = hsi.train_knn(refitted, TRAIN).model
    assert (hsi.predict(brighter, knn).output == TRUTH).all()


def map_of_numbered_parcels():
    cube, truth = parcels()
    model = hsi.train_knn(write("cube.tif", cube), truth * (np.arange(120) < 30)[:, None]).model
    return hsi.predict("cube.tif", model, "map.tif").output, truth


@pytest.mark.parametrize("codes", [[0, 10, 20, 30, 40], [0, 2, 3, 4, 1]])
def test_a_map_of_numbers_is_not_scored_against_other_codes(codes):
    mapped, truth = map_of_numbered_parcels()
    with pytest.raises(hsi.HsiError, match="Check FIELD"):
        hsi.accuracy(mapped, np.array(codes, np.uint8)[truth])


def test_a_coarser_reference_is_pointed_out():
    mapped, truth = map_of_numbered_parcels()
    assert "pair them in MAPPING" in hsi.accuracy(mapped, np.minimum(truth, 3)).headline


def test_a_field_beside_a_training_field_is_a_new_patch():
    fields = [(box(row, column, 4, 4), 1 + (row > 12)) for row in (2, 18) for column in (1, 6)]
    model = hsi.train_knn(write("cube.tif", quadrants()[0]), features(*fields[::2])).model
    scores = hsi.accuracy(hsi.predict("cube.tif", model).output, features(*fields))
    assert scores.shared_share == 0
