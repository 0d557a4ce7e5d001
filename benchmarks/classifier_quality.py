"""hsi:classify beside an SVM, a forest and an SVM on blurred components."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rasterio
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import hsi_processing as hsi
from hsi_processing.core.scene import Scene
from hsi_processing.io.cube import Cube
from hsi_processing.io.labels import LabelSource

from .scenes import print_row, print_table

Scenes = dict[str, tuple[Path, Path]]
Flags = NDArray[np.bool_]
PEERS = ["SVM", "Forest", "Blurred SVM"]
BLURRED_COMPONENTS = 30
BLUR_SIGMA = 2  # pixels
COUNT = {"method": "random", "train_count": 30}
BENCHMARK_SPLITS: dict[str, dict[str, dict[str, Any]]] = {
    "indian_pines": {
        "whole fields": {"method": "polygons"},
        "fixed blocks": {},
        "10% random": {"method": "random", "train_fraction": 0.1},
        "30 per class": COUNT,
        "17 classes, random half": {"method": "random", "zero_is_class": True},
    },
    "fractal": {"blocks": {"method": "blocks"}, "30 per class": COUNT},
    "potsdam": {"fixed blocks": {}, "30 per class": COUNT},
    "salinas_a": {"blocks": {"method": "blocks"}, "30 per class": COUNT},
}


class Run(NamedTuple):
    """In percent. `stated` is the report's OA, low and high, or NaN."""

    peers: list[float]
    oa: float
    confidence: float
    stated: NDArray[np.float64]


class Contest:
    """One scene, as each method sees it. Images are rows × columns (× features)."""

    def __init__(self, cube: Path, labels: Path) -> None:
        self.cube = cube
        opened = Cube(cube).choose(None)
        positions, pixels = Scene(opened).sample(opened.n_pixels, seed=0)
        pixels = pixels.astype(np.float64)
        self.valid = np.zeros(opened.shape, bool)
        self.valid.flat[positions] = True
        self.z_scores = self._image(scale(pixels))
        components = PCA(BLURRED_COMPONENTS, whiten=True, random_state=0).fit_transform(
            scale(pixels)
        )
        sigma = BLUR_SIGMA, BLUR_SIGMA, 0
        blurred = gaussian_filter(self._image(components), sigma)[self.valid]
        blurred /= gaussian_filter(self.valid.astype(float), BLUR_SIGMA)[self.valid, None]
        self.blurred = self._image(scale(blurred))
        known = LabelSource(labels).read(opened.grid)
        self.classes = np.zeros(opened.shape, np.int64)
        self.classes.flat[known.positions] = known.classes + 1

    def _image(self, pixels: NDArray[Any]) -> NDArray[np.float32]:
        image = np.zeros((*self.valid.shape, pixels.shape[1]), np.float32)
        image[self.valid] = pixels
        return image

    def run(self, classes: NDArray[Any], train: Flags, test: Flags, seed: int, report: bool) -> Run:
        train, test = (side & self.valid & (classes > 0) for side in (train, test))
        peers = [
            (SVC(C=100), self.z_scores),
            (RandomForestClassifier(random_state=seed, n_jobs=-1), self.z_scores),
            (SVC(C=100), self.blurred),
        ]
        scores = [
            100 * peer.fit(image[train], classes[train]).score(image[test], classes[test])
            for peer, image in peers
        ]
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder, "report.html") if report else None
            ours = hsi.classify(self.cube, classes * train, seed=seed, confidence=True, report=page)
        return Run(
            scores,
            oa=100 * (np.asarray(ours.output) == classes)[test].mean(),
            confidence=100 * np.asarray(ours.confidence)[test].mean(),
            stated=100 * np.array([ours.oa, ours.oa_low, ours.oa_high], float),
        )


def fixed_splits(path: Path) -> Iterator[tuple[str, Flags, Flags]]:
    if path.exists():
        with rasterio.open(path) as dataset:
            for description, sides in zip(dataset.descriptions, dataset.read(), strict=True):
                yield description or "", sides == 1, sides == 2


def from_few_polygons(scenes: Scenes, seeds: Sequence[int]) -> None:
    """The splits are fixed, so the seeds are not used."""
    runs: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for name, (cube, labels) in scenes.items():
        if splits := list(fixed_splits(cube.with_name("field_splits.tif"))):
            contest = Contest(cube, labels)
            for description, train, test in splits:
                kind = next(
                    kind for kind in ("one patch", "three patches", "half") if kind in description
                )
                runs[kind][name].append(
                    contest.run(contest.classes, train, test, seed=0, report=True)
                )
    if not runs:
        return
    print_table(["Labels", "Scene", *PEERS, "hsi:classify", "Stated"], [])
    cells = []
    for kind, by_scene in runs.items():
        for name, cell in by_scene.items():
            cells.append(np.mean([[*run.peers, run.oa] for run in cell], axis=0))
            stated = [run.stated[0] for run in cell if not np.isnan(run.stated[0])]
            print_row(
                [
                    kind,
                    name,
                    *(f"{oa:.1f}" for oa in cells[-1]),
                    f"{np.mean(stated):.0f}" if stated else "none",
                ]
            )
    print_row(["**Mean**", "", *(f"**{oa:.1f}**" for oa in np.mean(cells, axis=0)), ""])
    print()
    header = [
        "Labels",
        "Runs with a figure",
        "Stated − true",
        "On the worst scene",
        "Range holds the truth",
        "Its median width",
        "Confidence − true",
    ]
    print_table(header, [[kind, *_honesty(by_scene)] for kind, by_scene in runs.items()])


def _honesty(by_scene: dict[str, list[Run]]) -> list[str]:
    def excess(runs: list[Run]) -> float:
        return float(np.mean([run.stated[0] - run.oa for run in runs]))

    runs = [run for cell in by_scene.values() for run in cell]
    confidence = f"{np.mean([run.confidence - run.oa for run in runs]):+.1f}"
    cells = [[run for run in cell if not np.isnan(run.stated[0])] for cell in by_scene.values()]
    scored = [run for cell in cells for run in cell]
    count = f"{len(scored)} of {len(runs)}"
    if not scored:
        return [count, "", "", "", "", confidence]
    return [
        count,
        f"{excess(scored):+.1f}",
        f"{max(excess(cell) for cell in cells if cell):+.1f}",
        f"{np.mean([run.stated[1] <= run.oa <= run.stated[2] for run in scored]):.0%}",
        f"{np.median([run.stated[2] - run.stated[1] for run in scored]):.0f}",
        confidence,
    ]


def on_benchmark_splits(scenes: Scenes, seeds: Sequence[int]) -> None:
    print_table(["Scene", "Split", *PEERS, "hsi:classify"], [])
    for name in filter(scenes.__contains__, BENCHMARK_SPLITS):
        cube, labels = scenes[name]
        contest = Contest(cube, labels)
        blocks = list(fixed_splits(cube.with_name("block_splits.tif")))
        for title, choices in BENCHMARK_SPLITS[name].items():
            runs = []
            for seed in seeds if choices or blocks else []:
                if choices:
                    split = hsi.split_labels(cube, labels, seed=seed, **choices)
                    train, test = (
                        np.asarray(side) != getattr(side, "nodata", 0)
                        for side in (split.train, split.test)
                    )
                else:
                    _, train, test = blocks[seed % len(blocks)]
                classes = contest.classes + 1 if choices.get("zero_is_class") else contest.classes
                runs.append(contest.run(classes, train, test, seed, report=False))
            if runs:
                means = np.mean([[*run.peers, run.oa] for run in runs], axis=0)
                print_row([name, title, *(f"{oa:.1f}" for oa in means[:-1]), f"{means[-1]:.2f}"])
