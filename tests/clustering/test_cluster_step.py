from pathlib import Path

import numpy as np
import pytest
from rasters import quadrants, read, write

import hsi_processing as hsi
from benchmarks.scenes import mixture


def test_the_suggestion_is_generous_and_the_model_repeats_the_map(tmp_path):
    cube, _ = mixture(tmp_path)
    result = hsi.cluster(cube, "map.tif", model="m.hsimodel", report="r.html")
    assert 9 <= result.cluster_count <= 25
    assert "How many clusters?" in Path("r.html").read_text("utf-8")
    assert (read(hsi.predict(cube, "m.hsimodel", "again.tif").output) == read("map.tif")).all()


def test_mnf_components_suit_gradual_mixtures(tmp_path):
    cube, labels = mixture(tmp_path)
    hsi.cluster(cube, "map.tif", clusters=9, method="mnf")
    assert hsi.accuracy("map.tif", labels).oa > 0.8


def test_a_seed_gives_one_map_on_any_number_of_threads(sample):
    for threads in (1, 2):
        with hsi.settings(threads=threads):
            hsi.cluster(sample[0], f"{threads}.tif", clusters=7, seed=3)
    assert (read("1.tif") == read("2.tif")).all()


@pytest.mark.parametrize("noise", [0, 5])
def test_distinct_materials_are_counted(noise):
    assert hsi.cluster(write("in.tif", quadrants(noise=noise)[0])).cluster_count == 4


@pytest.mark.parametrize("clusters", [0, 1, 6, 16])
def test_any_count_up_to_the_number_of_pixels(clusters):
    hsi.cluster(write("in.tif", quadrants(size=4, noise=0)[0]), "map.tif", clusters=clusters)
    assert len(np.unique(read("map.tif"))) == (clusters or 4)


def test_clusters_of_farmland_beat_kmeans(indian_pines):
    hsi.cluster(indian_pines[0], "map.tif", clusters=16)
    assert hsi.accuracy("map.tif", indian_pines[1]).oa > 0.52


@pytest.mark.parametrize("bands", [1, 2, 12])
@pytest.mark.parametrize("noise", [0, 5])
def test_tiny_and_noiseless_scenes(bands, noise):
    image, classes = quadrants(bands=bands, noise=noise, seed=3)
    write("in.tif", image)
    hsi.cluster("in.tif", "clusters.tif", clusters=4)
    assert hsi.accuracy("clusters.tif", write("truth.tif", classes)).oa > 0.97
