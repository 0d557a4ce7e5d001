"""Where the network computes."""

import platform
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from shutil import which

from ..core.errors import HsiError
from ..core.runtime import log
from ..learning.cnn.device_thread import on_thread_of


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
    try:
        require_torch(f"DEVICE={device}")
    except HsiError:
        if device == "auto":  # a trained network needs no torch on the CPU
            return "cpu"
        raise
    import torch

    usable = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if device == "auto":
        for name in filter(usable.get, usable):
            if not (fault := _fault_of(name)):
                return name
            log.warning("The %s device does not work (%s), so the CPU is used.", name, fault)
        return "cpu"
    if not usable[device]:
        raise HsiError(
            f"torch finds no {device} device here: set DEVICE=cpu or, for an NVIDIA card, "
            "run hsi:setup with TORCH=cuda."
        )
    if fault := _fault_of(device):
        raise HsiError(f"The {device} device does not work ({fault}): set DEVICE=cpu.")
    return device


def _fault_of(device: str) -> str | None:
    """A build of torch may see a card for which it has no kernels."""
    import torch

    def convolve() -> None:
        ones = torch.ones((1, 1, 4), device=device)
        torch.nn.functional.conv1d(ones, ones).tanh().cpu()

    try:
        on_thread_of(device, convolve)
    except (RuntimeError, AssertionError) as error:  # torch raises either
        return str(error).partition("\n")[0] or type(error).__name__
    return None


def _may_have_gpu() -> bool:
    """Spares machines without one the second that it takes to import torch and ask."""
    is_apple = sys.platform == "darwin" and platform.machine() == "arm64"
    return is_apple or bool(which("nvidia-smi")) or Path("/dev/nvidiactl").exists()
