"""How steps scale on a Dask cluster, and how many bytes they move."""

import time
from collections.abc import Callable
from typing import Any

import psutil

import hsi_processing as hsi

from .cluster import local_cluster
from .large_scenes import FOLDER, labels, scene
from .scenes import print_table

PIXELS = 1_000_000


def _measured(run: Callable[[Any], object], client: Any) -> tuple[float, float]:
    """Seconds, and bytes on the loopback network per pixel."""
    sent, start = psutil.net_io_counters().bytes_sent, time.perf_counter()
    run(client)
    return time.perf_counter() - start, (psutil.net_io_counters().bytes_sent - sent) / PIXELS


def main() -> None:
    cube, output = scene(), FOLDER / "ours.tif"
    cnn = hsi.train_cnn(cube, labels(5000), FOLDER / "cnn.hsimodel", epochs=5).model
    steps: dict[str, Callable[[Any], object]] = {
        "CNN predict": lambda client: hsi.predict(cube, cnn, output, scheduler=client),
        "PCA to 10": lambda client: hsi.pca(cube, output, components=10, scheduler=client),
        "cosine": lambda client: hsi.normalize(cube, output, method="cosine", scheduler=client),
        "cosine to a VRT": lambda client: hsi.normalize(
            cube, output.with_suffix(".vrt"), method="cosine", scheduler=client
        ),
    }
    runs = []
    for workers in (1, 2):
        with local_cluster(workers) as cluster:
            runs.append(
                [min(_measured(run, cluster.client) for _ in range(3)) for run in steps.values()]
            )
    rows = [
        [title, f"{one[0]:.2f}", f"{two[0]:.2f}", f"{one[0] / two[0]:.2f}", f"{two[1]:.0f}"]
        for title, one, two in zip(steps, *runs, strict=True)
    ]
    print()
    print_table(
        ["Step", "One worker, s", "Two workers, s", "Times as fast", "Network bytes per pixel"],
        rows,
    )
