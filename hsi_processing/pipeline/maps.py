"""Writes the class map that a model makes of a cube, with its confidence and probabilities."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels
from ..core.bands import Band
from ..core.block import Block, ClassImage
from ..core.legend import Legend
from ..core.scene import Scene
from ..core.stage import FeatureStage, Stage
from ..declaring.types import FilePath
from ..io.class_map import create_class_map
from ..io.cube import Cube
from ..io.model_file import Model
from ..io.training import records_in, with_records
from ..io.writer import Writer, create_cube
from ..reports.thumbnail import Thumbnail
from .devices import choose_device
from .features import tags_of

MEAN_PIXELS = 200  # of each class, for its mean spectrum


class Mapped(NamedTuple):
    """What a report shows of a map."""

    picture: Indices
    counts: Indices  # of each class's pixels


def feature_stages(stages: Sequence[Stage]) -> list[FeatureStage]:
    return [stage for stage in stages if isinstance(stage, FeatureStage)]


def write_map(
    cube: Cube,
    scene: Scene,
    model: Model,
    output: FilePath | None = None,
    *,
    confidence: Any = None,
    probabilities: Any = None,
    device: str = "cpu",
    familiarity: Callable[[Pixels], Pixels] | None = None,
    known: Sequence[ClassImage] | None = None,
) -> Mapped:
    """Writes the rasters that have a path. `scene` is the cube as the classifier takes it.

    `familiarity` rates the cube's own pixels from 0 to 1. As it falls, the classes' probabilities
    become equal. A map that is `known` already is not made again.
    """
    classifier = model.classifier
    if classifier.can_use_gpu:
        classifier = classifier.on_device(choose_device(device))
    legend = model.legend or Legend.of_clusters(classifier.n_outputs)
    needs_probabilities = bool(confidence or probabilities)
    if needs_probabilities:
        scene = replace(scene, reserved_features=len(legend))
    tags = tags_of(cube)
    if model.training:
        tags = with_records(tags, [model.training, *records_in(tags)], cube.grid)
    is_clusters = not model.training and legend.is_named_as_clusters
    map_tags = replace(tags, is_clusters=is_clusters, has_text_classes=model.has_text_classes)

    def classify(block: Block) -> tuple[ClassImage, dict[str, NDArray[Any]]]:
        images = {}
        if needs_probabilities:
            classes, shares = map(
                np.concatenate, zip(*map(classifier.rate, block.chunks()), strict=True)
            )
            if familiarity and classifier.gives_probabilities:
                trust = cube.read(block.box).apply(familiarity)[:, None]
                shares = trust * shares + (1 - trust) / len(legend)
            if confidence:
                images["confidence"] = block.to_image(shares.max(axis=1), fill=np.nan)
            if probabilities:
                images["probabilities"] = block.to_image(shares, fill=np.nan)
        else:
            classes = block.apply(classifier.predict)
        return block.class_image(classes), images

    with ExitStack() as stack:

        def create(path: FilePath, names: Sequence[str]) -> Writer:
            bands = [Band(number, name) for number, name in enumerate(names, start=1)]
            return stack.enter_context(
                create_cube(Path(path), cube.grid, bands, tags, scene.boxes())
            )

        map_writer = None
        if output:
            map_writer = stack.enter_context(
                create_class_map(Path(output), cube.grid, legend, map_tags)
            )
        writers = {}
        if confidence:
            writers["confidence"] = create(confidence, ["Confidence"])
        if probabilities:
            writers["probabilities"] = create(probabilities, legend.names)
        thumbnail = Thumbnail(cube.shape)
        counts = np.zeros(len(legend), np.int64)
        blocks = ((image, {}) for image in known) if known else scene.map(classify)
        for (box, classes), images in blocks:
            if map_writer:
                map_writer.write(box, classes)
            for name, image in images.items():
                writers[name].write(box, image)
            thumbnail.add(box, classes)
            counts += np.bincount(classes.ravel() + 1, minlength=len(legend) + 1)[1:]
    return Mapped(thumbnail.values, counts)


def mapped_spectra(scene: Scene, mapped: Mapped) -> dict[int, Pixels]:
    """The mean spectrum of each class that the map's picture shows."""
    rows, columns = np.nonzero(mapped.picture >= 0)
    classes = mapped.picture[rows, columns]
    positions = (rows * scene.shape[1] + columns) * Thumbnail(scene.shape).step
    keep = np.zeros(len(classes), bool)
    for index in np.unique(classes):
        members = np.flatnonzero(classes == index)
        keep[members[:: len(members) // MEAN_PIXELS + 1]] = True
    pixels, classes = scene.at(positions[keep]).pixels, classes[keep]
    return {int(index): pixels[classes == index].mean(axis=0) for index in np.unique(classes)}
