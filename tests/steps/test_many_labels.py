"""Labels that are too many to hold give what they would if they were held."""

import re

import geopandas
import numpy as np
import pytest
from affine import Affine
from geopandas.testing import assert_geodataframe_equal
from hypothesis import given
from hypothesis import strategies as st
from rasters import UTM, box, parcels, read, write
from scipy import ndimage
from sklearn.metrics import confusion_matrix

import hsi_processing as hsi
from hsi_processing.core import pixel_set
from hsi_processing.core.arrays import dilated
from hsi_processing.core.pixel_set import PixelSet
from hsi_processing.io import label_samples, label_stream
from hsi_processing.pipeline import inputs, label_thinning
from hsi_processing.reports import thumbnail
from hsi_processing.steps import compare_classifiers

IMAGE, TRUTH = parcels(size=240)
EIGHT = np.ones((3, 3))


def stream(monkeypatch):
    monkeypatch.setattr(label_stream, "MAX_HELD_LABELS", 10_000)
    monkeypatch.setattr(label_stream, "STRIP_PIXELS", 4000)


def spoilt(seed):
    generator = np.random.default_rng(seed)
    is_wrong = ndimage.uniform_filter(generator.random(TRUTH.shape), 9) > 0.52
    return np.where(is_wrong, generator.integers(1, 5, TRUTH.shape), TRUTH).astype(np.uint8)


def fields():
    """Separate ones, and a class of a single pixel."""
    labels = TRUTH.copy()
    labels[::15] = labels[:, ::15] = 0
    labels[30, 30] = 9
    return labels


def polygons():
    corners = [(row, column) for row in range(0, 240, 15) for column in range(0, 240, 15)]
    shapes = [box(row, column, 16, 14) for row, column in corners]  # they overlap by a row
    return geopandas.GeoDataFrame(
        {"id": [TRUTH[at] for at in corners]}, geometry=shapes, crs=UTM["crs"]
    )


@pytest.mark.parametrize(
    "reference", [TRUTH, fields(), polygons()], ids=["map", "fields", "polygons"]
)
def test_accuracy_counts_every_pixel(monkeypatch, reference):
    mapped = spoilt(seed=0)
    mapped[:20, :50] = 0
    labels = write("labels.tif", reference) if isinstance(reference, np.ndarray) else reference
    training = np.zeros_like(TRUTH)
    training[100:110] = TRUTH[100:110]
    arguments = write("map.tif", mapped, nodata=0), labels
    held = hsi.accuracy(*arguments, training=write("train.tif", training))
    stream(monkeypatch)
    streamed = hsi.accuracy(*arguments, training="train.tif", report="r.html", classes="c.csv")
    for name in ("oa", "aa", "kappa", "pixels", "patches", "excluded", "unmapped", "scored_share"):
        assert getattr(streamed, name) == pytest.approx(getattr(held, name), rel=1e-12), name
    np.testing.assert_array_equal(streamed.confusion_matrix, held.confusion_matrix)
    widths = [one.oa_high - one.oa_low for one in (streamed, held)]
    assert 0.8 < widths[0] / widths[1] < 1.6


def test_accuracy_agrees_with_scikit_learn_and_scipy(monkeypatch):
    stream(monkeypatch)
    reference, mapped = spoilt(seed=1), spoilt(seed=0)
    scores = hsi.accuracy(write("map.tif", mapped), write("labels.tif", reference))
    assert (scores.confusion_matrix == confusion_matrix(mapped.ravel(), reference.ravel())).all()
    assert scores.patches == sum(ndimage.label(reference == one, EIGHT)[1] for one in range(1, 5))


def test_comparing_counts_every_pixel_or_says_that_it_does_not(monkeypatch):
    files = write("a.tif", spoilt(seed=0)), write("b.tif", spoilt(seed=1)), write("l.tif", TRUTH)
    held = hsi.compare_maps(*files)
    stream(monkeypatch)
    streamed = hsi.compare_maps(*files, report="r.html")
    assert (streamed.oa, streamed.other_oa, streamed.p_value) == (
        held.oa,
        held.other_oa,
        held.p_value,
    )
    moved = write("c.tif", spoilt(seed=1), transform=UTM["transform"] * Affine.translation(0.3, 0))
    shifted = hsi.compare_maps(files[0], moved, files[2])
    assert "one pixel in 16 was used" in shifted.headline
    assert shifted.other_oa == pytest.approx(held.other_oa, abs=0.02)


@pytest.mark.parametrize("count", [0, 30])
@pytest.mark.parametrize(
    ("labels", "method"),
    [(TRUTH, "auto"), (fields(), "auto"), (TRUTH, "blocks"), (TRUTH, "random")],
)
def test_a_split_keeps_its_rules(monkeypatch, labels, method, count):
    stream(monkeypatch)
    image = IMAGE.copy()
    image[200:, :43] = np.nan
    buffer = 0 if method == "random" else 2
    files = write("cube.tif", image), write("labels.tif", labels), "train.tif", "test.tif"
    split = hsi.split_labels(*files, method=method, buffer=buffer, train_count=count)
    train, test = read(split.train), read(split.test)
    assert (split.train_pixels, split.test_pixels) == ((train > 0).sum(), (test > 0).sum())
    for side in (train, test):
        assert (side == labels)[side > 0].all()
        assert not side[200:, :43].any()
        assert set(np.unique(side)) >= {1, 2, 3, 4}
    assert not test[ndimage.maximum_filter(train, 2 * buffer + 1) > 0].any()
    if count:
        assert (np.bincount(train.ravel())[1:5] == count).all()
    else:
        assert 0.35 < split.train_pixels / (labels > 0).sum() < 0.65
    if labels is not TRUTH:
        patches, _ = ndimage.label(np.isin(labels, [1, 2, 3, 4]), EIGHT)
        assert not set(patches[train > 0]) & set(patches[test > 0]) - {0}
        assert (train[30, 30], split.untested) == (9, "9")


@pytest.mark.parametrize("labels", [TRUTH, fields()], ids=["map", "fields"])
def test_a_classifier_samples_them_and_records_them_all(monkeypatch, labels):
    train = np.where(np.indices(labels.shape)[0] < 150, labels, 0).astype(np.uint8)
    files = write("cube.tif", parcels(size=240, noise=900)[0]), write("train.tif", train)
    held = hsi.classify(*files, method="forest", report="r.html")
    stream(monkeypatch)
    monkeypatch.setattr(label_samples, "SAMPLE_SIZE", 3000)
    monkeypatch.setattr(pixel_set, "CHUNK", 1000)
    result = hsi.classify(*files, "map.tif", method="forest", report="r.html")
    assert result.model.legend == held.model.legend
    assert result.oa == pytest.approx(held.oa, abs=0.03)
    assert re.findall(r"\d+ (?:patches|regions)", result.headline) == re.findall(
        r"\d+ (?:patches|regions)", held.headline
    )
    scores = hsi.accuracy("map.tif", write("labels.tif", labels))
    assert (scores.excluded, scores.pixels) == ((train > 0).sum(), (labels[150:] > 0).sum())


@given(st.lists(st.lists(st.integers(0, 60)), max_size=3))
def test_a_pixel_set_is_a_set(parts):
    pixels = PixelSet.union(PixelSet.of(np.array(part, np.int64)) for part in parts)
    expected = sorted(set().union(*parts))
    assert [position for chunk in pixels.chunks() for position in chunk] == expected
    assert (np.flatnonzero(pixels.has(np.arange(-1, 62))) - 1).tolist() == expected
    assert len(set(pixels.sample(5)) & set(expected)) == min(len(expected), 5)


@pytest.mark.parametrize("is_streamed", [False, True])
def test_labels_are_masked_before_they_are_sampled(monkeypatch, is_streamed):
    monkeypatch.setattr(inputs, "MAX_TRAINING_PIXELS", 2000)
    if is_streamed:
        stream(monkeypatch)
        monkeypatch.setattr(label_samples, "SAMPLE_SIZE", 4000)
    mask = np.zeros_like(TRUTH)
    mask[:40, :40] = 1
    model = hsi.train_knn(write("cube.tif", IMAGE), write("l.tif", TRUTH), mask=mask).model
    assert len(model.classifier.classes) == 1600


def test_a_map_that_the_sample_misses_is_scored(monkeypatch):
    stream(monkeypatch)
    for row in range(4):
        sliver = np.zeros_like(TRUTH)
        sliver[row] = TRUTH[row]
        files = write("map.tif", sliver, nodata=0), write("l.tif", TRUTH)
        scores = hsi.accuracy(*files)
        assert (scores.oa, scores.pixels, scores.unmapped) == (1, 240, 239 * 240)
        assert hsi.compare_maps(files[0], *files).scored_share == 1 / 240


def test_chance_leaves_no_class_without_training(monkeypatch):
    stream(monkeypatch)
    files = write("cube.tif", IMAGE), write("labels.tif", fields())
    for seed in range(3):
        assert 9 in np.asarray(hsi.split_labels(*files, method="blocks", seed=seed).train)


def test_the_buffer_is_measured_as_for_held_labels(monkeypatch, caplog):
    files = write("cube.tif", IMAGE), write("labels.tif", TRUTH)
    hsi.split_labels(*files)
    stream(monkeypatch)
    hsi.split_labels(*files)
    held, streamed = (line for line in caplog.messages if line.startswith("Split by"))
    assert streamed == held


@given(st.integers(0, 12), st.integers(0, 100))
def test_dilation_is_scipys(margin, seed):
    mask = np.random.default_rng(seed).random((9, 30)) < 0.02
    assert (dilated(mask, margin) == ndimage.maximum_filter(mask, 2 * margin + 1)).all()


@pytest.mark.parametrize(("method", "is_shared"), [("polygons", False), ("blocks", True)])
def test_classifiers_are_compared_on_a_sample(monkeypatch, method, is_shared):
    stream(monkeypatch)
    monkeypatch.setattr(label_samples, "SAMPLE_SIZE", 1500)
    monkeypatch.setattr(compare_classifiers.tsne, "SAMPLE_SIZE", 300)
    monkeypatch.setattr(compare_classifiers, "has_torch", lambda: False)
    files = write("cube.tif", parcels(size=240, noise=700)[0]), write("labels.tif", fields())
    rule = {"method": method, "buffer": 1, "block_size": 10}
    compared = hsi.compare_classifiers(*files, **rule)
    split = hsi.split_labels(*files, "train.tif", "test.tif", **rule)
    hsi.classify(files[0], split.train, "map.tif")
    on_all = hsi.accuracy("map.tif", split.test).oa
    assert compared.accuracies["classify"] == pytest.approx(on_all, abs=0.01)
    assert "a sample of" in compared.headline
    assert ("share a patch" in compared.headline) == is_shared


@pytest.mark.parametrize("kind", ["fields", "polygons"])
def test_a_review_finds_what_it_would_from_all_labels(monkeypatch, kind):
    image = IMAGE.copy()
    image[:20, :40] = np.nan
    if kind == "fields":
        labels = write("labels.tif", np.where(np.arange(240) < 180, fields(), 0).astype(np.uint8))
    else:
        labels = polygons()[:192].astype({"id": "Int32"})
        labels.loc[40, "id"] = None
        labels.loc[50, "id"] = labels.loc[50, "id"] % 4 + 1
    monkeypatch.setattr("hsi_processing.io.cube.SAMPLE_SIZE", 100)
    held = hsi.review_labels(write("cube.tif", image), labels, count=0)
    stream(monkeypatch)
    monkeypatch.setattr(label_thinning, "DRAWN_PIXELS", 1000)
    monkeypatch.setattr(thumbnail, "MAX_SIDE", 30)
    streamed = hsi.review_labels("cube.tif", labels, True, True, count=3, report="review.html")
    assert_geodataframe_equal(streamed.review, held.review)
    assert streamed.headline == held.headline
    assert len(streamed.suggestions) == 3
    assert not streamed.suggestions.intersects(held.review.union_all()).any()
