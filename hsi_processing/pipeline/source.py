"""A step's input: its pixels, the stages that made it, and its labelled pixels."""

from dataclasses import dataclass

import numpy as np

from ..core.chain import Chain
from ..core.errors import HsiError
from ..core.limits import MAX_TRAINING_PIXELS
from ..core.runtime import log, phase
from ..core.sampling import stratified_subsample
from ..core.scene import Scene
from ..core.selection import Selection
from ..core.stage import Stage
from ..core.targets import Examples, Labels, coordinates_of
from ..io.cube import Cube
from ..io.labels import Symbology, read_labels
from ..io.model_file import attached_chain
from ..io.training import TrainingRecord
from ..numerics.spread import fit_spread
from .call import Input

MAX_VALUE = 1e16  # sums of squares must fit in float32
MAX_TRAINING_VALUES = 40_000_000  # pixels × bands: with working copies, about the memory budget


@dataclass(frozen=True)
class Source:
    cube: Cube
    chain: Chain  # what made the bands in use

    @property
    def scene(self) -> Scene:
        return Scene(self.cube)

    def training_record(self, labels: Labels) -> TrainingRecord:
        return TrainingRecord(self.cube.grid, labels.positions, self.cube.identity)

    def then(self, *stages: Stage) -> Chain:
        """The chain with stages that were fitted on this input."""
        return self.chain.then(*stages, spread=fit_spread(self.cube.sample.pixels))


def open_source(input: Input, mask: Input, bands: str | None) -> Source:
    with phase(0, 0.15):
        cube = Cube(input, mask).choose(bands)
    if np.abs(cube.sample.pixels).max() > MAX_VALUE:
        raise HsiError(
            f"{cube.title} has values beyond {MAX_VALUE:g}: declare them as nodata, or rescale it."
        )
    return Source(cube, _chain_of(cube))


def _chain_of(cube: Cube) -> Chain:
    fingerprints = {band.fingerprint for band in cube.used}
    fresh = Chain(cube.used, len(cube.bands))
    if fingerprints == {None}:
        return fresh
    chain = attached_chain(cube.name, cube.tags)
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


def read_examples(scene: Scene, labels: Labels, least_classes: int = 2) -> Examples[Labels]:
    sample = scene.at(labels.positions)
    usable = labels.subset(np.searchsorted(labels.positions, sample.positions))
    if not len(usable):
        raise HsiError(
            "Every labelled pixel lies on nodata or outside MASK: label pixels that have data."
        )
    if len(usable) < len(labels):
        log.info(
            "Dropped %s labelled pixels that lie on nodata or outside MASK.",
            f"{len(labels) - len(usable):,}",
        )
    log.info("Labelled pixels by class: %s.", usable.summary())
    if absent := [
        name for name, n in zip(usable.legend.names, usable.counts, strict=True) if not n
    ]:
        log.warning("No usable pixel has the class %s, so it is left out.", ", ".join(absent))
    usable = usable.without_empty_classes()
    if len(usable.legend) < least_classes:
        raise HsiError(
            f"The labels have a single class here ({usable.legend.names[0]}): "
            "label at least two, or check FIELD."
        )
    return Examples(usable, sample.pixels, coordinates_of(usable.positions, scene.shape[1]))


def training_examples(
    source: Source,
    labels: Input,
    field: str | None,
    zero_is_class: bool,
    symbology: Symbology | None,
    seed: int,
) -> Examples[Labels]:
    """As many as memory allows."""
    found = read_labels(labels, source.cube.grid, field, zero_is_class, symbology)
    limit = min(MAX_TRAINING_PIXELS, MAX_TRAINING_VALUES // source.cube.n_features)
    if len(found) > limit:
        log.info(
            "Using a sample of about %s of the %s labelled pixels.", f"{limit:,}", f"{len(found):,}"
        )
        found = found.subset(stratified_subsample(found.positions, found.classes, limit, seed))
    with phase(0.15, 0.2):
        return read_examples(source.scene, found)
