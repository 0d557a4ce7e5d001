"""Times each step through Python and qgis_process beside its peer, and checks the result."""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import hsi_processing as hsi
from hsi_processing.pipeline.models import load_model
from tools.headless import QgisProcess, profile_variables

from . import scaling, whole_model
from .large_scenes import FOLDER, LAYOUTS, beside_class_map, class_map, labels, plots, scene
from .scenes import indian_pines, print_row, print_table, read
from .timing import Run, peer_call, python_call, timed

OURS, THEIRS, MODEL = FOLDER / "ours.tif", FOLDER / "theirs.tif", FOLDER / "ours.hsimodel"
PAPER_EPOCHS = 100
Check = Callable[[dict[str, Any], str], str]  # from our result and what the peer printed


class Case(NamedTuple):
    title: str
    step: str
    arguments: dict[str, Any]
    peer: list[Any] | None = None
    check: Check = lambda *_: ""


def largest_difference(*_: Any) -> str:
    ours, theirs = (
        np.array([read(path, band) for band in (1, 100, 200)]) for path in (OURS, THEIRS)
    )
    return f"differs by {np.abs(ours - theirs).max() / np.abs(theirs).max():.0e}"


def correlation(*_: Any) -> str:
    ours, theirs = (read(path, 1).ravel() for path in (OURS, THEIRS))
    return f"first band: r = {abs(np.corrcoef(ours, theirs)[0, 1]):.3f}"


def agreement(*_: Any) -> str:
    return f"{(read(OURS) == read(THEIRS)).mean():.2%} the same"


def relative(name: str) -> Check:
    return lambda ours, theirs: f"{name} {ours[name.lower()] / float(theirs) - 1:+.1%}"


def sse(cube: Path, mapped: Path) -> float:
    """Around each cluster's own mean."""
    clusters = read(mapped, 1).ravel()
    sizes = np.maximum(np.bincount(clusters), 1)
    bands = (band.ravel().astype(float) for band in read(cube))
    return sum(band @ band - (np.bincount(clusters, band) ** 2 / sizes).sum() for band in bands)


def passes(cube: Path, suffix: str, methods: tuple[str, ...]) -> Iterator[Case]:
    files = {"input": cube, "output": OURS}
    for method in methods:
        yield Case(
            method + suffix,
            "normalize",
            files | {"method": method},
            ["normalize", cube, THEIRS, method],
            largest_difference,
        )
    yield Case(
        "minmax to a VRT" + suffix,
        "normalize",
        {"input": cube, "output": OURS.with_suffix(".vrt")},
        ["normalize", cube, THEIRS, "minmax"],
    )
    yield Case(
        "PCA to 10" + suffix, "pca", files | {"components": 10}, ["pca", cube, THEIRS], correlation
    )
    yield Case(
        "k-means, 16" + suffix,
        "kmeans",
        files | {"clusters": 16},
        ["kmeans", cube, THEIRS],
        lambda *_: f"SSE {sse(cube, OURS) / sse(cube, THEIRS) - 1:+.1%}",
    )


def learning() -> Iterator[Case]:
    cube, (pines, pine_labels) = scene(), indian_pines()
    files, train, test = {"input": cube, "output": OURS}, FOLDER / "train.tif", FOLDER / "test.tif"
    features, knn, cnn = FOLDER / "pca.tif", FOLDER / "knn.hsimodel", FOLDER / "cnn.hsimodel"
    yield Case("MNF to 10", "mnf", files | {"components": 10}, ["mnf", cube, THEIRS], correlation)
    hsi.train_knn(hsi.pca(cube, features, components=10).output, labels(10_000), knn, neighbors=5)
    yield Case(
        "KNN predict",
        "predict",
        files | {"input": features, "model": knn},
        ["knn", features, THEIRS, labels(10_000)],
        agreement,
    )
    yield Case(
        "t-SNE, Indian Pines",
        "tsne",
        files | {"input": pines},
        ["tsne", pines, THEIRS],
        relative("KL"),
    )

    def test_scores(_: Any, theirs: str) -> str:
        return (
            f"OA {hsi.accuracy(hsi.predict(pines, MODEL, OURS).output, test).oa:.1%} against "
            f"{float(theirs):.1%}"
        )

    hsi.split_labels(pines, pine_labels, train, test, method="random")
    yield Case(
        "CNN training, Indian Pines",
        "train_cnn",
        {"input": pines, "labels": train, "model": MODEL},
        ["train_cnn", pines, THEIRS, train, test],
        test_scores,
    )
    yield Case(
        "CNN training, the same recipe",
        "train_cnn",
        {
            "input": pines,
            "labels": train,
            "model": MODEL,
            "recipe": "paper",
            "epochs": PAPER_EPOCHS,
        },
        ["train_cnn", pines, THEIRS, train, test, PAPER_EPOCHS],
        test_scores,
    )
    network: Any = load_model(hsi.train_cnn(cube, labels(5000), cnn, epochs=5).model).classifier
    np.savez(FOLDER / "cnn.npz", network.centre, network.scale, *network.weights)
    yield Case(
        "CNN predict",
        "predict",
        files | {"model": cnn},
        ["predict_cnn", cube, THEIRS, FOLDER / "cnn.npz"],
        agreement,
    )

    def map_scores(*_: Any) -> str:
        ours, theirs = (
            hsi.accuracy(path, labels(), training=labels(5000)).oa for path in (OURS, THEIRS)
        )
        return f"OA {ours:.1%} against {theirs:.1%}"

    yield Case(
        "classify, against a forest",
        "classify",
        files | {"labels": labels(5000)},
        ["forest", cube, THEIRS, labels(5000)],
        map_scores,
    )
    report = {"report": FOLDER / "report.html"}
    yield Case("classify, with a report", "classify", files | {"labels": labels(5000)} | report)
    hsi.split_labels(pines, pine_labels, train, test, method="random", train_fraction=0.1)
    yield Case(
        "classify, Indian Pines, 10%",
        "classify",
        files | {"input": pines, "labels": train},
        ["forest", pines, THEIRS, train],
    )
    mapped = hsi.predict(features, knn, FOLDER / "map.tif").output
    yield Case(
        "accuracy",
        "accuracy",
        {"input": mapped, "labels": labels(), "include_training": True},
        ["accuracy", mapped, THEIRS, labels()],
        relative("Kappa"),
    )
    yield Case("clean map", "clean_map", files | {"input": mapped})
    yield Case(
        "split labels",
        "split_labels",
        {"input": cube, "labels": labels(), "train": OURS, "test": THEIRS},
    )
    yield Case(
        "KNN training", "train_knn", {"input": features, "labels": labels(10_000), "model": MODEL}
    )
    yield Case("spatial features", "spatial_features", files)
    yield Case("cluster", "cluster", files)
    yield Case("t-SNE", "tsne", files)
    yield Case("inspect", "inspect", {"input": cube, "report": FOLDER / "report.html"})


def finishing() -> Iterator[Case]:
    ours, theirs = OURS.with_suffix(".gpkg"), THEIRS.with_suffix(".gpkg")
    cube = scene()
    yield Case(
        "composite", "composite", {"input": cube, "output": OURS}, ["composite", cube, THEIRS]
    )
    outputs = {"review": ours, "suggestions": theirs}
    yield Case("review labels", "review_labels", {"input": cube, "labels": labels(), **outputs})
    for side in (1000, 10_000):
        mapped, size = class_map(side), f", {side:,}²"
        merging = {"input": mapped, "output": OURS, "mapping": "3=2; 4=2"}
        yield Case(
            "merge classes" + size,
            "merge_classes",
            merging,
            ["merge_classes", mapped, THEIRS],
            agreement,
        )
        for step in ("sample_points", "vectorize"):
            files = {"input": mapped, "output": ours}
            yield Case(step.replace("_", " ") + size, step, files, [step, mapped, theirs])


def materials() -> Iterator[Case]:
    cube, library, varied = scene(), FOLDER / "library.csv", FOLDER / "varied.csv"
    hsi.spectra(cube, labels(), library)
    hsi.spectra(*indian_pines(), varied, by_patch=True)
    files = {"input": cube, "output": OURS}
    yield Case("library", "spectra", {"input": cube, "labels": labels(), "output": library})
    for title, method, script in (
        ("angle, against NumPy", "angle", "match"),
        ("angle, against Spectral Python", "angle", "spectral_match"),
        ("ACE, against NumPy", "ace", "match"),
    ):
        choices = {
            "library": library,
            "method": method,
            "threshold": 1 if method != "ace" else 1e-4,
        }
        peer = [script, cube, THEIRS, library, method]
        yield Case(title, "match", files | choices, peer, agreement)
    fitting = {"library": library, "method": "continuum", "threshold": 1e-6}
    yield Case("continuum fit", "match", files | fitting)
    small = {"input": scene(height=100)}
    peer = ["spectral_match", small["input"], THEIRS, library, "continuum"]
    yield Case("continuum fit, a tenth", "match", files | fitting | small, peer, agreement)
    peer = ["unmix", cube, THEIRS, library]
    yield Case("unmix, 16 spectra", "unmix", files | {"library": library}, peer, correlation)
    yield Case("unmix, 16 varied classes", "unmix", files | {"library": varied})
    yield Case("unmix, 8 of its own", "unmix", files | {"materials": 8})
    yield Case("resample to 43 bands", "resample", files | {"wavelengths": "400-2500/50"})
    yield Case("continuum removal", "filter_spectra", files)
    peer = ["savitzky_golay", cube, THEIRS]
    yield Case("smoothing", "filter_spectra", files | {"method": "smooth"}, peer)


def many_labels() -> Iterator[Case]:
    for side in (3000, 10_000):
        truth, (mapped, cube) = class_map(side), beside_class_map(side)
        size = f", {side:,}²"
        scoring = {"input": mapped, "labels": truth}
        yield Case(
            "accuracy" + size,
            "accuracy",
            scoring,
            ["accuracy", mapped, THEIRS, truth],
            relative("Kappa"),
        )
        yield Case("compare maps" + size, "compare_maps", scoring | {"other": truth})
        sides = {"train": OURS, "test": THEIRS}
        yield Case("split labels" + size, "split_labels", {"input": cube, "labels": truth, **sides})


def quantities() -> Iterator[Case]:
    files = {"input": scene(), "output": OURS}
    for count in (100, 1000):
        given = files | {"labels": plots(count)}
        peer = ["regress", scene(), THEIRS, given["labels"]]
        yield Case(f"regress, {count:,} plots", "regress", given, peer, correlation)
    given = files | {"labels": plots(100)}
    for method in ("pls", "forest"):
        yield Case(f"regress, {method}", "regress", given | {"method": method})
    extras = {"uncertainty": THEIRS, "report": FOLDER / "report.html"}
    yield Case("regress, with uncertainty and report", "regress", given | extras)


def cases(part: str) -> Iterator[Case]:
    if part == "passes":
        yield from passes(
            scene(), "", ("minmax", "mean", "l2", "cosine", "median", "mode", "trim", "rank")
        )
        yield from passes(indian_pines()[0], ", Indian Pines", ("minmax",))
    elif part == "layouts":
        for layout in list(LAYOUTS)[1:]:
            yield from passes(scene(layout), f", {layout}", ("minmax", "rank"))
    elif part == "learning":
        yield from learning()
    elif part == "materials":
        yield from materials()
    elif part == "quantities":
        yield from quantities()
    elif part == "labels":
        yield from many_labels()
    elif part == "finishing":
        yield from finishing()
    else:  # the scripts would need over 24 GB
        cube, cnn = scene(height=10_000), FOLDER / "cnn.hsimodel"
        yield from (
            case._replace(peer=None)
            for case in passes(cube, ", 10 times as large", ("minmax", "rank"))
        )
        library = hsi.spectra(scene(), labels(), FOLDER / "library.csv").output
        for step, more in (
            ("regress", {"labels": plots(100, 10_000)}),
            ("match", {"library": library}),
            ("unmix", {"library": library}),
            ("composite", {}),
        ):
            yield Case(f"{step}, 10 times as large", step, {"input": cube, "output": OURS, **more})
        hsi.train_cnn(scene(), labels(5000), cnn, epochs=5)
        yield Case(
            "CNN predict, 10 times as large",
            "predict",
            {"input": cube, "model": cnn, "output": OURS},
        )
        yield Case(
            "classify, 10 times as large",
            "classify",
            {"input": cube, "labels": labels(5000, 10_000), "output": OURS},
        )


def measure(case: Case, profile: dict[str, str], repeats: int) -> list[str]:
    values = {name.upper(): value for name, value in case.arguments.items()}
    words = QgisProcess.words("hsi:" + case.step.replace("_", ""), **values)
    output = case.arguments.get("output", OURS)
    in_qgis = timed(["qgis_process", *words], output, repeats, profile)
    ours = timed(python_call(case.step, case.arguments), output, repeats)
    row = [case.title, f"{ours.seconds:.2f}", f"{in_qgis.seconds:.2f}", f"{ours.megabytes:.0f}"]
    if not case.peer:
        return row + [""] * 4
    theirs: Run = timed(peer_call(*case.peer), case.peer[2], repeats)
    check = case.check(json.loads(ours.output), theirs.output)
    return [
        *row,
        f"{theirs.seconds:.2f}",
        f"{theirs.megabytes:.0f}",
        f"{theirs.seconds / ours.seconds:.1f}",
        check,
    ]


def main() -> None:
    everything = [
        "passes",
        "layouts",
        "learning",
        "finishing",
        "materials",
        "quantities",
        "labels",
        "model",
        "large",
        "dask",
    ]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=everything, help=f"any of {', '.join(everything)}"
    )
    parser.add_argument("--only", default="", help="run just the cases with this in their title")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    timed([sys.executable, "-m", "hsi_processing.self_check"], repeats=1)  # compiles the kernels
    with tempfile.TemporaryDirectory() as folder:
        profile, idle = profile_variables(Path(folder)), ["qgis_process", "help", "native:buffer"]
        bare = timed(idle, repeats=5, environment=profile).seconds
        QgisProcess(Path(folder))
        print(
            f"qgis_process starts in {bare:.2f} s, and in "
            f"{timed(idle, repeats=5, environment=profile).seconds:.2f} s with the plugin.\n"
        )
        print_table(
            [
                "Step",
                "Python, s",
                "qgis_process, s",
                "MB",
                "Script, s",
                "Script, MB",
                "Times as fast",
                "Result",
            ],
            [],
        )
        for part in (part for part in arguments.parts if part not in ("model", "dask")):
            for case in cases(part):
                if arguments.only in case.title:
                    print_row(measure(case, profile, arguments.repeats))
        if "model" in arguments.parts:
            whole_model.main(Path(folder), profile, arguments.repeats)
    if "dask" in arguments.parts:
        scaling.main()


if __name__ == "__main__":
    main()
