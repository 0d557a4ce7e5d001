"""Writes the features that a chain makes of a cube."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..core.arrays import Image
from ..core.bands import Band
from ..core.block import Block, Box
from ..core.chain import Chain
from ..core.runtime import phase
from ..core.scene import Scene
from ..core.selection import Selection
from ..core.stage import FeatureStage, Regressor, Transform
from ..declaring.types import PENDING, FilePath
from ..features.resampling import Resampling
from ..features.scaling import Normalization
from ..io.cube import Cube
from ..io.header import Header
from ..io.in_memory import Raster, require_room_in_memory
from ..io.model_file import Model, attach_chain
from ..io.tags import Tags
from ..io.training import records_in, with_records
from ..io.writer import create_cube
from .inputs import Input
from .models import save_model
from .provenance import is_returned, stamped
from .virtual_cubes import write_virtual


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """The result of a step that fits a model and applies it."""

    output: Path | Raster = PENDING
    model: Path | Model


def tags_of(cube: Cube) -> Tags:
    """Those that everything made from a cube has. It may be an earlier model's output."""
    return with_records(stamped(Tags(scene=cube.identity)), records_in(cube.tags), cube.grid)


def save_features(
    source: Input, stages: Sequence[FeatureStage], output: FilePath | None, model: FilePath | None
) -> Model:
    """Writes whichever of the features and their model were asked for."""
    fitted = save_model(model, Model(source.then(*stages)))
    if output:
        with phase(0.6, 0.95):
            write_features(Path(output), source.cube, source.scene.through(*stages), fitted.chain)
    return fitted


def write_features(path: Path, cube: Cube, scene: Scene, chain: Chain) -> None:
    """`scene` is the cube, seen through the last stages of `chain`."""
    bands = _output_bands(cube, scene.stages, chain.fingerprints[-1])
    if is_returned("output"):
        require_room_in_memory((*cube.shape, len(bands)), np.float32)
    slot_of_feature = {band.feature: slot for slot, band in enumerate(bands) if not band.bad}
    slots = [slot_of_feature[feature] for feature in range(len(slot_of_feature))]
    is_in_place = slots == list(range(len(bands)))
    tags = replace(tags_of(cube), has_quantities=isinstance(chain.stages[-1], Regressor))
    if _is_only_resampled(chain):
        bands = [replace(band, fingerprint=None, feature=None) for band in bands]
    else:
        tags = replace(tags, stages=attach_chain(path, chain))
    # As the blocks are in memory, so that nothing is transposed; narrow results are cheap anyway.
    by_pixel = cube.by_pixel and len(bands) == len(cube.bands)
    keeps_order = all(isinstance(stage, Normalization) for stage in scene.stages)
    if by_pixel and keeps_order and cube.reader.dtype.itemsize <= 2:
        # Small values are quickly turned, and GDAL writes bands twice as fast as pixels.
        scene, by_pixel = replace(scene, by_band=True), False

    def image_of(block: Block) -> tuple[Box, Image]:
        values = block.pixels
        if not is_in_place:
            full = np.full_like(values, np.nan, shape=(len(values), len(bands)))
            full[:, slots] = values
            values = full
        return block.box, block.to_image(values, fill=np.nan)

    def write_whole(geotiff: Path) -> None:
        with create_cube(geotiff, cube.grid, bands, own_tags, scene.boxes(), by_pixel) as writer:
            for box, image in scene.map(image_of):
                writer.write(box, image)

    is_virtual = path.suffix.lower() == ".vrt"
    own_tags = tags_of(cube) if is_virtual else tags
    if is_virtual:
        write_virtual(path, cube, scene, Header(cube.grid, bands, tags=tags), write_whole, image_of)
    else:
        write_whole(path)


def _output_bands(cube: Cube, stages: Sequence[FeatureStage], fingerprint: str) -> list[Band]:
    """Normalized bands stay where they were, so that band 60 is still band 60."""
    if not all(isinstance(stage, Transform) and stage.keeps_bands for stage in stages):
        return [
            Band(index + 1, name, fingerprint=fingerprint, feature=index)
            for index, name in enumerate(stages[-1].feature_names())
        ]
    bands, used = cube.bands, list(cube.used)
    for stage in stages:
        if isinstance(stage, Selection):
            used = [used[index] for index in stage.features]
        elif isinstance(stage, Resampling):
            bands = stage.bands
            used = [band for band in bands if not band.bad]
    features = {band.number: index for index, band in enumerate(used)}
    return [
        replace(band, bad=False, fingerprint=fingerprint, feature=features[band.number])
        if band.number in features
        else replace(band, bad=True, fingerprint=None, feature=None)
        for band in bands
    ]


def _is_only_resampled(chain: Chain) -> bool:
    """Such a cube passes for the other sensor's own, so that its models take it."""
    is_measured = not any(band.fingerprint for band in chain.bands)
    return is_measured and all(isinstance(stage, Resampling) for stage in chain.stages)
