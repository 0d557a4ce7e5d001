"""What a step does to the process around it, and how it fails."""

import io
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from rasterio.env import get_gdal_config
from threadpoolctl import threadpool_info, threadpool_limits

import hsi_processing as hsi
from hsi_processing.pipeline import surroundings


def test_two_steps_at_once_leave_the_process_as_it_was(sample):
    def state():
        threads = {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}
        return threads, list(warnings.filters), get_gdal_config("GDAL_CACHEMAX")

    first_is_in, second_is_in, first_is_out = (threading.Event() for _ in range(3))

    def run(name, arrived, wait_for):
        def pause(_):
            arrived.set()
            assert wait_for.wait(30)

        with hsi.settings(on_progress=pause):
            hsi.pca(sample[0], report=f"{name}.html")

    hsi.pca(sample[0], report="imports.html")
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(2) as pool:
        before = state()
        first = pool.submit(run, "first", first_is_in, second_is_in)
        assert first_is_in.wait(30)
        second = pool.submit(run, "second", second_is_in, first_is_out)
        first.result()
        first_is_out.set()
        second.result()
        assert state() == before


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_step_shows_a_bar_in_a_terminal_only(sample, monkeypatch, is_terminal):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(surroundings, "BAR_DELAY", 0)
    hsi.pca(sample[0])
    assert ("Principal components (PCA): 100%" in stream.getvalue()) == is_terminal


def test_a_torch_that_cannot_load_is_named(sample):
    Path("torch.py").write_text("raise OSError('libtorch_cpu.so: cannot open shared object file')")
    script = "import sys, hsi_processing; hsi_processing.train_cnn(*sys.argv[1:])"
    said = subprocess.run([sys.executable, "-c", script, *sample], capture_output=True, text=True)
    assert "installed but cannot be loaded (libtorch_cpu.so" in said.stderr.splitlines()[-1]


def test_only_a_full_disk_is_called_one(sample):
    def fail(_):
        raise ConnectionResetError(104, "Connection reset by peer")

    with pytest.raises(ConnectionResetError), hsi.settings(on_progress=fail):
        hsi.pca(sample[0])
    Path("folder").mkdir()
    with pytest.raises(hsi.HsiError, match="folder cannot be used: Is a directory"):
        hsi.predict(sample[0], "folder")
