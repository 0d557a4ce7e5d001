"""Against a real scheduler and two workers on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import rasterio
from rasters import read

import hsi_processing as hsi
from benchmarks.cluster import local_cluster
from hsi_processing.core import dask_executor


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def steps(sample, tmp_path_factory):
    cube, labels = sample
    model = hsi.train_cnn(
        cube, labels, tmp_path_factory.mktemp("dask") / "m.hsimodel", epochs=2
    ).model
    plots = np.full((80, 80), np.nan)
    plots[::12, ::12] = read(cube)[::12, ::12, 20] / 7
    return {
        "normalize": lambda output, **more: hsi.normalize(
            cube, output, method="rank", mask=labels, **more
        ),
        "pca": lambda output, **more: hsi.pca(cube, output, **more),
        "kmeans": lambda output, **more: hsi.kmeans(cube, output, **more),
        "spatial": lambda output, **more: hsi.spatial_features(cube, output, **more),
        "regress": lambda output, **more: hsi.regress(cube, plots, output, **more),
        "cnn": lambda output, **more: hsi.predict(cube, model, output, **more),
    }


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def task_count(cluster):
    return cluster.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))


@pytest.mark.parametrize("name", ["normalize", "pca", "kmeans", "spatial", "regress", "cnn"])
def test_same_result_as_a_local_run_even_when_a_worker_dies(cluster, steps, name):
    def kill_midway(done):
        if done > 0.03 and victim.poll() is None:
            victim.kill()
            victim.wait()

    def executed():
        return sum(
            cluster.client.run(lambda dask_worker: dask_worker.state.executed_count).values()
        )

    with hsi.settings(memory_mb=4):
        steps[name]("local.tif")
        before = executed()
        steps[name]("address.tif", scheduler=cluster.address)
        assert executed() > before + 10
        victim = cluster.processes[-1]
        with hsi.settings(on_progress=kill_midway):
            steps[name]("client.tif", scheduler=cluster.client)
    assert victim.poll() is not None
    wait_until(lambda: len(cluster.client.nthreads()) == 1)
    cluster.add_worker()
    for path in ("address.tif", "client.tif"):
        np.testing.assert_allclose(read(path), read("local.tif"), 1e-4, 1e-4)


def test_cancel_frees_the_cluster(cluster, sample):
    request = {
        "step": "pca",
        "originals": {},
        "settings": {"memory_mb": 0.1, "scheduler": cluster.address},
    }
    request["arguments"] = {"input": str(sample[0]), "output": "out.tif"}
    with subprocess.Popen(
        [sys.executable, "-m", "hsi_processing"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as engine:
        print(json.dumps(request), file=engine.stdin, flush=True)
        next(line for line in engine.stdout if "progress" in line)
        assert task_count(cluster) > 0
        engine.stdin.close()
        assert engine.wait() == 1
    wait_until(lambda: task_count(cluster) == 0)
    assert not list(Path().iterdir())


def test_an_unreachable_scheduler(sample):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(hsi.HsiError, match="No Dask scheduler answers"):
            hsi.pca(sample[0], scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")


def test_a_file_that_workers_cannot_see(cluster, sample):
    with (
        rasterio.MemoryFile(sample[0].read_bytes()) as memory,
        pytest.raises(hsi.HsiError, match="cannot see"),
    ):
        hsi.pca(memory.name, scheduler=cluster.address)


def test_a_worker_with_another_version(cluster, sample, tmp_path):
    Path("hsi_processing.py").write_text("__version__ = '0.0.1'")
    stranger = cluster.add_worker(env=os.environ | {"PYTHONPATH": str(tmp_path)})
    with pytest.raises(hsi.HsiError, match=r"has version 0\.0\.1"):
        hsi.pca(sample[0], scheduler=cluster.address)
    stranger.kill()
    wait_until(lambda: len(cluster.client.nthreads()) == 2)


@pytest.mark.parametrize(
    ("victim", "message"), [(0, "scheduler stopped"), (-1, "last Dask worker")]
)
def test_a_dead_cluster_is_named(sample, monkeypatch, victim, message):
    monkeypatch.setattr(dask_executor, "WORKER_PATIENCE", 2)

    def kill_midway(done):
        if done > 0.7:
            cluster.processes[victim].kill()

    with (
        local_cluster(1) as cluster,
        hsi.settings(memory_mb=4, on_progress=kill_midway),
        pytest.raises(hsi.HsiError, match=message),
    ):
        hsi.normalize(sample[0], "out.tif", scheduler=cluster.address)
    assert not list(Path().glob("*out.tif*"))


@pytest.mark.parametrize("name", ["normalize", "pca"])
def test_workers_write_the_tiles_of_a_vrt(cluster, steps, name):
    with hsi.settings(memory_mb=4):
        steps[name]("local.tif")
        steps[name]("tiles.vrt", scheduler=cluster.client)
    assert len(list(Path().glob("tiles.vrt.*.tif"))) > 1
    np.testing.assert_allclose(read("tiles.vrt"), read("local.tif"), atol=1e-4)
    with rasterio.open("tiles.vrt") as virtual, rasterio.open("local.tif") as whole:
        assert (virtual.transform, virtual.descriptions) == (whole.transform, whole.descriptions)
