"""A step's input: its pixels, the stages that made it, and its labelled pixels."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Indices
from ..core.chain import Chain
from ..core.errors import HsiError
from ..core.limits import MAX_TRAINING_PIXELS
from ..core.pixel_set import PixelSet
from ..core.runtime import log, phase
from ..core.sampling import stratified_subsample
from ..core.scene import Scene, Statistic
from ..core.selection import Selection
from ..core.stage import Stage
from ..core.targets import Examples, Labels
from ..declaring.types import LayerSource, RasterSource
from ..io.cube import Cube
from ..io.labels import NO_DATA
from ..io.model_file import Model, attached_chain
from ..io.training import TrainingRecord
from ..numerics.spread import fit_spread, including_classes
from .models import stage_class

MAX_VALUE = 1e16  # sums of squares must fit in float32
MAX_TRAINING_VALUES = 40_000_000  # pixels × bands: with working copies, about the memory budget


@dataclass(frozen=True)
class Input:
    cube: Cube
    chain: Chain  # what made the bands in use

    @property
    def scene(self) -> Scene:
        return Scene(self.cube)

    def then(self, *stages: Stage) -> Chain:
        """The chain with stages that were fitted on this input."""
        return self.chain.then(*stages, spread=fit_spread(self.cube.sample.pixels))

    def trained_model(
        self, stages: tuple[Stage, ...], examples: Examples[Labels], labels: Labels
    ) -> Model:
        """The model of stages that were trained on `examples`, which may be some of `labels`."""
        targets = examples.targets
        pixels = PixelSet.of(targets.positions)
        # The labels that a sample passes over lie between the others, and are no test either.
        if labels.whole:
            pixels = labels.whole.pixels
        elif len(labels) > self.max_examples:
            pixels = PixelSet.of(self.scene.valid_among(labels.positions))
        spread = including_classes(
            fit_spread(self.cube.sample.pixels), examples.pixels, targets.classes
        )
        record = TrainingRecord(self.cube.grid, pixels, self.cube.identity)
        return Model(
            self.chain.then(*stages, spread=spread), targets.legend, record, targets.is_text
        )

    def affordable(self, labels: Labels, seed: int) -> Indices:
        """Which of the labels to train on: as many as memory allows."""
        limit = self.max_examples
        rows = np.arange(len(labels))
        if len(labels) > limit and self.cube.n_pixels < math.prod(self.cube.shape):
            rows = np.searchsorted(labels.positions, self.scene.valid_among(labels.positions))
        if len(rows) > limit:
            log.info(
                "Using a sample of about %s of the %s labelled pixels.",
                f"{limit:,}",
                f"{len(labels.whole.pixels) if labels.whole else len(rows):,}",
            )
        return rows[stratified_subsample(labels.positions[rows], labels.strata[rows], limit, seed)]

    @property
    def max_examples(self) -> int:
        return min(MAX_TRAINING_PIXELS, MAX_TRAINING_VALUES // self.cube.n_features)


def open_input(
    source: RasterSource,
    mask: LayerSource | None,
    bands: str | None,
    statistic: Statistic | None = None,
) -> Input:
    """With a `statistic` (see `Cube`), this is most of a fit, and fills half the progress bar."""
    with phase(0, 0.5 if statistic else 0.15):
        cube = Cube(source, mask, statistic).choose(bands)
    if np.abs(cube.sample.pixels).max() > MAX_VALUE:
        raise HsiError(
            f"{cube.title} has values beyond {MAX_VALUE:g}: declare them as nodata, or rescale it."
        )
    return input_of(cube)


def input_of(cube: Cube) -> Input:
    return Input(cube, _chain_of(cube))


def _chain_of(cube: Cube) -> Chain:
    fingerprints = {band.fingerprint for band in cube.used}
    fresh = Chain(cube.used, band_total=len(cube.bands))
    if fingerprints == {None}:
        return fresh
    chain = attached_chain(cube.name, cube.tags, stage_class)
    if not chain or fingerprints != {chain.fingerprints[-1]}:
        log.warning(
            "%s holds features, but another tool has lost the stages that made them, so a model "
            "fitted here applies only to features of that same fit, and not to a raw cube.",
            cube.title,
        )
        return fresh
    features = [band.feature for band in cube.used]
    if features == list(range(chain.stages[-1].n_outputs)):
        return chain
    return chain.then(Selection(np.array(features, np.int64)))


def read_examples(scene: Scene, labels: Labels, keep: Indices | None = None) -> Examples[Labels]:
    """The labelled pixels that have data, in at least two classes."""
    keep = np.arange(len(labels)) if keep is None else keep
    examples = Examples.of(scene, labels, keep)
    if not len(examples):
        raise HsiError(NO_DATA)
    if n_dropped := len(keep) - len(examples):
        log.info("Dropped %s labelled pixels that lie on nodata or outside MASK.", f"{n_dropped:,}")
    log.info("Labelled pixels by class: %s.", examples.targets.summary())
    if absent := examples.targets.empty_classes:
        log.warning("No usable pixel has the class %s, so it is left out.", ", ".join(absent))
    usable = examples.targets.without_empty_classes()
    if usable.n_classes < 2:
        raise HsiError(
            f"The labels have a single class here ({usable.legend.names[0]}): "
            "label at least two, or check FIELD or, for a raster, ZERO_IS_CLASS."
        )
    return replace(examples, targets=usable)


def training_examples(source: Input, labels: Labels, seed: int) -> Examples[Labels]:
    with phase(0.15, 0.2):
        return read_examples(source.scene, labels, source.affordable(labels, seed))
