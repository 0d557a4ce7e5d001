"""The model normalize → PCA → KNN → predict → accuracy, as qgis_process runs it."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from .large_scenes import FOLDER, labels, scene
from .scenes import print_row, print_table
from .timing import timed


def _write_model(path: Path, cube: Path) -> None:
    from qgis import core

    source = core.QgsProcessingModelChildParameterSource
    steps: dict[str, dict[str, Any]] = {
        "normalize": {"INPUT": str(cube)},
        "pca": {"INPUT": ("normalize", "OUTPUT"), "COMPONENTS": 10},
        "trainknn": {"INPUT": ("pca", "OUTPUT"), "LABELS": str(labels(10_000))},
        "predict": {"INPUT": ("pca", "OUTPUT"), "MODEL": ("trainknn", "MODEL")},
        "accuracy": {"INPUT": ("predict", "OUTPUT"), "LABELS": str(labels())},
    }
    model = core.QgsProcessingModelAlgorithm("chain")
    for name, values in steps.items():
        child = core.QgsProcessingModelChildAlgorithm(f"hsi:{name}")
        child.setChildId(name)
        for parameter, value in values.items():
            is_link = isinstance(value, tuple)
            given = source.fromChildOutput(*value) if is_link else source.fromStaticValue(value)
            child.addParameterSources(parameter, [given])
        model.addChildAlgorithm(child)
    model.toFile(str(path))


def _megabytes_in(folder: Path) -> float:
    with suppress(OSError):  # a file has just been moved
        return sum(path.stat().st_size for path in folder.rglob("*")) / 1e6
    return 0


def main(folder: Path, profile: dict[str, str], repeats: int) -> None:
    print()
    print_table(["The model, on", "qgis_process, s", "Temporary files, MB"], [])
    scratch = FOLDER / "temporary"
    environment = profile | {"TMPDIR": str(scratch)}
    command = ["qgis_process", "run", folder / "chain.model3"]
    for layout in ("band", "pixel"):
        _write_model(folder / "chain.model3", scene(layout))
        scratch.mkdir(exist_ok=True)
        most = 0.0
        with ThreadPoolExecutor() as pool:
            watched = pool.submit(timed, command, repeats=1, environment=environment)
            while not watched.done():
                most = max(most, _megabytes_in(scratch))
                time.sleep(0.1)
        run = timed(command, repeats=repeats, environment=environment)
        shutil.rmtree(scratch)
        print_row([layout, f"{run.seconds:.2f}", f"{most:.0f}"])
