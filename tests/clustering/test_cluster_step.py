from pathlib import Path

import pytest
from rasters import quadrants, read, write

import hsi_processing as hsi
from benchmarks.scenes import mixture


def test_mixtures_are_unmixed_and_counted(tmp_path):
    cube, labels = mixture(tmp_path)
    result = hsi.cluster(cube, "map.tif", model="m.hsimodel", report="r.html")
    assert result.cluster_count == 9
    assert hsi.accuracy("map.tif", labels).kappa > 0.89
    assert "How many clusters?" in Path("r.html").read_text("utf-8")
    assert (read(hsi.predict(cube, "m.hsimodel", "again.tif").output) == read("map.tif")).all()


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
