"""Hyperspectral cubes to scored, georeferenced maps: the engine of HSI Toolbox.

Each step is imported on first use, so that a program pays only for the steps that it runs.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .core.errors import HsiError as HsiError
from .core.runtime import settings as settings
from .core.version import VERSION

__version__ = VERSION
STEPS = tuple(sorted(path.stem for path in Path(__file__).with_name("steps").glob("[a-z]*.py")))

if TYPE_CHECKING:  # what editors and mypy see
    from .io.in_memory import Raster as Raster
    from .io.model_file import Model as Model
    from .steps.accuracy import accuracy as accuracy
    from .steps.classify import classify as classify
    from .steps.clean_map import clean_map as clean_map
    from .steps.cluster import cluster as cluster
    from .steps.compare_classifiers import compare_classifiers as compare_classifiers
    from .steps.compare_maps import compare_maps as compare_maps
    from .steps.compare_normalizations import compare_normalizations as compare_normalizations
    from .steps.composite import composite as composite
    from .steps.filter_spectra import filter_spectra as filter_spectra
    from .steps.import_cube import import_cube as import_cube
    from .steps.inspect import inspect as inspect
    from .steps.kmeans import kmeans as kmeans
    from .steps.match import match as match
    from .steps.merge_classes import merge_classes as merge_classes
    from .steps.mnf import mnf as mnf
    from .steps.mosaic import mosaic as mosaic
    from .steps.normalize import normalize as normalize
    from .steps.pca import pca as pca
    from .steps.predict import predict as predict
    from .steps.regress import regress as regress
    from .steps.resample import resample as resample
    from .steps.review_labels import review_labels as review_labels
    from .steps.sample_data import sample_data as sample_data
    from .steps.sample_points import sample_points as sample_points
    from .steps.spatial_features import spatial_features as spatial_features
    from .steps.spectra import spectra as spectra
    from .steps.split_labels import split_labels as split_labels
    from .steps.train_cnn import train_cnn as train_cnn
    from .steps.train_knn import train_knn as train_knn
    from .steps.tsne import tsne as tsne
    from .steps.unmix import unmix as unmix
    from .steps.vectorize import vectorize as vectorize
else:
    _MODULES = {"Model": ".io.model_file", "Raster": ".io.in_memory"}
    _MODULES |= {name: f".steps.{name}" for name in STEPS}
    __all__ = ["HsiError", "__version__", "settings"]
    __all__ += _MODULES

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULES[name], __name__), name)

    def __dir__() -> list[str]:
        return __all__
