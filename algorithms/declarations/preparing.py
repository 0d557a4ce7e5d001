"""Setting up, and getting a cube ready."""

from __future__ import annotations

from typing import Any

from ...hsi_processing import options
from ..algorithm import Declaration
from ..layers import Rasters
from ..parameters import Choice, File, Number, RasterOutput, Switch, Text, VectorOutput, VrtOutput
from .common import CUBE, READING, SEED, START, report


def _set_up(arguments: dict[str, Any], feedback: Any) -> dict[str, Any]:
    from ..setup import set_up

    return set_up(arguments, feedback)


ALL = [
    Declaration(
        "setup",
        "Set up the engine",
        START,
        "Installs the Python packages that HSI Toolbox needs, once. They go into a private "
        "folder in your QGIS profile (about 2 GB with torch), and QGIS's own Python is not "
        "changed. It is safe to cancel and to run again.",
        "install, packages, dependencies, pip",
        [
            Choice(
                "TORCH",
                "Build of torch, for training the CNN",
                "Everything else works without torch.",
                choices=options.TORCH_BUILDS,
            ),
            Switch(
                "DASK",
                "Install Dask, for clusters",
                "Needed only with a Dask scheduler.",
                False,
                advanced=True,
            ),
            File(
                "WHEELS",
                "Folder of wheels",
                "For a computer with no internet: install from here alone.",
                optional=True,
                advanced=True,
            ),
            File(
                "BASE_PYTHON",
                "Python to build on",
                "Version 3.10 or later. Empty: QGIS's own.",
                optional=True,
                advanced=True,
                filter="All files (*)",
            ),
        ],
        texts={"PYTHON": "The engine's Python"},
        run=_set_up,
    ),
    Declaration(
        "sample_data",
        "Create sample data",
        START,
        "Makes a synthetic scene of fields, woods and water, with labelled polygons, to try "
        "every step on. Its pixels are noisy mixtures of made-up spectra, with wavelengths and a "
        "CRS. The class field is “class”.",
        "example, demo, synthetic, tutorial",
        [
            Number(
                "SIZE",
                "Width and height in pixels",
                "The scene has 120 bands.",
                options.SAMPLE_SCENE_SIZE,
            ),
            SEED,
            RasterOutput("OUTPUT", "Sample cube", "Reflectance, as scaled integers."),
            VectorOutput("LABELS", "Sample labels", "Polygons inside some of the parcels."),
        ],
    ),
    Declaration(
        "inspect",
        "Inspect a cube",
        START,
        "Gives a first look at a cube. The report has a colour picture, the mean spectrum, the "
        "signal-to-noise ratio by band, and what the other steps will leave out and why.",
        "quicklook, noise, bad bands, statistics, snr",
        [CUBE, *READING, report(ticked=True)],
        numbers={"GOOD_BANDS": "Bands in use", "VALID_PIXELS": "Valid pixels"},
        texts={"BAND_LIST": "Bands in use, as BANDS takes them"},
    ),
    Declaration(
        "import_cube",
        "Import a MATLAB or NumPy array",
        START,
        "Converts a .mat or .npy file to a GeoTIFF. Benchmark scenes such as Indian Pines, "
        "Salinas and Pavia, and their labels, are distributed like that.",
        "mat, npy, convert, benchmark",
        [
            File(
                "INPUT",
                "Array file",
                "Rows × columns × bands, or rows × columns.",
                filter="Arrays (*.mat *.npy)",
            ),
            Text(
                "VARIABLE",
                "Variable",
                "Needed only where a .mat file holds several arrays.",
                optional=True,
            ),
            RasterOutput("OUTPUT", "Imported raster", "A GeoTIFF with the array's own data type."),
        ],
    ),
    Declaration(
        "mosaic",
        "Mosaic cubes",
        START,
        "Joins tiles or flight lines of one sensor into a virtual raster, so that one model can "
        "be fitted on them all. It keeps wavelengths, scales and bad-band flags, and the other "
        "steps skip the space between the tiles.",
        "vrt, merge, campaign, tiles, flight lines",
        [
            Rasters(
                "INPUTS",
                "Cubes",
                "The first gives the grid. Where they overlap, the later one counts.",
            ),
            VrtOutput("OUTPUT", "Mosaic", "A .vrt file that refers to the cubes."),
        ],
    ),
]
