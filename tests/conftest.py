import logging
import os
from importlib.util import find_spec

import pytest

import hsi_processing as hsi

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

# The Wine check runs no property test, and goes without Hypothesis, whose compiled part needs
# bcryptprimitives.dll: Windows has that, and Wine 8 does not.
if find_spec("hypothesis"):
    from hypothesis import HealthCheck, settings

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
