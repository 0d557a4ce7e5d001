"""Run by .ci/check_windows, in a Windows Python that is laid out as OSGeo4W's is."""

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import stand_in

ROOT = Path(__file__).parents[2]
WORK = Path(os.environ["HSI_WORK"])
USER = Path("C:/Users") / ("u" * 20)
MAX_PATH = 259
TESTS = [
    "tests/io/test_any_system.py",
    "tests/io/test_outputs.py",
    "tests/steps/test_virtual_cubes.py",
]

os.environ.update(
    OSGEO4W_ROOT=r"C:\OSGeo4W",
    PYTHONHOME=sys.prefix,
    PYTHONEXECUTABLE=sys.executable,
    LOCALAPPDATA=str(USER / "AppData/Local"),
    PATH=rf"C:\OSGeo4W\bin;{sys.prefix}\Library\bin;C:\windows\system32",
)
profile = USER / "AppData/Roaming/QGIS/QGIS3/profiles/default"
stand_in.install("C:/plugins", profile, r"C:\OSGeo4W\apps\qgis\bin")

from hsi_toolbox.algorithms import interpreter  # noqa: E402


def set_up():
    """torch is not among the wheels."""
    feedback = stand_in.Feedback()
    python = stand_in.set_up(feedback, wheels=str(WORK / "wheels"))
    assert "torch could not be installed" in feedback.warnings[0]
    assert not (Path(sys.prefix) / "Lib/site-packages/numba").exists()
    options = "--quiet", "--no-index", "--find-links", WORK / "wheels"
    run_python(python, "-m", "pip", "install", *options, "pytest")


def run_python(*command):
    environment = interpreter.isolated_environment() | {"PYTHONPATH": str(ROOT)}
    subprocess.run(command, cwd=ROOT, env=environment, check=True)


def check_path_lengths():
    packages = interpreter.private_folder() / "Lib/site-packages"
    assert USER in packages.parents
    paths = list(interpreter.private_folder().rglob("*"))
    with zipfile.ZipFile(next((WORK / "torch").glob("*.whl"))) as wheel:
        of_torch = [packages / name for name in wheel.namelist()]
    compiled = [
        path.parent / f"__pycache__/{path.stem}.cpython-312.pyc"
        for path in of_torch
        if path.suffix == ".py"
    ]
    plugins = Path("C:/plugins")
    own = [profile / "python/plugins" / path.relative_to(plugins) for path in plugins.rglob("*")]
    longest = max(len(str(path)) for path in [*paths, *of_torch, *compiled, *own])
    print(f"The longest path has {longest} characters.")
    assert longest <= MAX_PATH


def fails(step, feedback, **arguments):
    try:
        stand_in.run_step(step, feedback, **arguments)
    except RuntimeError as error:
        return str(error)
    raise AssertionError(f"{step} succeeded")


def check_steps(folder):
    folder.mkdir()
    cube, labels, output = (str(folder / name) for name in ("cube.tif", "labels.gpkg", "out.tif"))
    stand_in.run_step("sample_data", stand_in.Feedback(), output=cube, labels=labels, size=400)
    before = set(folder.iterdir())
    is_writing = stand_in.Feedback(cancels=lambda: any(folder.glob(".hsi-*/out.tif")))
    assert "Cancelled" in fails("filter_spectra", is_writing, input=cube, output=output)
    assert set(folder.iterdir()) == before
    assert not any(Path(tempfile.gettempdir()).glob(".hsi-*"))

    virtual = str(folder / "normalized.vrt")
    for step, source, target in (("normalize", cube, virtual), ("pca", virtual, output)):
        stand_in.run_step(step, stand_in.Feedback(), is_in_model=True, input=source, output=target)
    Path(cube).rename(cube)  # the engine that waits holds no file

    Path(output).write_text("earlier")
    is_started = stand_in.Feedback(cancels=lambda: any(folder.glob(".hsi-*")))
    with Path(output).open():  # as QGIS holds a layer's file
        assert "is in use" in fails("pca", is_started, input=cube, output=output)
    assert Path(output).read_text() == "earlier"
    message = fails("train_cnn", stand_in.Feedback(), input=cube, labels=labels, model=output)
    assert "needs torch" in message


if not (interpreter.private_folder() / interpreter.READY).exists():
    set_up()
check_path_lengths()
with tempfile.TemporaryDirectory() as scratch:
    check_steps(Path(scratch) / "Łódź")
run_python(
    interpreter.find_interpreter()[0],
    "-m",
    "pytest",
    "--tb=short",
    "-qp",
    "no:cacheprovider",
    *TESTS,
)
