"""Where the network computes."""

import platform
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from shutil import which

from ..core.errors import HsiError


def has_torch() -> bool:
    return find_spec("torch") is not None


def require_torch(purpose: str) -> None:
    if not has_torch():
        raise HsiError(
            f"{purpose} needs torch, which is not installed: run hsi:setup with TORCH=cpu or "
            "TORCH=cuda, or in Python install hsi-processing[torch]."
        )
    try:
        import_module("torch")
    except (ImportError, OSError) as error:  # OSError: one of its compiled libraries
        raise HsiError(
            f"{purpose} needs torch, which is installed but cannot be loaded ({error}): run "
            "hsi:setup again, or in Python reinstall torch."
        ) from error


def choose_device(device: str) -> str:
    if device == "cpu" or (device == "auto" and not (_may_have_gpu() and has_torch())):
        return "cpu"
    require_torch(f"DEVICE={device}")
    import torch

    usable = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if device == "auto":
        return next((name for name, found in usable.items() if found), "cpu")
    if not usable[device]:
        raise HsiError(
            f"torch finds no {device} device here: set DEVICE=cpu or, for an NVIDIA card, "
            "run hsi:setup with TORCH=cuda."
        )
    return device


def _may_have_gpu() -> bool:
    """Spares machines without one the second that it takes to import torch and ask."""
    is_apple = sys.platform == "darwin" and platform.machine() == "arm64"
    return is_apple or bool(which("nvidia-smi")) or Path("/dev/nvidiactl").exists()
