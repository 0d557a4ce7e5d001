"""hsi:mosaic"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import HsiError
from ..core.runtime import log
from ..io.mosaic import write_mosaic
from ..pipeline.call import Input, Output, as_path, step


@dataclass(frozen=True)
class Mosaic:
    output: Path | None = None


@step("output")
def mosaic(inputs: Sequence[Input], output: Output) -> Mosaic:
    """A VRT of one sensor's cubes on the first one's grid, to fit one model on them all."""
    if not inputs:
        raise HsiError("INPUTS is empty: give the cubes to join.")
    bands = write_mosaic(as_path(output), inputs)
    log.info("Joined %d cubes of %d bands.", len(inputs), len(bands))
    return Mosaic()
