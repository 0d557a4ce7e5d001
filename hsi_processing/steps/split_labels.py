"""hsi:splitlabels"""

from dataclasses import dataclass, replace
from pathlib import Path

from .. import options
from ..io.class_map import write_labels
from ..io.labels import Symbology, read_labels
from ..pipeline.apply import tags_of
from ..pipeline.call import Input, Output, as_path, step
from ..pipeline.source import open_source, read_examples
from ..pipeline.splitting import leading_components, split_examples


@dataclass(frozen=True)
class SplitLabels:
    train_pixels: int
    test_pixels: int
    train: Path | None = None
    test: Path | None = None


@step("train", "test", method=options.SPLITS)
def split_labels(
    input: Input,
    labels: Input,
    train: Output = None,
    test: Output = None,
    *,
    field: str | None = None,
    zero_is_class: bool = False,
    symbology: Symbology | None = None,
    method: str = "blocks",
    train_fraction: float = options.TRAIN_FRACTION,
    train_count: int = 0,
    buffer: float | None = None,
    block_size: int = 0,
    mask: Input = None,
    bands: str | None = None,
    seed: int = options.SEED,
) -> SplitLabels:
    """Divides labels into training and test rasters on the cube's grid."""
    source = open_source(input, mask, bands)
    grid = source.cube.grid
    found = read_labels(labels, grid, field, zero_is_class, symbology)
    examples = read_examples(source.scene.through(leading_components(source)), found)
    split, _ = split_examples(
        examples, method, train_fraction, train_count, buffer, block_size, seed
    )
    tags = replace(tags_of(source.cube), has_text_classes=found.is_text)
    for path, keep in ((train, split.train), (test, split.test)):
        if path:
            part = examples.targets.subset(keep)
            write_labels(as_path(path), grid, part.positions, part.classes, part.legend, tags)
    return SplitLabels(int(split.train.sum()), int(split.test.sum()))
