"""Writes what a chain makes of a cube: features, or a class map."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..core.arrays import Indices
from ..core.bands import Band
from ..core.block import Block
from ..core.chain import Chain
from ..core.legend import Legend
from ..core.runtime import phase
from ..core.scene import Scene
from ..core.selection import Selection
from ..core.stage import FeatureStage, Stage
from ..features.scaling import Normalization
from ..io.class_map import create_class_map
from ..io.cube import Cube
from ..io.model_file import Model, attach_chain, write_model
from ..io.tags import Tags
from ..io.writer import create_cube
from .call import Output, as_path, provenance
from .devices import choose_device
from .source import Source


@dataclass(frozen=True)
class Fitted:
    """The files that a step wrote. Those not asked for are None."""

    output: Path | None = None
    model: Path | None = None
    report: Path | None = None


def tags_of(cube: Cube) -> Tags:
    return replace(provenance(), scene=cube.identity)


def save_features(
    source: Source, stages: Sequence[FeatureStage], output: Output, model: Output
) -> None:
    chain = source.then(*stages)
    if model:
        write_model(as_path(model), Model(chain))
    if output:
        with phase(0.6, 0.95):
            write_features(as_path(output), source.cube, source.scene.through(*stages), chain)


def write_features(path: Path, cube: Cube, scene: Scene, chain: Chain) -> None:
    """`scene` is the cube, seen through the last stages of `chain`."""
    bands = _output_bands(cube, scene.stages, chain.fingerprints[-1])
    slots = [
        at
        for at, band in sorted(enumerate(bands), key=lambda item: item[1].feature or 0)
        if not band.bad
    ]
    in_place = slots == list(range(len(bands)))
    tags = replace(tags_of(cube), stages=attach_chain(path, chain))
    # As the blocks are in memory, so that nothing is transposed; narrow results are cheap anyway.
    by_pixel = cube.by_pixel and len(bands) == len(cube.bands)

    def image_of(block: Block) -> Any:
        values = block.pixels
        if not in_place:
            full = np.full_like(values, np.nan, shape=(len(values), len(bands)))
            full[:, slots] = values
            values = full
        return block.box, block.to_image(values, np.nan)

    with create_cube(path, cube.grid, bands, tags, scene.boxes(), by_pixel) as writer:
        for box, image in scene.map(image_of):
            writer.write(box, image)


def _output_bands(cube: Cube, stages: Sequence[FeatureStage], fingerprint: str) -> list[Band]:
    """Normalized bands stay where they were, so that band 60 is still band 60."""
    used = list(cube.used)
    for stage in stages:
        if isinstance(stage, Selection):
            used = [used[index] for index in stage.features]
        elif not isinstance(stage, Normalization):
            names = stages[-1].feature_names()
            return [
                Band(at + 1, name, fingerprint=fingerprint, feature=at)
                for at, name in enumerate(names)
            ]
    features = {band.number: index for index, band in enumerate(used)}
    return [
        replace(band, bad=False, fingerprint=fingerprint, feature=features[band.number])
        if band.number in features
        else replace(band, bad=True, fingerprint=None, feature=None)
        for band in cube.bands
    ]


@dataclass(frozen=True)
class Mapped:
    picture: Indices
    counts: Indices


def write_map(
    cube: Cube,
    scene: Scene,
    model: Model,
    output: Output,
    confidence: Output = None,
    probabilities: Output = None,
    device: str = "cpu",
) -> Mapped:
    """`scene` is the cube, seen through all that comes before the model's classifier."""
    classifier = model.classifier
    if classifier.can_use_gpu:
        classifier = classifier.on_device(choose_device(device))
    legend = model.legend or Legend.of_clusters(classifier.n_outputs)
    scene = replace(
        scene, reserved_features=classifier.n_outputs if confidence or probabilities else 0
    )
    tags = tags_of(cube)
    record = (
        replace(tags, training=model.training.to_text())
        if model.training
        else replace(tags, is_clusters=True)
    )

    def classify(block: Block) -> Any:
        if not (confidence or probabilities):
            return (
                block.box,
                block.to_image(block.apply(classifier.predict).astype(np.int16), -1),
                [],
            )
        shares = block.apply(classifier.probabilities)
        wanted = [shares.max(axis=1)] * bool(confidence) + [shares] * bool(probabilities)
        return (
            block.box,
            block.to_image(shares.argmax(axis=1).astype(np.int16), -1),
            [block.to_image(part, np.nan) for part in wanted],
        )

    with ExitStack() as stack:
        classes = stack.enter_context(
            create_class_map(as_path(output) if output else None, cube.grid, legend, record)
        )
        extras = [
            stack.enter_context(
                create_cube(
                    as_path(path),
                    cube.grid,
                    [Band(at, name) for at, name in enumerate(names, 1)],
                    tags,
                    scene.boxes(),
                )
            )
            for path, names in ((confidence, ["Confidence"]), (probabilities, legend.names))
            if path
        ]
        for box, mapped, images in scene.map(classify):
            classes.write(box, mapped)
            for writer, image in zip(extras, images, strict=True):
                writer.write(box, image)
    return Mapped(classes.picture.values, classes.counts)


def feature_stages(stages: Sequence[Stage]) -> list[FeatureStage]:
    return [stage for stage in stages if isinstance(stage, FeatureStage)]
