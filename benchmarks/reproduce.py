"""Reruns both papers, and prints our figures beside theirs.

With no arguments: on Indian Pines and a synthetic mixture scene. Otherwise on CUBE and LABELS,
which may be .mat or .npy files.
"""

import argparse
import logging
import tempfile
from pathlib import Path

import numpy as np

import hsi_processing as hsi
from hsi_processing.steps.normalize import NORMALIZATIONS

from .scenes import indian_pines, mixture, print_table, read

# Naeini, Babadi and Homayouni, Table 1: kappa on their synthetic scene and on Pavia University.
KAPPAS = {
    "none": (0.2677, 0.2757), "minmax": (0.3818, 0.4209), "trim": (0.2851, 0.4145),
    "mean": (0.4389, 0.2673), "median": (0.4389, 0.2673), "mode": (0.4389, 0.2673),
    "l1": (0.4038, 0.3632), "l2": (0.4458, 0.2824), "linf": (0.3839, 0.2712),
    "rank": (0.4247, 0.4037), "cosine": (0.4251, 0.1676),
}  # fmt: skip
# Hariharan et al., Tables II and III: OA, AA and kappa on Indian Pines and on Salinas.
SCORES = {
    "PCA + KNN": ("69.79, 65.39, 55.54", "85.76, 89.20, 82.40"),
    "t-SNE + KNN": ("71.04, 67.07, 57.93", "87.27, 86.55, 80.29"),
    "CNN, tuned": ("95.06, 86.91, 84.10", "89.96, 91.33, 86.85"),
}


def first_paper(scenes: dict[str, tuple[Path, Path]]) -> None:
    ours = [hsi.compare_normalizations(*scene).kappas for scene in scenes.values()]
    rows = [
        [
            NORMALIZATIONS[method],
            *(f"{own[method]:.3f}" for own in ours),
            *(f"{kappa:.3f}" for kappa in theirs),
        ]
        for method, theirs in KAPPAS.items()
    ]
    print("\nKappa of DBNDI k-means on the labelled pixels\n")
    print_table(["Normalization", *scenes, "Paper: synthetic", "Paper: Pavia University"], rows)


def second_paper(
    name: str, cube: Path, labels: Path, background: bool, seeds: int, folder: Path
) -> None:
    train, test, model, mapped = (
        folder / file for file in ("train.tif", "test.tif", "m.hsimodel", "map.tif")
    )
    features = {
        "PCA + KNN": hsi.pca(cube, folder / "pca.tif").output,
        "t-SNE + KNN": hsi.tsne(cube, folder / "tsne.tif").output,
    }
    recipes = {"CNN, tuned": "tuned"} | ({} if background else {"CNN, paper's recipe": "paper"})
    runs: dict[str, list[list[float]]] = {method: [] for method in (*features, *recipes)}
    for seed in range(seeds):
        hsi.split_labels(
            cube, labels, train, test, method="random", zero_is_class=background, seed=seed
        )
        for method, results in runs.items():
            if method in features:
                hsi.train_knn(features[method], train, model, seed=seed)
            else:
                hsi.train_cnn(cube, train, model, recipe=recipes[method], seed=seed)
            hsi.predict(cube, model, mapped)
            held_out = hsi.accuracy(mapped, test)
            everywhere = hsi.accuracy(
                mapped, labels, zero_is_class=background, include_training=True
            )
            results.append([held_out.oa, held_out.aa, held_out.kappa, everywhere.oa])
    rows = []
    for method, results in runs.items():
        *held, flattered = (f"{100 * mean:.2f}" for mean in np.mean(results, axis=0))
        rows.append([method, ", ".join(held), flattered, *(SCORES[method] if background else ())])
    print(
        f"\n{name}, a random half for training, background "
        f"{'as a class' if background else 'left out'}, mean of {seeds} seeds\n"
    )
    papers = ["Paper: Indian Pines", "Paper: Salinas"] * background
    print_table(["Method", "Held out: OA, AA, kappa", "OA with training pixels", *papers], rows)


def as_raster(path: Path, converted: Path) -> Path:
    if path.suffix not in (".mat", ".npy"):
        return path
    hsi.import_cube(path, converted)
    return converted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="CUBE LABELS")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    if len(arguments.files) not in (0, 2):
        parser.error("give a cube and a raster of labels, or neither")
    with tempfile.TemporaryDirectory() as scratch:
        folder, scenes = Path(scratch), {}
        if arguments.files:
            cube = as_raster(arguments.files[0], folder / "given_cube.tif")
            labels = as_raster(arguments.files[1], folder / "given_labels.tif")
            scenes[arguments.files[0].stem] = cube, labels
        else:
            scenes = {"Indian Pines": indian_pines(), "Mixture": mixture()}
        first_paper(scenes)
        for name, scene in scenes.items():
            for background in (True, False) if not read(scene[1]).all() else (False,):
                second_paper(name, *scene, background, arguments.seeds, folder)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main()
