"""Classifying, clustering, and applying a model."""

from __future__ import annotations

from ...hsi_processing import options
from ..algorithm import Declaration
from ..layers import Raster
from ..parameters import Choice, File, Number, RasterOutput
from .common import (
    CLASS_MAP,
    CONFIDENCE,
    CUBE,
    DEVICE,
    MAP,
    MAP_OUTPUT,
    MODEL_FILTER,
    READING,
    SEED,
    labels,
    model,
    report,
)

CLUSTER_MAP = RasterOutput("OUTPUT", "Cluster map", "Clusters are numbered from 1.")

ALL = [
    Declaration(
        "classify",
        "Classify (one step)",
        MAP,
        "Makes the best map that we can from a cube and labels, with nothing to tune. It chooses "
        "spectral and spatial features and a classifier from the labels alone. Its report scores "
        "the map on blocks of labels that had no say in that choice.",
        "supervised, automatic, land cover, classification",
        [CUBE, *labels(), *READING, SEED, MAP_OUTPUT, CONFIDENCE, model(), report(ticked=True)],
    ),
    Declaration(
        "cluster",
        "Cluster (one step)",
        MAP,
        "Groups a cube's pixels into materials, with no labels and nothing to tune. It smooths "
        "as much as the scene bears, and can suggest the number of clusters.",
        "unsupervised, automatic, segmentation",
        [
            CUBE,
            Number(
                "CLUSTERS",
                "Clusters (0: suggested)",
                "The report plots the evidence for a suggested number.",
                0,
            ),
            *READING,
            SEED,
            CLUSTER_MAP,
            model(),
            report(ticked=True),
        ],
        numbers={"CLUSTER_COUNT": "Clusters"},
    ),
    Declaration(
        "kmeans",
        "K-means (DBNDI)",
        MAP,
        "Clusters every valid pixel by k-means. Started by DBNDI, from dense pixels that lie far "
        "apart, it gives the same map on every run.",
        "unsupervised, cluster, kmeans",
        [
            CUBE,
            Number("CLUSTERS", "Clusters", "How many to find.", options.CLUSTERS),
            Choice(
                "INIT", "Start from", "How the first centres are chosen.", choices=options.INITS
            ),
            *READING,
            SEED,
            CLUSTER_MAP,
            model(),
            report(),
        ],
        numbers={"SSE": "Sum of squared errors", "ITERATIONS": "Iterations"},
    ),
    Declaration(
        "train_knn",
        "Train KNN",
        MAP,
        "Trains a k-nearest-neighbours classifier, usually on PCA or t-SNE. The model includes "
        "the steps that made its input, so “Apply a model” can use it on a raw cube.",
        "supervised, nearest neighbours, neighbors",
        [
            CUBE,
            *labels(),
            Number(
                "NEIGHBORS",
                "Neighbours (0: by cross-validation)",
                "Cross-validation is grouped in space, inside these labels.",
                0,
            ),
            *READING,
            SEED,
            model(optional=False),
            report(),
        ],
    ),
    Declaration(
        "train_cnn",
        "Train 1-D CNN",
        MAP,
        "Trains the spectral convolutional network of Hu et al. (2015). Part of the labels is "
        "held back for validation. Training needs torch; applying the model does not.",
        "supervised, deep learning, neural network, torch",
        [
            CUBE,
            *labels(),
            Choice(
                "RECIPE",
                "Recipe",
                "The same network, trained by the paper's plain gradient descent, or faster and "
                "better.",
                choices=options.RECIPES,
            ),
            Number(
                "EPOCHS", "Epochs (0: automatic)", "The most passes over the training pixels.", 0
            ),
            DEVICE,
            *READING,
            SEED,
            model(optional=False),
            report(),
        ],
    ),
    Declaration(
        "predict",
        "Apply a model",
        MAP,
        "Applies any HSI Toolbox model to a cube. It finds the model's bands by wavelength, runs "
        "every stage that the input has not been through, and warns when the scene is unlike the "
        "training scene.",
        "predict, inference, map, transfer",
        [
            CUBE,
            File("MODEL", "Model", "A .hsimodel file from any step.", filter=MODEL_FILTER),
            Choice(
                "STATISTICS",
                "Band statistics",
                "Refit them for a scene of the same kinds of ground under other light or "
                "calibration, but not for a part of a scene.",
                choices=options.STATISTICS,
            ),
            DEVICE,
            *READING,
            RasterOutput(
                "OUTPUT", "Map", "Classes or clusters; features, for a model that ends in those."
            ),
            CONFIDENCE,
            RasterOutput("PROBABILITIES", "Probabilities", "A band for each class.", optional=True),
        ],
        numbers={"UNFAMILIAR": "Share of pixels outside the training scene's spread"},
    ),
    Declaration(
        "clean_map",
        "Clean a map",
        MAP,
        "Removes speckle with a majority filter, and can blank the pixels of low confidence. The "
        "legend and the record of training pixels are kept.",
        "majority filter, sieve, smooth, threshold, post-processing",
        [
            CLASS_MAP,
            Number(
                "RADIUS",
                "Radius in pixels (0: no filter)",
                "1 is a window of 3 × 3. On a tie a pixel keeps its class.",
                options.RADIUS,
            ),
            Raster("CONFIDENCE", "Confidence", "From the step that made the map.", optional=True),
            Number(
                "THRESHOLD",
                "Lowest confidence to keep",
                "Pixels below it become nodata, and have no vote.",
                options.THRESHOLD,
            ),
            RasterOutput("OUTPUT", "Cleaned map", "With the same classes."),
        ],
    ),
]
