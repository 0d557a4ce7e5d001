"""Maps Indian Pines through the real qgis_process, and prints the scores and the files."""

import tempfile
from pathlib import Path

from benchmarks.scenes import BUILD, indian_pines

from .headless import QgisProcess


def main(qgis: QgisProcess, out: Path) -> None:
    cube, labels = indian_pines()

    def assess(title: str, name: str, reference: Path) -> None:
        mapped, report = out / f"{name}.tif", out / f"{name}_accuracy.html"
        scores = qgis.run("hsi:accuracy", INPUT=mapped, LABELS=reference, REPORT=report)
        print(
            f"\n{title}\n  OA {scores['OA']:.1%}, AA {scores['AA']:.1%}, kappa "
            f"{scores['KAPPA']:.3f}, on {scores['PIXELS']:,} pixels"
        )
        print(f"  map:    {mapped}\n  report: {report}", flush=True)

    print("Indian Pines (AVIRIS; Baumgardner, Biehl and Landgrebe, Purdue University, CC BY 3.0)")
    qgis.run("hsi:normalize", INPUT=cube, OUTPUT=out / "normalized.tif")
    qgis.run("hsi:kmeans", INPUT=out / "normalized.tif", CLUSTERS=16, OUTPUT=out / "kmeans.tif")
    assess("Normalize → k-means, with no labels", "kmeans", labels)

    train, test, features, model = (
        out / name for name in ("train.tif", "test.tif", "pca.tif", "knn.hsimodel")
    )
    qgis.run("hsi:splitlabels", INPUT=cube, LABELS=labels, TRAIN=train, TEST=test)
    qgis.run("hsi:pca", INPUT=cube, OUTPUT=features)
    qgis.run("hsi:trainknn", INPUT=features, LABELS=train, MODEL=model)
    qgis.run("hsi:predict", INPUT=cube, MODEL=model, OUTPUT=out / "knn.tif")
    assess("PCA → KNN → predict, tested on other fields", "knn", test)

    qgis.run("hsi:classify", INPUT=cube, LABELS=train, OUTPUT=out / "classify.tif")
    assess("Classify in one step, tested on the same fields", "classify", test)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as profile:
        main(QgisProcess(Path(profile)), BUILD / "demo")
