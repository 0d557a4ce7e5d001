import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rasters import box, features, parcels, quadrants, read, write
from scipy.ndimage import distance_transform_edt, label
from sklearn.metrics import adjusted_rand_score

import hsi_processing as hsi
from hsi_processing.assessment.folds import spatial_folds
from hsi_processing.core.patches import find_patches


def split(scene, **choices):
    hsi.split_labels(*scene, "train.tif", "test.tif", **choices)
    return read("train.tif"), read("test.tif")


@given(st.integers(0, 5), st.integers(0, 1000))
def test_blocks_keep_their_buffer_and_every_class_on_both_sides(indian_pines, buffer, seed):
    train, test = split(indian_pines, method="blocks", buffer=buffer, seed=seed)
    assert distance_transform_edt(train == 0)[test > 0].min() > buffer
    assert len(np.unique(train)) == 17
    assert len(np.unique(test)) == 17 or buffer == 5
    assert 0.4 < (train > 0).sum() / 10_249 < 0.6


def test_the_default_buffer_comes_from_the_data(indian_pines, caplog):
    train, test = split(indian_pines, method="blocks")
    assert "blocks of 12 pixels, with a buffer of 3 pixels" in caplog.text
    assert distance_transform_edt(train == 0)[test > 0].min() > 3


@pytest.mark.parametrize("choices", [{}, {"method": "polygons"}])
def test_polygons_stay_whole(indian_pines, caplog, choices):
    train, test = split(indian_pines, **choices)
    assert len(np.unique(train)) == 17
    for value in range(1, 17):
        patches, _ = label(read(indian_pines[1]) == value, np.ones((3, 3)))
        assert not set(patches[train == value]) & set(patches[test == value])
    assert "No test pixel has the class 1, " in caplog.text


@pytest.mark.parametrize("method", ["random", "blocks"])
def test_a_count_takes_at_most_half_of_a_class(indian_pines, method):
    train, _ = split(indian_pines, method=method, train_count=30)
    counts = np.bincount(train.ravel())[1:]
    class_sizes = np.bincount(read(indian_pines[1]).ravel())[1:]
    wanted = np.minimum(class_sizes // 2, 30)
    assert (counts <= wanted).all()
    if method == "random":
        assert (counts == wanted).all()
    else:
        assert (counts[wanted == 30] == 30).mean() > 0.8


def test_wall_to_wall_labels_are_split_into_separate_regions(caplog):
    image, classes = parcels()
    train, test = split((image, classes))
    assert "separate regions" in caplog.text
    assert label(train > 0)[1] <= 4
    assert distance_transform_edt(train == 0)[test > 0].min() > 2
    assert np.unique(train).tolist() == np.unique(test).tolist() == [0, 1, 2, 3, 4]


@given(st.integers(0, 1000), st.floats(0.1, 1))
def test_patches_agree_with_scipy(seed, share):
    random = np.random.default_rng(seed)
    image = random.integers(1, 3, (15, 15)) * (random.random((15, 15)) < share)
    theirs = sum(label(image == value, np.ones((3, 3)))[0] * 1000**value for value in (1, 2))
    ours = find_patches(np.argwhere(image), image[image > 0])
    assert adjusted_rand_score(theirs[image > 0], ours) == 1


def test_a_random_split_uses_every_pixel_once(indian_pines):
    train, test = split(indian_pines, method="random", train_fraction=0.1)
    assert (train + test == read(indian_pines[1])).all()
    assert (train > 0).sum() == pytest.approx(1025, abs=8)


def test_labels_too_close_for_any_test_pixel_are_refused():
    labels = features((box(0, 0, 2, 1), "a"), (box(0, 1, 2, 1), "b"))
    with pytest.raises(hsi.HsiError, match="No pixel is left for testing"):
        split((write("in.tif", quadrants()[0]), labels))


def test_folds_keep_neighbours_together_and_each_class_learnable(indian_pines):
    classes = read(indian_pines[1]).astype(int) - 1
    folds = np.full(classes.shape, -1)
    folds[classes >= 0] = spatial_folds(np.argwhere(classes >= 0), classes[classes >= 0], seed=0)
    both = (folds[1:] >= 0) & (folds[:-1] >= 0)
    assert (folds[1:] == folds[:-1])[both].mean() > 0.9
    assert all(len(np.unique(folds[classes == index])) > 1 for index in range(16))
