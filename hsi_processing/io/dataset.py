"""Opening a raster by any name that a user may know it by."""

import os
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import rasterio
import rasterio.shutil
from rasterio.errors import RasterioIOError
from rasterio.vrt import WarpedVRT

from ..core.errors import HsiError, UnopenableRaster
from ..core.runtime import current
from .side_metadata import dlr
from .side_metadata.envi_header import EnviHeader

T = TypeVar("T")


def raster_name(source: Any) -> str:
    """The name by which GDAL opens a path or an open dataset, from any thread."""
    if isinstance(source, WarpedVRT):
        name = f"/vsimem/{uuid.uuid4().hex}.vrt"
        rasterio.shutil.copy(source, name, driver="VRT")
        return name
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else source.name
    path = Path(name)
    if not path.exists():
        return name  # such as NETCDF:"scene.nc":reflectance, or /vsizip/...
    if path.suffix.lower() == ".hdr" and (header := EnviHeader.read(path)):
        path = header.data_file()  # GDAL does not open the header itself
    return str((dlr.image_of(path) or path).absolute())


def setting_for(name: str, by_source: Mapping[str, T]) -> T | None:
    """What QGIS has said of a raster, under the name by which QGIS knows it."""
    for source, setting in by_source.items():
        with suppress(HsiError):  # it is another input's, and that one will say so
            if raster_name(source) == name:
                return setting
    return None


def title_of(name: str) -> str:
    """What messages and reports call a raster: its layer in QGIS, or else its file."""
    return setting_for(name, current().titles) or Path(name).name


def open_raster(source: Any) -> rasterio.DatasetReader:
    """Opens a raster for reading. A container, such as a NetCDF file, gives its only cube."""
    name = raster_name(source)
    try:
        dataset = rasterio.open(name)
    except RasterioIOError as error:
        has_prefix = ":" in name[2:] or name.startswith("/vsi")  # a drive letter is none
        if not has_prefix and not Path(name).exists():
            raise HsiError(f"{name} does not exist: check the path.") from None
        raise UnopenableRaster(f"{name} cannot be opened as a raster: {error}", name) from None
    if dataset.count:
        return dataset
    with dataset:
        return _only_cube(name, dataset.subdatasets)


def _only_cube(container: str, names: list[str]) -> rasterio.DatasetReader:
    def is_cube(name: str) -> bool:
        with rasterio.open(name) as part:
            return bool(part.count > 1)

    cubes = list(filter(is_cube, names))
    if len(cubes) == 1:
        return rasterio.open(cubes[0])
    examples = cubes or names or ["a raster"]
    raise HsiError(
        f"{Path(container).name} holds {len(names)} datasets: name one, such as {examples[0]}."
    )


def can_open(name: str) -> bool:
    try:
        rasterio.open(name).close()
    except RasterioIOError:
        return False
    return True


def unreadable(name: str, error: Exception) -> HsiError:
    """The error to raise for a raster that opens, but whose pixels cannot be read."""
    return HsiError(
        f"{Path(name).name} is cut short or damaged ({error.__cause__ or error}): "
        "copy or download it again."
    )
