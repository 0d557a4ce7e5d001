"""Hyperspectral cubes to scored, georeferenced maps: the engine of HSI Toolbox.

Each step is imported on first use, so that a program pays only for the steps that it runs.
"""

from importlib import import_module
from typing import Any

from .core.errors import HsiError
from .core.runtime import settings
from .core.version import VERSION as __version__

STEPS = (
    "accuracy",
    "classify",
    "clean_map",
    "cluster",
    "compare_classifiers",
    "compare_maps",
    "compare_normalizations",
    "import_cube",
    "inspect",
    "kmeans",
    "mnf",
    "mosaic",
    "normalize",
    "pca",
    "predict",
    "sample_data",
    "spatial_features",
    "split_labels",
    "train_cnn",
    "train_knn",
    "tsne",
)
__all__ = ["HsiError", "__version__", "settings", *STEPS]


def __getattr__(name: str) -> Any:
    if name not in STEPS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".steps.{name}", __name__), name)


def __dir__() -> list[str]:
    return __all__
