"""hsi:splitlabels"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from typing_extensions import Unpack

from ..declaring import kinds
from ..declaring.common import (
    ASSESS,
    SEED,
    Bands,
    BlockSize,
    Buffer,
    CubeInput,
    LabelOptions,
    LabelsInput,
    MaskInput,
    OutputPath,
    Scheduler,
    Seed,
    SplitMethod,
    TrainCount,
    TrainFraction,
)
from ..declaring.types import PENDING
from ..io.class_map import write_labels
from ..io.in_memory import Raster
from ..io.labels import LabelSource
from ..pipeline.call import step
from ..pipeline.features import tags_of
from ..pipeline.inputs import open_input, read_examples
from ..pipeline.splitting import SplitRule, leading_components, split_examples

SIDE_HELP = "On the cube's grid, with the class names."


@dataclass(frozen=True)
class SplitLabels:
    train_pixels: Annotated[int, "Training pixels"]
    test_pixels: Annotated[int, "Test pixels"]
    train: Path | Raster = PENDING
    test: Path | Raster = PENDING


@step(title="Split labels", group=ASSESS, tags="train, test, validation, holdout, spatial blocks")
def split_labels(
    input: CubeInput,
    labels: LabelsInput,
    train: Annotated[OutputPath, kinds.RasterOutput("Training labels", SIDE_HELP)] = None,
    test: Annotated[OutputPath, kinds.RasterOutput("Test labels", SIDE_HELP)] = None,
    *,
    method: SplitMethod = SplitRule.method,
    train_fraction: TrainFraction = SplitRule.train_fraction,
    train_count: TrainCount = SplitRule.train_count,
    buffer: Buffer = SplitRule.buffer,
    block_size: BlockSize = SplitRule.block_size,
    mask: MaskInput = None,
    bands: Bands = None,
    scheduler: Scheduler = None,
    seed: Seed = SEED,
    **label_options: Unpack[LabelOptions],
) -> SplitLabels:
    """Divides labels into training and test pixels.

    By default they are kept apart in space, because neighbouring pixels are so alike that a random
    split flatters any map.

    Examples
    --------
    >>> split = hsi.split_labels("cube.tif", "labels.gpkg", field="class")
    >>> mapped = hsi.classify("cube.tif", split.train).output
    >>> hsi.accuracy(mapped, split.test).pixels == split.test_pixels
    True
    """
    source = open_input(input, mask, bands)
    grid = source.cube.grid
    known = LabelSource(labels, **label_options).read(grid)
    examples = read_examples(source.scene.through(leading_components(source)), known)
    rule = SplitRule(method, train_fraction, train_count, buffer, block_size)
    split, _ = split_examples(examples, rule, seed)
    tags = replace(tags_of(source.cube), has_text_classes=known.is_text)
    if train:
        write_labels(Path(train), grid, examples.targets.subset(split.train), tags)
    if test:
        write_labels(Path(test), grid, examples.targets.subset(split.test), tags)
    return SplitLabels(train_pixels=int(split.train.sum()), test_pixels=int(split.test.sum()))
