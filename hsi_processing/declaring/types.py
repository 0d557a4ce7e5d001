"""What the steps take in Python. Optional packages' classes are described, not imported."""

import os
from typing import Any, Protocol

from numpy.typing import NDArray


class OpenDataset(Protocol):
    """A raster that `rasterio.open` has opened."""

    @property
    def name(self) -> str: ...
    def read(self) -> Any: ...


class DataArray(Protocol):
    """An `xarray.DataArray`."""

    @property
    def dims(self) -> Any: ...
    @property
    def coords(self) -> Any: ...


class GeoDataFrame(Protocol):
    """A `geopandas.GeoDataFrame`."""

    @property
    def geometry(self) -> Any: ...


class Client(Protocol):
    """A `distributed.Client`."""

    def nthreads(self) -> Any: ...


FilePath = str | os.PathLike[str]
RasterSource = FilePath | OpenDataset | NDArray[Any] | DataArray
LayerSource = RasterSource | GeoDataFrame

# A result's raster, until `step` fills it in. It stays None where it was not wanted, but the types
# leave that out, so that one step's output can be handed to the next without a check.
PENDING: Any = None
