"""Choices, defaults and limits, written once for the engine and the QGIS dialogs.

QGIS imports this module into its own process, so it may use the standard library only.
The first of each set of choices is the default.
"""

from .core.limits import MAX_BANDS, MAX_CLUSTERS

NORMALIZATIONS = {
    "minmax": "Min-max",
    "trim": "Trimming",
    "mean": "Z-score about the mean",
    "median": "Z-score about the median",
    "mode": "Z-score about the mode",
    "l1": "1-norm",
    "l2": "2-norm",
    "linf": "Maximum norm",
    "rank": "Rank",
    "cosine": "Cosine",
    "none": "None",
}
TIES = {"dense": "Rank among distinct values", "average": "Mean rank of tied pixels"}
INITS = {"dbndi": "DBNDI (density-based)", "kmeans++": "k-means++", "random": "Random pixels"}
RECIPES = {"tuned": "Tuned", "paper": "As in the paper"}
DEVICES = {"auto": "Automatic", "cpu": "CPU", "cuda": "NVIDIA GPU", "mps": "Apple GPU"}
STATISTICS = {"model": "Those of the training scene", "scene": "Refitted on this scene"}
SPLITS = {"blocks": "Spatial blocks", "polygons": "Whole polygons", "random": "Random pixels"}
MATCHES = {
    "auto": "Automatic",
    "none": "By name or id",
    "onetoone": "Clusters, one to one",
    "majority": "Clusters, each to its commonest class",
}
SAMPLINGS = {
    "none": "Not a probability sample",
    "simple": "Simple random or systematic",
    "stratified": "Random, stratified by map class",
}
CLASSIFIERS = {
    "pca_knn": "PCA + KNN",
    "tsne_knn": "t-SNE + KNN",
    "cnn": "1-D CNN",
    "classify": "One-step classifier",
}
TORCH_BUILDS = {"cpu": "CPU (small)", "cuda": "NVIDIA GPU (several GB)", "none": "None (no CNN)"}

SEED = 0
PERCENTILE = 95.0
CLUSTERS = 8
STANDARDIZE = True
PERPLEXITY = 30.0
TSNE_COMPONENTS = 2
TSNE_SAMPLE_SIZE = 25_000
TRAIN_FRACTION = 0.5
RADIUS = 1
THRESHOLD = 0.5
SAMPLE_SCENE_SIZE = 200


# The values that numeric parameters may take, by name.
RANGES: dict[str, tuple[float, float]] = {
    "block_size": (0, 100_000),
    "buffer": (0, 10_000),
    "clusters": (0, MAX_CLUSTERS),
    "components": (0, MAX_BANDS),
    "epochs": (0, 100_000),
    "neighbors": (0, 1000),
    "percentile": (1, 100),
    "perplexity": (2, 200),
    "radius": (0, 50),
    "sample_size": (100, 200_000),
    "seed": (0, 2**31 - 1),
    "size": (32, 10_000),
    "threshold": (0, 1),
    "train_count": (0, 10**9),
    "train_fraction": (0.001, 0.999),
}
