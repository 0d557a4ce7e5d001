"""The set-up's failures. .ci/run has it succeed, on three kinds of system."""

import subprocess
import sys
from pathlib import Path

import pytest
from qgis import core

ROOT = Path(__file__).parents[2]


@pytest.fixture
def interpreter(qgis, monkeypatch, tmp_path):
    """With an environment where the last release put it."""
    from hsi_toolbox.algorithms import interpreter

    monkeypatch.setattr(interpreter, "_profile_folder", lambda: tmp_path)
    folder = tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (folder / "ready.txt").write_text((ROOT / "requirements.txt").read_text())
    return interpreter


def python_that(script):
    python = Path("python").absolute()
    python.write_text(f"#!/bin/sh\n{script}\n")
    python.chmod(0o755)
    return python


def test_an_upgrade_that_needs_other_packages_says_so(run, sample, interpreter):
    Path("environment/ready.txt").write_text("numpy>=1\n")
    with pytest.raises(core.QgsProcessingException, match="needs other packages"):
        run("hsi:inspect", INPUT=sample[0])


def test_an_environment_whose_python_has_gone_is_not_used(interpreter):
    Path("environment/pyvenv.cfg").write_text("home = /gone/with/an/old/qgis\n")
    assert "environment" not in interpreter.find_interpreter()[0].parts


@pytest.mark.parametrize(
    ("said", "message"),
    [
        ("No module named venv", "apt install python3-venv"),
        ("[Errno 28] No space left on device", "the disk is full"),
        ("[WinError 206] The filename is too long", "HSI_ENVIRONMENTS"),
        ("something new", "something new.*BASE_PYTHON"),
    ],
)
def test_a_failure_names_its_cause_and_keeps_the_earlier_set_up(run, interpreter, said, message):
    python = python_that(f'case "$*" in *version_info*) ;; *) echo "{said}"; exit 1;; esac')
    with pytest.raises(core.QgsProcessingException, match=message):
        run("hsi:setup", BASE_PYTHON=python)
    assert interpreter.find_interpreter()[0] == Path("environment/bin/python").absolute()


def test_missing_wheels_are_named_with_the_way_to_get_them(run, interpreter):
    Path("other-1-py3-none-any.whl").touch()
    with pytest.raises(
        core.QgsProcessingException, match=r"Python 3\.\d+ on.*markupsafe.*pip down"
    ):
        run("hsi:setup", WHEELS=str(Path.cwd()), BASE_PYTHON=sys.executable)
    assert not interpreter.spare_folder().exists()


def test_every_requirement_is_pinned():
    pinned = {
        line.partition("==")[0] for line in (ROOT / "constraints.txt").read_text().split("\n")
    }
    assert {
        line.partition(">=")[0] for line in (ROOT / "requirements.txt").read_text().split()
    } <= pinned
