"""Runs each kind of step on a small sample scene, which also compiles and caches the kernels."""

import logging
import tempfile
from pathlib import Path

import hsi_processing as hsi

from .pipeline.devices import has_torch

LEAST_ACCURACY = 0.6  # every method does far better on this scene, unless something is broken


def main(folder: Path) -> None:
    cube, labels, model, features, mapped = (
        folder / name for name in ("c.tif", "l.gpkg", "m.hsimodel", "f.tif", "m.tif")
    )
    hsi.sample_data(cube, labels, size=64)

    def check(name: str) -> None:
        score = hsi.accuracy(mapped, labels, include_training=True, report=folder / "r.html").oa
        if score < LEAST_ACCURACY:
            raise SystemExit(f"{name} gives a wrong map: its accuracy is {score:.2f}")
        print(f"{name} works.", flush=True)

    hsi.normalize(cube, folder / "n.tif", method="rank")
    hsi.spatial_features(cube, features)
    hsi.normalize(features, folder / "o.tif", method="rank")  # fractions need a kernel
    hsi.tsne(folder / "n.tif", features)
    hsi.train_knn(features, labels, model)
    hsi.predict(cube, model, mapped)
    check("t-SNE with KNN")
    hsi.classify(cube, labels, mapped)
    check("One-step classification")
    hsi.classify(cube, labels, mapped, method="forest")
    check("The random forest")
    hsi.vectorize(mapped, folder / "p.gpkg")
    hsi.spectra(cube, labels, folder / "s.csv")
    hsi.match(cube, folder / "s.csv", mapped, method="continuum")
    hsi.classify(cube, folder / "s.csv", mapped)
    check("Unmixing")
    if has_torch():
        hsi.train_cnn(cube, labels, model, epochs=10)
        hsi.predict(cube, model, mapped)
        check("The CNN")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        main(Path(scratch))
