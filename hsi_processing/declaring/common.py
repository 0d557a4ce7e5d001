"""The toolbox's groups, and the parameters that many steps have."""

from typing import Annotated, TypedDict

from ..core.legend import Symbology
from . import kinds
from .types import Client, FilePath, LayerSource, RasterSource

# The toolbox sorts its groups by name, so they are numbered in the order of the work.
START = "1 Get started"
NORMALIZE = "2 Normalize"
FEATURES = "3 Extract features"
MAP = "4 Classify and cluster"
ASSESS = "5 Assess"
DELIVER = "6 Finish a map"
MATERIALS = "7 Libraries and unmixing"

MODEL_FILTER = "HSI Toolbox models (*.hsimodel)"
CSV_FILTER = "CSV files (*.csv)"
HTML_FILTER = "HTML files (*.html)"
DEVICES = {"auto": "Automatic", "cpu": "CPU", "cuda": "NVIDIA GPU", "mps": "Apple GPU"}
DEVICE = "auto"
SEED = 0
STANDARDIZE = True

CubeInput = Annotated[
    RasterSource, kinds.Raster("Cube", "A hyperspectral cube, or features from an earlier step.")
]
MapInput = Annotated[RasterSource, kinds.ClassMap("Map", "Any raster of class ids.")]
ConfidenceInput = Annotated[
    RasterSource | None, kinds.Raster("Confidence", "From the step that made the map.")
]
MaskInput = Annotated[
    LayerSource | None,
    kinds.Mask(
        "Mask",
        "Polygons, or a raster that is not zero inside. Limits the fit and the output.",
        advanced=True,
    ),
]
Bands = Annotated[
    str | None,
    kinds.BandList(
        "Bands to use",
        "Band numbers (1-103,109-149) or wavelengths (420-1340nm,1460-1790nm). "
        "Empty: all good bands.",
        advanced=True,
    ),
]
Scheduler = Annotated[
    str | Client | None,
    kinds.Address(
        "Dask scheduler",
        "The address of a Dask scheduler whose workers are to do the passes over blocks.",
        advanced=True,
    ),
]
# Scripts may pass a scheduler to every step, but a dialog offers it only where it has an effect.
UnusedScheduler = Annotated[
    str | Client | None,
    kinds.Address("Dask scheduler", "This step gives its workers nothing to do.", in_qgis=False),
]
Seed = Annotated[
    int,
    kinds.Number(
        "Random seed", "The same seed gives the same result.", low=0, high=2**31 - 1, advanced=True
    ),
]
Device = Annotated[
    str,
    kinds.Choice(
        "Device for the CNN",
        "Automatic takes a GPU if a small trial works on it.",
        choices=DEVICES,
        advanced=True,
    ),
]
Standardize = Annotated[
    bool, kinds.Switch("Standardize the bands first", "Gives every band the same weight.")
]

LABELS_HELP = "Polygons, points or a raster of class ids, in any CRS and on any grid."
LabelsInput = Annotated[LayerSource, kinds.Labels("Labels", LABELS_HELP)]
TrainingInput = Annotated[
    LayerSource, kinds.Labels("Labels", f"{LABELS_HELP} Or a spectral library.")
]
ReferenceInput = Annotated[LayerSource, kinds.Labels("Reference labels", LABELS_HELP)]
LIBRARY_HELP = (
    "ENVI's .sli, EnMAP-Box's GeoPackage or GeoJSON, a table, or USGS or ECOSTRESS text files, "
    "singly or as a folder."
)
LibraryField = Annotated[
    str | None,
    kinds.Text("Class field", "It groups the library's spectra. Empty: each name is a material."),
]


class LabelOptions(TypedDict, total=False):
    """How labels are read; see `LabelSource`. Each is off or empty unless it is given."""

    field: Annotated[
        str | None,
        kinds.Field(
            "Class field", "The column with the classes, text or numbers. Not needed for a raster."
        ),
    ]
    zero_is_class: Annotated[
        bool,
        kinds.Switch(
            "0 is a class",
            "In a label raster, 0 is unlabelled unless this is on, or another value plainly is.",
            advanced=True,
        ),
    ]
    numbers_are_classes: Annotated[
        bool,
        kinds.Switch(
            "The numbers are classes",
            "Otherwise, ones that look like measurements are refused.",
            advanced=True,
        ),
    ]
    symbology: Annotated[
        Symbology | None,
        kinds.Dictionary(
            "Names and colours",
            'By the value of a class, as in {1: ("Water", "#2f7ed8")}.',
            in_qgis=False,  # there they come from the layer's style
        ),
    ]


OutputPath = FilePath | None
MapOutput = Annotated[
    OutputPath, kinds.RasterOutput("Class map", "A GeoTIFF with class names and colours.")
]
ClustersOutput = Annotated[
    OutputPath, kinds.RasterOutput("Cluster map", "Clusters are numbered from 1.")
]
ConfidenceOutput = Annotated[
    OutputPath | bool,
    kinds.RasterOutput(
        "Confidence", "The probability of each pixel's class, from 0 to 1.", optional=True
    ),
]
ProbabilitiesOutput = Annotated[
    OutputPath | bool, kinds.RasterOutput("Probabilities", "A band for each class.", optional=True)
]
UncertaintyOutput = Annotated[
    OutputPath | bool,
    kinds.RasterOutput(
        "Uncertainty", "Of each quantity: half the width of its 90% interval.", optional=True
    ),
]
MODEL_HELP = (
    "Every stage from the raw cube to this result, for “Apply a model” to use on other scenes."
)
ModelOutput = Annotated[
    OutputPath, kinds.ModelOutput("Model", MODEL_HELP, filter=MODEL_FILTER, optional=True)
]
MainModelOutput = Annotated[OutputPath, kinds.ModelOutput("Model", MODEL_HELP, filter=MODEL_FILTER)]
REPORT_HELP = "A self-contained HTML page."
ReportOutput = Annotated[
    OutputPath, kinds.FileOutput("Report", REPORT_HELP, filter=HTML_FILTER, optional=True)
]
MainReportOutput = Annotated[
    OutputPath,
    kinds.FileOutput("Report", REPORT_HELP, filter=HTML_FILTER, optional=True, ticked=True),
]
TableOutput = Annotated[
    OutputPath,
    kinds.FileOutput("Table", "A row for each method.", filter=CSV_FILTER, optional=True),
]

SPLITS = {
    "blocks": "Spatial blocks",
    "polygons": "Whole polygons",
    "random": "Random pixels",
    "auto": "Automatic",
}
SplitMethod = Annotated[
    str,
    kinds.Choice(
        "Split by",
        "Automatic tests on new ground: whole patches, or separate regions where the labels are "
        "wall to wall. Blocks and random pixels test other parts of the same patches, which is "
        "far easier, and serve to compare with papers.",
        choices=SPLITS,
    ),
]
TrainFraction = Annotated[
    float, kinds.Number("Share for training", "Of each class's pixels.", low=0.001, high=0.999)
]
TrainCount = Annotated[
    int,
    kinds.Number(
        "Training pixels per class (0: use the share)",
        "At most half of a class is taken.",
        low=0,
        high=10**9,
    ),
]
Buffer = Annotated[
    float | None,
    kinds.Number(
        "Buffer in pixels",
        "Test pixels this near to a training pixel are dropped. Not set: as far as neighbours "
        "resemble each other, and none for random pixels.",
        low=0,
        high=10_000,
        advanced=True,
    ),
]
BlockSize = Annotated[
    int,
    kinds.Number(
        "Block size in pixels (0: automatic)",
        "For a split by blocks, which giving it implies. Automatic is four times the buffer.",
        low=0,
        high=100_000,
        advanced=True,
    ),
]
