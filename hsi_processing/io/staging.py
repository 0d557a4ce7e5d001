"""Outputs appear whole or not at all: each is made in a hidden folder, then moved into place."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.errors import HsiError
from ..core.protocol import PARTIAL_PREFIX

SIDE_FILES = (".aux.xml", ".ovr", ".msk", ".hsimodel", ".vat.dbf")  # after a raster's whole name
RASTER_SUFFIXES = (".tif", ".tiff", ".vrt")
_folders: set[Path] = set()


@contextmanager
def staged(outputs: dict[str, Path], inputs: Iterable[Path]) -> Iterator[dict[str, Path]]:
    """Paths to write to in place of `outputs`. What is there at the end replaces them."""
    _refuse_clashes(outputs, list(inputs))
    drafts: dict[str, Path] = {}
    try:
        for name, path in outputs.items():
            drafts[name] = _folder_beside(path) / path.name
        yield drafts
        for name, draft in drafts.items():
            _move_into_place(draft, outputs[name])
    finally:
        for draft in drafts.values():
            shutil.rmtree(draft.parent, ignore_errors=True)
            _folders.discard(draft.parent)


def discard_drafts() -> None:
    """For a process that is about to end without unwinding."""
    for folder in list(_folders):
        shutil.rmtree(folder, ignore_errors=True)


def _refuse_clashes(outputs: dict[str, Path], inputs: list[Path]) -> None:
    names: dict[Path, str] = {}
    for name, path in outputs.items():
        if path.exists() and any(path.samefile(source) for source in inputs):
            raise HsiError(
                f"{name.upper()} would overwrite the input {path.name}: choose another name."
            )
        if (other := names.setdefault(path.resolve(), name)) != name:
            raise HsiError(
                f"{other.upper()} and {name.upper()} are the same file: choose two names."
            )


def _folder_beside(path: Path) -> Path:
    try:
        if path.is_dir():
            raise IsADirectoryError(0, "it is a folder")
        if path.exists() and not os.access(path, os.W_OK):
            raise PermissionError(0, "it is read-only")
        path.parent.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=f"{PARTIAL_PREFIX}{os.getpid()}-", dir=path.parent))
    except OSError as error:
        raise HsiError(
            f"{path} cannot be written ({error.strerror}): choose another place."
        ) from None
    _folders.add(folder)
    return folder


def _move_into_place(draft: Path, path: Path) -> None:
    if not draft.exists():
        return
    try:
        draft.replace(path)  # first: if the old file is locked, all of it stays as it was
    except PermissionError:
        raise HsiError(
            f"{path.name} is in use and cannot be replaced: remove its layer from QGIS, "
            "or choose another name."
        ) from None
    if path.suffix.lower() in RASTER_SUFFIXES:
        for suffix in SIDE_FILES:
            Path(f"{path}{suffix}").unlink(missing_ok=True)
        style = path.with_suffix(".qml")
        # A vector layer of the same name may own that style.
        if style.is_file() and b"<rasterrenderer" in style.read_bytes():
            style.unlink()
    for side_file in draft.parent.iterdir():
        side_file.replace(path.parent / side_file.name)
