"""Which files make up a dataset: all that an input depends on, and what an old output owns."""

import glob
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from ..core.errors import HsiError
from .band_tags import read_bands
from .dataset import can_open, open_raster
from .model_file import is_stage_file, stage_file
from .tags import Tags

# After a file's whole name, as in scene.tif.ovr. They can belong to nothing else.
NAME_SUFFIXES = (
    ".aux.xml", ".ovr", ".ovr.aux.xml", ".msk", ".msk.ovr", ".vat.dbf", ".vat.cpg", "-wal", "-shm",
)  # fmt: skip
# In place of a file's own suffix, as in scene.tfw. Datasets of one stem may share them.
TIFF_WORLD_FILES = (".tfw", ".tifw", ".tiffw")
RASTER_PARTS = (*TIFF_WORLD_FILES, ".wld", ".aux", ".rrd", ".rpb", ".qml", ".qmd")
SHAPEFILE_PARTS = (".dbf", ".shx", ".prj", ".qpj", ".cpg", ".qix", ".sbn", ".sbx")
OTHER_PARTS = (".hdr", ".sta", ".csvt", ".xsd", ".gfs")
STEM_SUFFIXES = (*RASTER_PARTS, *SHAPEFILE_PARTS, *OTHER_PARTS)
MAPINFO_PARTS = (".dat", ".map", ".id", ".ind", ".mid")
GEOTIFFS = (".tif", ".tiff")


def dependencies(sources: Iterable[Any]) -> set[Path]:
    """Every file that some inputs are read from, through any depth of VRTs, with side files."""
    found: set[Path] = set()
    pending = [name for source in sources for name in _names_of(source)]
    visited = set()
    while pending:
        name = pending.pop()
        if name in visited:
            continue
        visited.add(name)
        with suppress(OSError):  # a database's address can be too long for a path
            for path in _paths_in(name):
                found.update(_with_side_files(path))
        # What is no raster is a vector layer or a model; if neither, the step will say so.
        with suppress(HsiError, OSError), open_raster(name) as dataset:
            pending += dataset.files
    return found


def _names_of(source: Any) -> list[str]:
    if isinstance(source, str | os.PathLike):
        return [os.fspath(source)]
    if isinstance(source, list | tuple):
        return [name for item in source for name in _names_of(item)]
    if hasattr(source, "geometry"):
        return []
    if hasattr(source, "dims"):  # a DataArray knows the file that it was opened from
        return _names_of(source.encoding.get("source"))
    if hasattr(source, "src_dataset"):  # a WarpedVRT
        return _names_of(source.src_dataset)
    return [source.name] if hasattr(source, "read") else []


def _paths_in(name: str) -> Iterator[Path]:
    """The files behind a.gpkg|layername=b, NETCDF:"a.nc":b or /vsizip/a.zip/b."""
    plain = name.split("|")[0]
    candidates = [plain]
    candidates += re.findall(r"[\"']([^\"']+)[\"']", name)
    if plain.startswith("file:"):
        from urllib.request import url2pathname  # slow to import

        candidates.append(url2pathname(urlparse(plain).path))
    if plain.startswith("/vsi"):
        inner = Path(re.sub(r"^(/vsi\w+/)+", "", plain))
        candidates += [str(path) for path in (inner, *inner.parents) if path.is_file()]
    for path in map(Path, filter(None, candidates)):
        if path.is_file():
            yield path
        elif path.is_dir():  # such as a geodatabase
            yield from filter(Path.is_file, path.iterdir())


def _with_side_files(path: Path) -> list[Path]:
    suffixes: tuple[str, ...] = STEM_SUFFIXES
    if path.suffix.lower() in (".tab", ".mif"):
        suffixes += MAPINFO_PARTS
    if path.with_suffix(".sli").is_file():  # a library's data, and its table of classes
        suffixes += (".sli", ".csv")
    by_name = _by_name(path, (*NAME_SUFFIXES, ".hdr", ".xml"))
    if path.suffix.lower() == ".vrt":  # GDAL lists no file that only a mask band reads
        by_name += path.parent.glob(glob.escape(path.name) + ".*.mask.tif")
    return [path, *by_name, *_by_stem(path, suffixes), *_own_stage_file(path)]


def _by_name(path: Path, suffixes: Iterable[str]) -> list[Path]:
    return [side for suffix in suffixes if (side := Path(f"{path}{suffix}")).is_file()]


def _same_stem(path: Path) -> list[Path]:
    beside = path.parent.glob(glob.escape(path.stem) + "*")
    return [other for other in beside if other.stem == path.stem and other.name != path.name]


def _by_stem(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    return [other for other in _same_stem(path) if other.suffix.lower() in suffixes]


def _own_stage_file(raster: Path) -> list[Path]:
    """A user may give a model that name too. It is the raster's only if the raster needs one."""
    if not (stage_file(raster).is_file() and can_open(str(raster))):
        return []
    with open_raster(raster) as dataset:
        has_features = any(band.fingerprint for band in read_bands(dataset))
        needs_one = has_features and not Tags.from_gdal(dataset.tags()).stages
    return [stage_file(raster)] if needs_one else []


def is_left_over(side_file: Path, output: Path) -> bool:
    """Whether a file is the stage file of an earlier output that the user has deleted."""
    return side_file == stage_file(output) and not output.exists() and is_stage_file(side_file)


def owned_by(output: Path) -> list[Path]:
    """The side files of whatever is at an output's path now, which would misdescribe a new one."""
    suffix = output.suffix.lower()
    owned = _by_name(output, NAME_SUFFIXES)
    if suffix == ".shp" and output.exists():
        owned += _by_stem(output, SHAPEFILE_PARTS)
    if suffix in (*GEOTIFFS, ".vrt"):
        owned += _own_stage_file(output) + _own_raster_parts(output)
    if suffix == ".vrt" and can_open(str(output)):
        of_tiles = re.escape(output.name) + r"\.\d+(\.mask|\.warped)?\.(vrt|tif)"  # a mosaic's
        owned += [path for path in dependencies([output]) if re.fullmatch(of_tiles, path.name)]
    return owned


def _own_raster_parts(raster: Path) -> list[Path]:
    parts = _by_stem(raster, RASTER_PARTS)
    if not parts:
        return []
    others = [other for other in _same_stem(raster) if other.suffix.lower() not in STEM_SUFFIXES]

    def is_own(part: Path) -> bool:
        suffix = part.suffix.lower()
        if suffix in TIFF_WORLD_FILES:
            is_only_tiff = not any(other.suffix.lower() in GEOTIFFS for other in others)
            return raster.suffix.lower() in GEOTIFFS and is_only_tiff
        if not raster.exists() or any(can_open(str(other)) for other in others):
            return False
        if suffix == ".qml":  # a vector layer of the same stem may own it
            return b"<rasterrenderer" in part.read_bytes()
        return suffix != ".qmd"  # the user's own description, which may still hold

    return list(filter(is_own, parts))


def layers_in(path: Path) -> list[str]:
    """Of an existing GeoPackage, which may hold a whole project's data."""
    if path.suffix.lower() != ".gpkg" or not path.is_file():
        return []
    address = f"{path.as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
        query = "SELECT table_name FROM gpkg_contents WHERE table_name != 'layer_styles'"
        return [name for (name,) in database.execute(query)]
    return []


def owner_of(path: Path) -> Path | None:
    """The dataset that an existing file is a part of, if it is one."""
    if path.suffix.lower() not in STEM_SUFFIXES or not path.exists():
        return None
    others = (other for other in _same_stem(path) if other.suffix.lower() not in STEM_SUFFIXES)
    return next(others, None)
