"""Groups, and the parameters that many algorithms have."""

from __future__ import annotations

from ...hsi_processing import options
from ..layers import Labels, Raster, RasterOrVector, SelectedOnly
from ..parameters import Choice, Field, FileOutput, Number, Parameter, RasterOutput, Switch, Text

# The toolbox sorts its groups by name, so they are numbered in the order of the work.
START = "1 Get started"
NORMALIZE = "2 Normalize"
FEATURES = "3 Extract features"
MAP = "4 Classify and cluster"
ASSESS = "5 Assess"

MODEL_FILTER = "HSI Toolbox models (*.hsimodel)"
CSV_FILTER = "CSV files (*.csv)"

CUBE = Raster("INPUT", "Cube", "A hyperspectral cube, or features from an earlier step.")
CLASS_MAP = Raster("INPUT", "Map", "Any raster of class ids.")
MASK = RasterOrVector(
    "MASK",
    "Mask",
    "Polygons, or a raster that is not zero inside. Limits the fit and the output.",
    optional=True,
    advanced=True,
    points=False,
)
BANDS = Text(
    "BANDS",
    "Bands to use",
    "Band numbers (1-103,109-149) or wavelengths (420-1340nm,1460-1790nm). Empty: all good bands.",
    optional=True,
    advanced=True,
)
SCHEDULER = Text(
    "SCHEDULER",
    "Dask scheduler",
    "The address of a Dask scheduler whose workers are to do the passes over blocks.",
    optional=True,
    advanced=True,
)
READING = [MASK, BANDS, SCHEDULER]
SEED = Number(
    "SEED", "Random seed", "The same seed gives the same result.", options.SEED, advanced=True
)
DEVICE = Choice(
    "DEVICE",
    "Device for the CNN",
    "Automatic takes a GPU where torch finds one.",
    advanced=True,
    choices=options.DEVICES,
)

MAP_OUTPUT = RasterOutput("OUTPUT", "Class map", "A GeoTIFF with class names and colours.")
CONFIDENCE = RasterOutput(
    "CONFIDENCE", "Confidence", "The probability of each pixel's class, from 0 to 1.", optional=True
)

SPLITTING = [
    Choice(
        "METHOD",
        "Split by",
        "Blocks keep test pixels away from training pixels. Polygons keep each connected patch "
        "whole. Random pixels give scores that are too high, and serve to compare with papers.",
        choices=options.SPLITS,
    ),
    Number(
        "TRAIN_FRACTION", "Share for training", "Of each class's pixels.", options.TRAIN_FRACTION
    ),
    Number(
        "TRAIN_COUNT",
        "Training pixels per class (0: use the share)",
        "At most half of a class is taken.",
        0,
    ),
    Number(
        "BUFFER",
        "Buffer in pixels",
        "Test pixels this near to a training pixel are dropped. Not set: as far as neighbours "
        "resemble each other, and none for random pixels.",
        optional=True,
        advanced=True,
    ),
    Number(
        "BLOCK_SIZE",
        "Block size in pixels (0: automatic)",
        "Automatic is four times the buffer.",
        0,
        advanced=True,
    ),
]


def labels(label: str = "Labels", optional: bool = False) -> list[Parameter]:
    return [
        Labels(
            "LABELS",
            label,
            "Polygons, points or a raster of class ids, in any CRS and on any grid.",
            optional=optional,
        ),
        Field(
            "FIELD",
            "Class field",
            "The column with the classes, text or numbers. Not needed for a raster.",
            optional=True,
        ),
        SelectedOnly(
            "SELECTED_ONLY",
            "Selected features only",
            "Use only the selected features of the labels.",
            False,
            advanced=True,
        ),
        Switch(
            "ZERO_IS_CLASS",
            "0 is a class",
            "In a label raster that declares no nodata, 0 means unlabelled unless this is on.",
            False,
            advanced=True,
        ),
    ]


def model(optional: bool = True) -> Parameter:
    text = (
        "Every stage from the raw cube to this result, for “Apply a model” to use on other scenes."
    )
    return FileOutput("MODEL", "Model", text, optional=optional, filter=MODEL_FILTER)


def report(ticked: bool = False) -> Parameter:
    return FileOutput(
        "REPORT",
        "Report",
        "A self-contained HTML page.",
        optional=True,
        filter="HTML files (*.html)",
        ticked=ticked,
    )


def table(name: str, label: str, text: str) -> Parameter:
    return FileOutput(name, label, text, optional=True, filter=CSV_FILTER)
