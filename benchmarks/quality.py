"""The accuracy of hsi:classify and hsi:cluster beside an SVM and k-means, over five seeds.

Indian Pines comes from the tensorly package. DATA is a folder with further scenes, each a folder
with cube.tif, labels.tif and perhaps block_splits.tif (a band for each split: 1 training, 2 test).
"""

import argparse
import logging
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.svm import SVC

import hsi_processing as hsi
from hsi_processing.assessment.matching import matched_confusion
from hsi_processing.core.sampling import Sample
from hsi_processing.core.scene import Scene
from hsi_processing.io.cube import Cube
from hsi_processing.io.labels import LabelSource

from .scenes import indian_pines, print_row, print_table, read, write_like

Splitter = Callable[[int, Path, Path], object]  # given a seed, writes training and test labels
RANDOM_SPLITS: dict[str, dict[str, dict[str, float]]] = {
    "indian_pines": {
        "10% random": {"train_fraction": 0.1},
        "30 per class": {"train_count": 30},
        "17 classes, random half": {"train_fraction": 0.5, "zero_is_class": True},
    }
}
USUAL_SPLITS = {"30 per class": {"train_count": 30}}


def z_scores(cube: Cube) -> Sample:
    positions, pixels = Scene(cube).sample(cube.n_pixels, 0)
    return Sample(positions, (pixels - pixels.mean(axis=0)) / pixels.std(axis=0))


def splitters(name: str, cube: Path, labels: Path) -> Iterator[tuple[str, Splitter]]:
    def fixed(seed: int, train: Path, test: Path) -> None:
        grid = Cube(cube).grid
        known, values = LabelSource(labels).read(grid), np.zeros(grid.shape, np.uint8)
        values.flat[known.positions] = np.take(known.legend.ids, known.classes)
        sides = read(cube.parent / "block_splits.tif", seed % 5 + 1)
        for side, path in enumerate((train, test), 1):
            write_like(path, values * (sides == side), cube)

    def drawn(seed: int, train: Path, test: Path, **choices: Any) -> object:
        return hsi.split_labels(cube, labels, train, test, seed=seed, **choices)

    yield (
        ("fixed blocks", fixed)
        if (cube.parent / "block_splits.tif").exists()
        else ("blocks", partial(drawn, method="blocks"))
    )
    for title, choices in RANDOM_SPLITS.get(name, USUAL_SPLITS).items():
        yield title, partial(drawn, method="random", **choices)


def classification(cube: Path, split: Splitter, seed: int, folder: Path) -> tuple[float, float]:
    train, test, mapped = (folder / name for name in ("train.tif", "test.tif", "map.tif"))
    for path in (train, test):
        path.unlink(missing_ok=True)
    split(seed, train, test)
    hsi.classify(cube, train, mapped, seed=seed)
    opened = Cube(cube).choose(None)
    sample, sides = z_scores(opened), []
    for path in (train, test):
        side = LabelSource(path).read(opened.grid)
        _, ours, theirs = np.intersect1d(sample.positions, side.positions, return_indices=True)
        sides.append((sample.pixels[ours], np.take(side.legend.ids, side.classes[theirs])))
    return (
        100 * SVC(C=100).fit(*sides[0]).score(*sides[1]),
        100 * hsi.accuracy(mapped, test).oa,
    )


def clustering(cube: Path, labels: Path, seed: int, folder: Path) -> list[float]:
    opened = Cube(cube).choose(None)
    sample, known = z_scores(opened), LabelSource(labels).read(opened.grid)
    _, ours, theirs = np.intersect1d(sample.positions, known.positions, return_indices=True)
    count = len(known.legend)
    baseline = matched_confusion(
        KMeans(count, random_state=seed).fit_predict(sample.pixels)[ours], known.classes[theirs]
    )
    hsi.cluster(cube, folder / "clusters.tif", clusters=count, seed=seed)
    scores = hsi.accuracy(folder / "clusters.tif", labels)
    return [100 * baseline.overall, 100 * scores.oa, baseline.kappa, scores.kappa]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, metavar="DATA")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    arguments = parser.parse_args()
    scenes = {"indian_pines": indian_pines()}
    for labels in sorted(arguments.data.glob("*/labels.tif")) if arguments.data else []:
        scenes[labels.parent.name] = labels.with_name("cube.tif"), labels
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Scene", "Split", "SVM, OA", "hsi:classify, OA"], [])
        for name, (cube, labels) in scenes.items():
            for title, split in splitters(name, cube, labels):
                means = np.mean(
                    [classification(cube, split, seed, Path(scratch)) for seed in arguments.seeds],
                    axis=0,
                )
                print_row([name, title, f"{means[0]:.1f}", f"{means[1]:.2f}"])
        print()
        print_table(
            ["Scene", "k-means, OA", "hsi:cluster, OA", "k-means, kappa", "hsi:cluster, kappa"], []
        )
        for name, (cube, labels) in scenes.items():
            means = np.mean(
                [clustering(cube, labels, seed, Path(scratch)) for seed in arguments.seeds], axis=0
            )
            print_row(
                [name, *(f"{oa:.1f}" for oa in means[:2]), *(f"{kappa:.3f}" for kappa in means[2:])]
            )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main()
