"""Cubes and labels in MATLAB and NumPy files."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import HsiError
from .in_memory import require_image

MATLAB_INTEGERS = {"int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"}
MATLAB_NUMBERS = {"double", "single", "logical", *MATLAB_INTEGERS}


def read_array(path: Path, variable: str | None) -> NDArray[Any]:
    """The image in a .mat or .npy file, as rows × columns × bands. A .npy file is only mapped."""
    if not path.is_file():
        raise HsiError(f"{path} does not exist: check the path.")
    if path.suffix.lower() not in (".mat", ".npy"):
        raise HsiError(
            f"{path.name} is neither a .mat nor a .npy file: other rasters need no import."
        )
    array = _load(path, variable)
    require_image(array, path.name)
    return np.atleast_3d(array)


def _load(path: Path, variable: str | None) -> NDArray[Any]:
    try:
        if path.suffix.lower() == ".npy":
            return np.load(path, mmap_mode="r")
        return _read_matlab(path, variable)
    except HsiError:
        raise
    except NotImplementedError:
        raise HsiError(
            f"{path.name} is in MATLAB's 7.3 format: save it again with the option -v7."
        ) from None
    except Exception as error:  # these readers raise many kinds
        raise HsiError(
            f"{path.name} is damaged, or not an array of numbers ({error}): save it again."
        ) from None


def _read_matlab(path: Path, variable: str | None) -> NDArray[Any]:
    """The image called `variable`, or the file's only image if none is named."""
    from scipy.io import loadmat, whosmat

    names = [
        name for name, shape, kind in whosmat(path) if kind in MATLAB_NUMBERS and min(shape) > 1
    ]
    is_found = variable in names if variable else len(names) == 1
    if not is_found:
        cause = f"has no image called “{variable}”" if variable else f"holds {len(names)} images"
        raise HsiError(
            f"{path.name} {cause}: set VARIABLE to one of "
            f"{', '.join(names) or 'a file that has one'}."
        )
    name = variable or names[0]
    return loadmat(path, variable_names=[name])[name]
