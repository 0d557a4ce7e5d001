"""Writes the maps that a regression makes of a cube: its quantities, and their uncertainty."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..core.arrays import Image
from ..core.bands import Band
from ..core.block import Block, Box
from ..core.limits import MIN_SITES
from ..core.runtime import log, phase
from ..core.scene import Scene
from ..core.stage import FeatureStage
from ..io.cube import Cube
from ..io.model_file import Model
from ..io.training import records_in, with_records
from ..io.writer import create_cube
from ..reports.thumbnail import Thumbnail
from .features import tags_of


def write_value_maps(
    cube: Cube, stages: Sequence[FeatureStage], model: Model, output: Any, uncertainty: Any
) -> dict[str, Image]:
    """Writes those that have a path, and gives their pictures. `stages` end in the model's own."""
    pictures = {}
    if output:
        with phase(0, 0.7 if uncertainty else 1):
            pictures["output"] = _write(Path(output), cube, stages, model)
    if uncertainty and model.uncertainty:
        # It takes what the regression's own stages take, whose spread is the chain's last.
        n_own = len(model.chain.stages) - max(model.chain.spreads)
        with phase(0.7, 1):
            widths = _write(Path(uncertainty), cube, [*stages[:-n_own], model.uncertainty], model)
        pictures["uncertainty"] = widths
        if np.isnan(widths).all(axis=(0, 1)).any():
            log.warning("UNCERTAINTY is nodata for a quantity with under %d plots.", MIN_SITES)
    return pictures


def _write(path: Path, cube: Cube, stages: Sequence[FeatureStage], model: Model) -> Image:
    scene = Scene(cube).through(*stages)
    bands = [Band(number, name) for number, name in enumerate(stages[-1].feature_names(), start=1)]
    tags = replace(tags_of(cube), has_quantities=True)
    if model.training:
        tags = with_records(tags, [model.training, *records_in(tags)], cube.grid)

    def image_of(block: Block) -> tuple[Box, Image]:
        return block.box, block.to_image(block.pixels, fill=np.nan)

    thumbnail = Thumbnail(cube.shape, len(bands))
    with create_cube(path, cube.grid, bands, tags, scene.boxes()) as writer:
        for box, image in scene.map(image_of):
            writer.write(box, image)
            thumbnail.add(box, image)
    return thumbnail.values
