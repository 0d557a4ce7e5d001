import logging
import os

import pytest
from hypothesis import HealthCheck, settings

import hsi_processing as hsi

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile(
    "quick",
    max_examples=20,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch, caplog):
    """So that tests can use plain file names."""
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "hsi_processing")


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The paths of a small synthetic cube and its polygons."""
    folder = tmp_path_factory.mktemp("sample")
    made = hsi.sample_data(folder / "cube.tif", folder / "labels.gpkg", size=80)
    return made.output, made.labels


@pytest.fixture(scope="session")
def indian_pines(tmp_path_factory):
    from benchmarks.scenes import indian_pines

    return indian_pines(tmp_path_factory.mktemp("indian_pines"))
