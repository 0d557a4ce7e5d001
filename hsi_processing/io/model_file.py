"""The .hsimodel format: a ZIP of JSON and NumPy arrays. docs/model-format.md describes it."""

import base64
import hashlib
import io
import json
import os
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

import numpy as np

from ..core.bands import Band
from ..core.chain import Chain
from ..core.errors import HsiError
from ..core.legend import Legend
from ..core.spread import Spread
from ..core.stage import Classifier, Stage, Transform
from ..core.stored import Stored
from .tags import Tags
from .training import TrainingRecord

FORMAT = 1
MAX_EMBEDDED = 400_000  # bytes of stages that go inside a raster; more go beside it
MAX_UNPACKED = 2**32  # bytes; no model comes near, so more is a damaged or hostile archive
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    ValueError,
    TypeError,
    RuntimeError,
)

# Gives the class for a kind of stage, or None for a kind that this version does not know.
StageClasses = Callable[[str], type[Stage] | None]
ModelFile = str | os.PathLike[str] | IO[bytes]


@dataclass(frozen=True, repr=False)
class Model:
    """Every stage from a raw cube to features, classes or values. `predict` applies it."""

    chain: Chain
    legend: Legend | None = None  # of the last stage, where that is a classifier
    training: TrainingRecord | None = None  # None for clusters
    has_text_classes: bool = False  # then its ids only number their names
    # Of a regression: the half-width of each quantity's interval, from what its own stages take.
    uncertainty: Transform | None = None

    def __repr__(self) -> str:
        kinds = " → ".join(stage.kind for stage in self.chain.stages)
        return f"<Model: {len(self.chain.bands)} bands → {kinds}>"

    @property
    def classifier(self) -> Classifier:
        """Of a model that has a legend."""
        return cast(Classifier, self.chain.stages[-1])


def write_model(target: ModelFile, model: Model) -> None:
    members: dict[str, bytes] = {}

    def described(record: Stored) -> dict[str, Any]:
        """Its stored form, with each array moved to a member of the archive."""
        description = record.to_stored()
        for key, value in description.items():
            if isinstance(value, np.ndarray):
                member = f"{len(members)}.npy"
                buffer = io.BytesIO()
                np.save(buffer, np.ascontiguousarray(value), allow_pickle=False)
                members[member] = buffer.getvalue()
                description[key] = {"array": member}
        return description

    def of_stage(stage: Stage) -> dict[str, Any]:
        return {"kind": stage.kind} | described(stage)

    chain = model.chain
    description = {
        "format": FORMAT,
        "bands": [band.to_stored() for band in chain.bands],
        "band_total": chain.band_total,
        "stages": list(map(of_stage, chain.stages)),
        "spreads": {index: described(spread) for index, spread in chain.spreads.items()},
        "legend": model.legend.to_stored() if model.legend else None,
        "training": model.training.to_text() if model.training else None,
        "text_classes": model.has_text_classes,
    }
    if model.uncertainty:
        description["uncertainty"] = of_stage(model.uncertainty)
    members["model.json"] = json.dumps(description).encode()
    members["sha256"] = _checksum(members)
    with zipfile.ZipFile(target, "w") as archive:
        for name, data in members.items():
            # Arrays of floats hardly compress. The fixed date makes equal models equal files.
            method = zipfile.ZIP_STORED if name.endswith(".npy") else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), data, method)


def read_model(source: ModelFile, stage_classes: StageClasses) -> Model:
    is_path = isinstance(source, str | os.PathLike)
    title = Path(str(source)).name if is_path else "The raster's record of its stages"
    try:
        members = _members(source)
        description = json.loads(members["model.json"])
        if description["format"] > FORMAT:
            raise HsiError(f"{title} is from a newer HSI Toolbox: upgrade the plugin to use it.")
        if members.pop("sha256") != _checksum(members):
            raise ValueError("a wrong checksum")
        for stage in description["stages"]:
            if not stage_classes(stage["kind"]):
                raise HsiError(
                    f"{title} has a stage of the kind “{stage['kind']}”, which is from a newer "
                    "HSI Toolbox: upgrade the plugin to use it."
                )
        return _model_from(description, members, stage_classes)
    except FileNotFoundError:
        raise HsiError(f"{source} does not exist: check the path.") from None
    except DAMAGE:
        raise HsiError(
            f"{title} is not an HSI Toolbox model, or is cut short or altered: "
            "use an intact copy, or fit the model again."
        ) from None


def _members(source: ModelFile) -> dict[str, bytes]:
    with zipfile.ZipFile(source) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
            raise ValueError("too large for a model")
        try:
            return {name: archive.read(name) for name in archive.namelist()}
        except OSError as error:  # a damaged index sends the reader outside the file
            raise ValueError("an unreadable member") from error


def _model_from(
    description: dict[str, Any], members: dict[str, bytes], stage_classes: StageClasses
) -> Model:
    def with_arrays(stored: dict[str, Any]) -> dict[str, Any]:
        arrays = {
            key: np.load(io.BytesIO(members[value["array"]]), allow_pickle=False)
            for key, value in stored.items()
            if isinstance(value, dict)
        }
        return stored | arrays

    def stage(stored: dict[str, Any]) -> Stage:
        return cast(type[Stage], stage_classes(stored["kind"])).from_stored(with_arrays(stored))

    spreads = description["spreads"].items()
    chain = Chain(
        bands=tuple(map(Band.from_stored, description["bands"])),
        band_total=description["band_total"],
        stages=tuple(map(stage, description["stages"])),
        spreads={int(index): Spread.from_stored(with_arrays(stored)) for index, stored in spreads},
    )
    legend = Legend.from_stored(description["legend"]) if description["legend"] else None
    training = description["training"]
    uncertainty = description.get("uncertainty")
    looks_like_text = bool(training and legend and legend.is_alphabetical)
    return Model(
        chain,
        legend=legend,
        training=TrainingRecord.from_text(training) if training else None,
        has_text_classes=description.get("text_classes", looks_like_text),  # 0.1 does not say
        uncertainty=cast(Transform, stage(uncertainty)) if uncertainty else None,
    )


def _checksum(members: dict[str, bytes]) -> bytes:
    digest = hashlib.sha256()
    for name in sorted(members):
        digest.update(members[name])
    return digest.hexdigest().encode()


def stage_file(raster: str | Path) -> Path:
    return Path(f"{raster}.hsimodel")


def is_stage_file(path: Path) -> bool:
    """Whether a file is a model of features only."""
    try:
        with zipfile.ZipFile(path) as archive:
            description = json.loads(archive.read("model.json"))
        return description["legend"] is None and "uncertainty" not in description
    except DAMAGE:
        return False


def attach_chain(raster: Path, chain: Chain) -> str | None:
    """The stages that make a raster, as the text of its tag. Too many go in a file beside it."""
    buffer = io.BytesIO()
    write_model(buffer, Model(chain))
    if buffer.tell() <= MAX_EMBEDDED:
        return base64.b64encode(buffer.getvalue()).decode()
    stage_file(raster).write_bytes(buffer.getvalue())
    return None


def attached_chain(raster: str, tags: Tags, stage_classes: StageClasses) -> Chain | None:
    if tags.stages:
        return read_model(io.BytesIO(base64.b64decode(tags.stages)), stage_classes).chain
    if stage_file(raster).is_file():
        return read_model(stage_file(raster), stage_classes).chain
    return None
