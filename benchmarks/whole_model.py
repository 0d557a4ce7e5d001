"""The model normalize → PCA → KNN → predict → accuracy, as qgis_process runs it."""

import shutil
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


def main(folder: Path, profile: dict[str, str], repeats: int) -> None:
    print()
    print_table(["The model, on", "qgis_process, s", "Written, MB"], [])
    scratch = FOLDER / "temporary"
    for layout in ("band", "pixel"):
        _write_model(folder / "chain.model3", scene(layout))
        scratch.mkdir(exist_ok=True)
        command = ["qgis_process", "run", folder / "chain.model3"]
        run = timed(command, repeats=repeats, environment=profile | {"TMPDIR": str(scratch)})
        shutil.rmtree(scratch)
        print_row([layout, f"{run.seconds:.2f}", f"{run.written_megabytes:.0f}"])
