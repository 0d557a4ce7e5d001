"""Normalizations and feature extraction."""

from __future__ import annotations

from ...hsi_processing import options
from ..algorithm import Declaration
from ..parameters import Choice, Number, RasterOutput, Switch
from .common import CUBE, FEATURES, NORMALIZE, READING, SEED, labels, model, report

FORMULAS = {
    "minmax": "Scales each band from 0 at its minimum to 1 at its maximum.",
    "trim": "Clips each band at a high percentile, and divides by that value.",
    "mean": "Subtracts each band's mean, and divides by its standard deviation.",
    "median": "Subtracts each band's median, and divides by its standard deviation.",
    "mode": "Subtracts each band's commonest value, and divides by its standard deviation.",
    "l1": "Divides each band by the sum of its absolute values.",
    "l2": "Divides each band by the root of its sum of squares.",
    "linf": "Divides each band by its largest absolute value.",
    "rank": "Replaces each value by its rank in its band, up to 1.",
    "cosine": "Divides each pixel's spectrum by its length, so that only its shape counts, and "
    "not its brightness.",
}
EXTRAS = {
    "rank": Choice(
        "TIES",
        "Ties, for rank",
        "How equal values are ranked.",
        advanced=True,
        choices=options.TIES,
    ),
    "trim": Number(
        "PERCENTILE",
        "Percentile, for trimming",
        "Values above it are clipped.",
        options.PERCENTILE,
        advanced=True,
    ),
}
KEPT = " Band positions, names and wavelengths are kept."
NORMALIZED = [
    RasterOutput("OUTPUT", "Normalized cube", "Bands that were left out stay in place, as nodata."),
    model(),
]
STANDARDIZE = Switch(
    "STANDARDIZE",
    "Standardize the bands first",
    "Gives every band the same weight.",
    options.STANDARDIZE,
)

ALL = [
    Declaration(
        "normalize",
        "Normalize",
        NORMALIZE,
        "Rescales a cube by one of ten methods, from statistics of all its valid pixels." + KEPT,
        "scale, standardize, preprocess",
        [
            CUBE,
            Choice(
                "METHOD",
                "Method",
                "“Compare normalizations” finds the one that clusters a scene best.",
                choices=options.NORMALIZATIONS,
            ),
            *EXTRAS.values(),
            *READING,
            *NORMALIZED,
        ],
    ),
    *(
        Declaration(
            "normalize",
            f"Normalize: {options.NORMALIZATIONS[method].lower()}",
            NORMALIZE,
            formula + KEPT,
            f"scale, preprocess, {method}",
            [CUBE, *([EXTRAS[method]] if method in EXTRAS else []), *READING, *NORMALIZED],
            fixed={"method": method},
            suffix=method,
        )
        for method, formula in FORMULAS.items()
    ),
    Declaration(
        "pca",
        "Principal components (PCA)",
        FEATURES,
        "Reduces a cube to the few combinations of bands that vary most. They are fitted on "
        "every valid pixel.",
        "dimensionality reduction, scree, eigenvalues",
        [
            CUBE,
            Number(
                "COMPONENTS",
                "Components (0: automatic)",
                "Automatic keeps those with an eigenvalue above the mean, and at least three.",
                0,
            ),
            STANDARDIZE,
            *READING,
            RasterOutput("OUTPUT", "Principal components", "A band for each component."),
            model(),
            report(),
        ],
    ),
    Declaration(
        "mnf",
        "Minimum noise fraction (MNF)",
        FEATURES,
        "Reduces a cube to the combinations of bands with the best signal-to-noise ratio. Noise "
        "is measured from the differences between neighbouring pixels, so it suits scenes with "
        "even areas.",
        "dimensionality reduction, denoise, noise-adjusted",
        [
            CUBE,
            Number(
                "COMPONENTS",
                "Components (0: automatic)",
                "Automatic keeps those with more signal than noise, and at least three.",
                0,
            ),
            *READING,
            RasterOutput(
                "OUTPUT", "MNF components", "A band for each component, in units of noise."
            ),
            model(),
            report(),
        ],
    ),
    Declaration(
        "tsne",
        "t-SNE",
        FEATURES,
        "Gives each pixel coordinates in which similar spectra lie close together. A large scene "
        "is fitted on a sample, and its other pixels, like those of a second scene, are placed "
        "in the same space.",
        "embedding, manifold, dimensionality reduction, scatter plot, tsne",
        [
            CUBE,
            Number(
                "PERPLEXITY",
                "Perplexity",
                "About how many neighbours each pixel attends to.",
                options.PERPLEXITY,
            ),
            Number(
                "COMPONENTS",
                "Dimensions",
                "From 1 to 3. Three are much slower than two.",
                options.TSNE_COMPONENTS,
            ),
            STANDARDIZE,
            *labels("Labels, to colour the report's plot", optional=True),
            Number(
                "SAMPLE_SIZE",
                "Most pixels to fit",
                "Up to this many, every pixel is embedded.",
                options.TSNE_SAMPLE_SIZE,
                advanced=True,
            ),
            *READING,
            SEED,
            RasterOutput("OUTPUT", "t-SNE coordinates", "A band for each dimension."),
            model(),
            report(),
        ],
        numbers={"KL": "Kullback-Leibler divergence"},
    ),
    Declaration(
        "spatial_features",
        "Spatial features",
        FEATURES,
        "Smooths a raster at several scales without crossing its edges, and stacks the results, "
        "so that a classifier sees each pixel's surroundings. A cube of many bands is first "
        "reduced by MNF.",
        "edge-preserving, smoothing, texture, context, filter",
        [
            CUBE,
            *READING,
            RasterOutput("OUTPUT", "Spatial features", "The components at each scale."),
            model(),
        ],
    ),
]
