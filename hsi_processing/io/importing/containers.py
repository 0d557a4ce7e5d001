"""The arrays in an HDF5, netCDF, MATLAB or NumPy file. None is read until it is sliced."""

import math
import re
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.errors import HsiError
from ...core.runtime import memory_budget
from ..text import decode

HDF5, CLASSIC_NETCDF = b"\x89HDF", b"CDF"
ARRAY_SUFFIXES = (".mat", ".npy")
GDALS_OWN = (".kea", ".bag")  # rasters that happen to be HDF5
CACHE_SHARE = 0.2  # of the memory budget, for decoded chunks
CACHE_SLOTS = 100_003  # a prime, as HDF5 asks
NO_COORDINATE = "This is a netCDF dimension but not"  # how netCDF marks a dimension's empty array


@dataclass(frozen=True)
class Variable:
    path: str  # such as location/lon, or hsi.Data in a struct
    values: Any  # takes a slice for each axis
    dims: tuple[str, ...] = ()  # empty strings where they have no names
    attrs: Mapping[str, Any] = field(default_factory=dict)
    chunks: tuple[int, ...] | None = None  # where they are compressed

    @property
    def name(self) -> str:
        return re.split(r"[/.]", self.path)[-1]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.values.shape or ())

    @property
    def long_axes(self) -> list[int]:
        return [axis for axis, size in enumerate(self.shape) if size > 1]

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype.kind in "biuf" and math.prod(self.shape) > 0

    def whole(self) -> NDArray[Any]:
        return np.asarray(self.values[(slice(None),) * len(self.shape)])

    def text(self) -> str:
        return str(plain(self.whole()))


@dataclass(frozen=True)
class Container:
    path: Path
    variables: dict[str, Variable]
    attrs: dict[str, Mapping[str, Any]]  # by group, with "" for the root
    stack: ExitStack  # that keeps it open
    is_matlab: bool = False

    @property
    def has_bands_last(self) -> bool:
        """By the habit of the format's users."""
        return self.path.suffix.lower() in ARRAY_SUFFIXES

    def find(self, pattern: str) -> Variable | None:
        """The first variable whose whole path fits."""
        return next(
            (one for one in self.variables.values() if re.fullmatch(pattern, one.path)), None
        )

    def need(self, pattern: str) -> Variable:
        if found := self.find(pattern):
            return found
        raise KeyError(pattern.replace(".*", "…"))

    def unpacked(self, variable: Variable) -> Variable:
        """An uncompressed scratch copy, for chunks that would be decoded again and again."""
        import h5py

        scratch = self.stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        file = self.stack.enter_context(h5py.File(scratch, "w"))
        source = variable.values.dataset if self.is_matlab else variable.values
        copy = file.create_dataset("values", source.shape, source.dtype)
        for chunk in source.iter_chunks():
            copy[chunk] = source[chunk]
        return replace(variable, values=_Reversed(copy) if self.is_matlab else copy, chunks=None)


def chunk_cache_bytes() -> int:
    return int(CACHE_SHARE * memory_budget())


def is_container(path: Path) -> bool:
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return True
    if path.suffix.lower() in GDALS_OWN or not path.is_file():
        return False
    with path.open("rb") as file:
        return re.match(HDF5 + b"|" + CLASSIC_NETCDF + b"[\1\2]", file.read(4)) is not None


def open_container(path: Path, stack: ExitStack) -> Container:
    if not path.is_file():
        raise HsiError(f"{path} does not exist: check the path.")
    with path.open("rb") as file:
        start = file.read(len("MATLAB 7.3"))
    try:
        if path.suffix.lower() == ".npy":
            return Container(
                path, {path.stem: Variable(path.stem, np.load(path, mmap_mode="r"))}, {}, stack
            )
        if start.startswith(CLASSIC_NETCDF):
            return _open_classic_netcdf(path, stack)
        if start.startswith((HDF5, b"MATLAB 7.3")):
            return _open_hdf5(path, stack, is_matlab=not start.startswith(HDF5))
        return _open_matlab(path, stack)
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # these readers raise many kinds
        raise HsiError(
            f"{path.name} is cut short or damaged, or not an array of numbers ({error}): copy or "
            "save it again."
        ) from None


def plain(value: Any) -> Any:
    """An attribute, with text for bytes, and a scalar for an array of one."""
    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = value.item()
    return decode(value) if isinstance(value, bytes) else value


def _attributes(source: Any) -> dict[str, Any]:
    found = {}
    for name in source.attrs:
        if name not in ("DIMENSION_LIST", "REFERENCE_LIST"):
            with suppress(OSError, TypeError):  # a type that h5py cannot read
                found[name] = plain(source.attrs[name])
    return found


class _Reversed:
    """A dataset with its axes in MATLAB's order, which is the reverse of the file's."""

    def __init__(self, dataset: Any) -> None:
        self.dataset = dataset
        self.shape = dataset.shape[::-1]
        self.dtype = dataset.dtype

    def __getitem__(self, key: tuple[Any, ...]) -> NDArray[Any]:
        return np.transpose(self.dataset[key[::-1]])


def _open_hdf5(path: Path, stack: ExitStack, is_matlab: bool) -> Container:
    import h5py

    cache = {"rdcc_nbytes": chunk_cache_bytes(), "rdcc_nslots": CACHE_SLOTS}
    file = stack.enter_context(h5py.File(path, "r", locking=False, **cache))
    container = Container(path, {}, {"": _attributes(file)}, stack, is_matlab)

    def add(name: str, item: Any) -> None:
        attributes = _attributes(item)
        if not isinstance(item, h5py.Dataset):
            container.attrs[name] = attributes
            return
        chunks = item.chunks if item.id.get_create_plist().get_nfilters() else None
        if not is_matlab and NO_COORDINATE not in str(attributes.get("NAME")):
            dims = tuple(_dimension_name(item, axis) for axis in range(len(item.shape or ())))
            container.variables[name] = Variable(name, item, dims, attributes, chunks)
        elif is_matlab and not name.startswith("#") and attributes.get("MATLAB_class") != "char":
            name = name.replace("/", ".")
            container.variables[name] = Variable(
                name, _Reversed(item), chunks=chunks and chunks[::-1]
            )

    file.visititems(add)
    return container


def _dimension_name(dataset: Any, axis: int) -> str:
    with suppress(RuntimeError, LookupError, OSError, TypeError):  # the scale is gone, or has none
        if dataset.is_scale:
            return str(dataset.name).rpartition("/")[2] if axis == 0 else ""
        return str(dataset.dims[axis].label or dataset.dims[axis][0].name.rpartition("/")[2])
    return ""


def _open_classic_netcdf(path: Path, stack: ExitStack) -> Container:
    from scipy.io import netcdf_file

    file = netcdf_file(path)

    def close() -> None:
        with warnings.catch_warnings():  # the mapping itself ends with the last array on it
            warnings.simplefilter("ignore", RuntimeWarning)
            file.close()

    def attributes(source: Any) -> dict[str, Any]:
        return {name: plain(value) for name, value in source._attributes.items()}

    stack.callback(close)
    variables = {
        name: Variable(name, one.data, one.dimensions, attributes(one))
        for name, one in file.variables.items()
    }
    return Container(path, variables, {"": attributes(file)}, stack)


def _open_matlab(path: Path, stack: ExitStack) -> Container:
    """Before version 7.3, a file can only be read whole."""
    from scipy.io import loadmat

    def walk(name: str, value: Any) -> Iterator[Variable]:
        if isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
            for member in value.dtype.names:
                yield from walk(f"{name}.{member}", value[member].item())
        elif isinstance(value, np.ndarray):
            yield Variable(name, value)

    variables = {one.path: one for item in loadmat(path).items() for one in walk(*item)}
    return Container(path, variables, {}, stack, is_matlab=True)
