"""The kinds of stage that a model file may hold."""

from importlib import import_module

from ..core.stage import Stage
from ..declaring.types import FilePath
from ..io.model_file import Model, read_model, write_model

# The only classes that a file can ask for. Each module is imported when a model needs it.
STAGES = {
    "selection": ("core.selection", "Selection"),
    "projection": ("features.projection", "Projection"),
    "scaling": ("features.scaling", "Scaling"),
    "cosine": ("features.scaling", "Cosine"),
    "rank": ("features.rank", "Rank"),
    "placement": ("features.tsne.placement", "Placement"),
    "smoothing": ("features.smoothing", "Smoothing"),
    "resampling": ("features.resampling", "Resampling"),
    "spectral_filter": ("features.spectral_filters", "SpectralFilter"),
    "kernel_ridge": ("learning.kernel_ridge", "KernelRidge"),
    "blend": ("learning.blend", "BlendClassifier"),
    "forest": ("learning.forest", "Forest"),
    "softmax": ("learning.softmax", "Softmax"),
    "centres": ("clustering.kmeans", "Centres"),
    "knn": ("learning.knn", "Knn"),
    "cnn": ("learning.cnn.network", "Cnn"),
    "matcher": ("materials.matching", "Matcher"),
    "linear_mixture": ("materials.unmixing", "LinearMixture"),
    "learnt_mixture": ("materials.mixtures", "LearntMixture"),
    "largest_fraction": ("materials.unmixing", "LargestFraction"),
    "shape_projection": ("features.shapes", "ShapeProjection"),
    "linear": ("learning.pls", "Linear"),
    "forest_regressor": ("learning.forest", "ForestRegressor"),
    "blend_regressor": ("learning.blend", "BlendRegressor"),
    "quantities": ("learning.quantities", "Quantities"),
    "uncertainty": ("learning.uncertainty", "Uncertainty"),
}


def stage_class(kind: str) -> type[Stage] | None:
    if kind not in STAGES:
        return None
    module, name = STAGES[kind]
    return getattr(import_module(f"..{module}", __package__), name)


def load_model(source: FilePath | Model) -> Model:
    return source if isinstance(source, Model) else read_model(source, stage_class)


def save_model(path: FilePath | None, model: Model) -> Model:
    """Writes the model if it was asked for, and returns it."""
    if path:
        write_model(path, model)
    return model
