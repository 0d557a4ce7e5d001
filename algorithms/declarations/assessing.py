"""Splitting labels, scoring maps, and comparing methods."""

from __future__ import annotations

from ...hsi_processing import options
from ..algorithm import Declaration
from ..layers import Raster, Training
from ..parameters import Choice, Number, RasterOutput, Switch
from .common import ASSESS, CLASS_MAP, CUBE, DEVICE, READING, SEED, SPLITTING, labels, report, table

TRAINING = Training(
    "TRAINING",
    "Model or training labels",
    "For a map that has lost its record of training pixels, as after Sieve, or that another tool "
    "made.",
    optional=True,
    filter="All files (*)",
)

ALL = [
    Declaration(
        "split_labels",
        "Split labels",
        ASSESS,
        "Divides labels into training and test pixels. By default they are kept apart in space, "
        "because neighbouring pixels are so alike that a random split flatters any map.",
        "train, test, validation, holdout, spatial blocks",
        [
            CUBE,
            *labels(),
            *SPLITTING,
            *READING,
            SEED,
            RasterOutput("TRAIN", "Training labels", "On the cube's grid, with the class names."),
            RasterOutput("TEST", "Test labels", "On the cube's grid, with the class names."),
        ],
        numbers={"TRAIN_PIXELS": "Training pixels", "TEST_PIXELS": "Test pixels"},
    ),
    Declaration(
        "accuracy",
        "Assess accuracy",
        ASSESS,
        "Scores any class map against reference labels. Pixels that its model was trained on are "
        "left out, and the intervals allow for neighbouring pixels erring together. From a "
        "probability sample it also estimates areas.",
        "confusion matrix, kappa, validation, area estimation, olofsson",
        [
            CLASS_MAP,
            *labels("Reference labels"),
            Choice(
                "MATCH",
                "Match classes",
                "Automatic is one to one for our cluster maps, and by name or id otherwise.",
                choices=options.MATCHES,
            ),
            Choice(
                "SAMPLING",
                "Sampling design",
                "For a probability sample, scores and areas are estimated for the whole map.",
                choices=options.SAMPLINGS,
            ),
            TRAINING,
            Switch(
                "INCLUDE_TRAINING",
                "Score training pixels too",
                "Makes the score too high. For comparing with papers that do so.",
                False,
                advanced=True,
            ),
            report(ticked=True),
            table(
                "MATRIX", "Confusion matrix", "Map classes in rows, reference classes in columns."
            ),
            table(
                "CLASSES",
                "Figures by class",
                "Accuracies, F1, IoU and areas, with their intervals.",
            ),
        ],
        numbers={
            "OA": "Overall accuracy",
            "AA": "Average accuracy",
            "KAPPA": "Kappa",
            "PIXELS": "Pixels scored",
            "OA_LOW": "Lower end of OA's 95% interval",
            "OA_HIGH": "Upper end of OA's 95% interval",
            "EXCLUDED": "Reference pixels left out as training pixels",
            "UNMAPPED": "Reference pixels where the map is nodata",
        },
    ),
    Declaration(
        "compare_maps",
        "Compare two maps",
        ASSESS,
        "Tests whether one map is really more accurate than another (McNemar), and shows where "
        "they disagree.",
        "mcnemar, significance, difference",
        [
            CLASS_MAP,
            Raster("OTHER", "Other map", "Of the same area, on any grid."),
            *labels("Reference labels"),
            TRAINING,
            report(ticked=True),
        ],
        numbers={
            "P_VALUE": "McNemar's exact p-value",
            "SPATIAL_P_VALUE": "The p-value that allows for clumped errors",
        },
    ),
    Declaration(
        "compare_normalizations",
        "Compare normalizations",
        ASSESS,
        "Clusters the labelled pixels by DBNDI k-means after each of the ten normalizations and "
        "after none, and scores each against the labels. This is the study of Naeini, Babadi and "
        "Homayouni in one run.",
        "benchmark, kmeans, paper",
        [
            CUBE,
            *labels(),
            Number(
                "CLUSTERS",
                "Clusters (0: as many as classes)",
                "Clusters are matched to classes one to one.",
                0,
            ),
            *READING,
            report(ticked=True),
            table("TABLE", "Table", "A row for each method."),
        ],
        texts={"BEST": "The method with the highest kappa"},
    ),
    Declaration(
        "compare_classifiers",
        "Compare classifiers",
        ASSESS,
        "Trains and scores PCA + KNN, t-SNE + KNN, the 1-D CNN and the one-step classifier on "
        "one split of the labels. The first three are the study of Hariharan et al. (2021).",
        "benchmark, knn, cnn, paper",
        [
            CUBE,
            *labels(),
            *SPLITTING,
            DEVICE,
            *READING,
            SEED,
            report(ticked=True),
            table("TABLE", "Table", "A row for each method."),
        ],
        texts={"BEST": "The method with the highest overall accuracy"},
    ),
]
