"""hsi:splitlabels"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from typing_extensions import Unpack

from ..core.errors import NotClasses
from ..core.pixel_set import PixelSet
from ..core.runtime import log, phase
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
from ..io.plots import read_plots
from ..io.reference import read_reference
from ..io.tags import Tags
from ..io.training import TrainingRecord
from ..io.value_rasters import write_plots
from ..pipeline.call import step
from ..pipeline.inputs import open_input
from ..pipeline.plot_splitting import split_plots
from ..pipeline.provenance import stamped
from ..pipeline.splitting import SplitRule, split_input
from ..pipeline.stream_splitting import split_stream, write_sides

SIDE_HELP = "On the cube's grid, with the class names, or a band for each quantity."


@dataclass(frozen=True)
class SplitLabels:
    train_pixels: Annotated[int, "Training pixels"]
    test_pixels: Annotated[int, "Test pixels"]
    untested: Annotated[str, "The classes with no test pixel"]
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

    By default a patch is never on both sides, because its pixels are so alike that they would
    flatter any map. A class with one patch goes to training, and stays untested. Measurements are
    split too, by whole plots.

    Examples
    --------
    >>> split = hsi.split_labels("cube.tif", "labels.gpkg", field="class")
    >>> mapped = hsi.classify("cube.tif", split.train).output
    >>> hsi.accuracy(mapped, split.test).pixels == split.test_pixels
    True
    """
    source = open_input(input, mask, bands)
    grid = source.cube.grid
    label_source = LabelSource(labels, **label_options)
    rule = SplitRule(method, train_fraction, train_count, buffer, block_size)
    try:
        known = read_reference(label_source, grid, counts_outside=False)
    except NotClasses:
        if label_source.numbers_are_classes:
            raise
        log.info("The labels are measurements, and are split as plots.")
        plots = split_plots(source, read_plots(label_source, grid).plots, rule, seed)
        tags = stamped(Tags(scene=source.cube.identity, has_quantities=True))
        for path, side in ((train, plots.train), (test, plots.test)):
            if path:
                write_plots(Path(path), grid, side, tags)
        return SplitLabels(len(plots.train.pixels), len(plots.test.pixels), untested="")
    tags = stamped(Tags(scene=source.cube.identity, has_text_classes=known.labels.is_text))
    if known.stream:
        split = split_stream(source, known.stream, rule, seed)
        with phase(0.7, 1):
            counts = write_sides(split, (train, test), tags)
    else:
        sides = split_input(source, known.labels, rule, seed)
        shared = TrainingRecord(grid, PixelSet.of(sides.shared), source.cube.identity)
        tags = replace(tags, shared=shared.to_text())
        for path, labelled in ((train, sides.train), (test, sides.test)):
            if path:
                write_labels(Path(path), grid, labelled, tags)
        counts = sides.counts
    return SplitLabels(int(counts.train.sum()), int(counts.test.sum()), ", ".join(counts.untested))
