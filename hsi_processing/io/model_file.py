"""The .hsimodel format: a ZIP of JSON and NumPy arrays. docs/model-format.md describes it."""

import base64
import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import IO, Any, cast

import numpy as np

from ..core.bands import Band
from ..core.chain import Chain
from ..core.errors import HsiError
from ..core.legend import Legend
from ..core.spread import Spread
from ..core.stage import Classifier
from .tags import Tags
from .training import TrainingRecord

FORMAT = 1
MAX_EMBEDDED = 400_000  # bytes of stages that go inside a raster; more go beside it
MAX_UNPACKED = 2**32
# The only classes that a file can ask for. Each module is imported when a model needs it.
STAGES = {
    "selection": ("core.selection", "Selection"),
    "projection": ("features.projection", "Projection"),
    "scaling": ("features.scaling", "Scaling"),
    "cosine": ("features.scaling", "Cosine"),
    "rank": ("features.rank", "Rank"),
    "placement": ("features.tsne.placement", "Placement"),
    "smoothing": ("features.smoothing", "Smoothing"),
    "kernel_ridge": ("learning.kernel_ridge", "KernelRidge"),
    "softmax": ("learning.softmax", "Softmax"),
    "centres": ("clustering.kmeans", "Centres"),
    "knn": ("learning.knn", "Knn"),
    "cnn": ("learning.cnn.network", "Cnn"),
}


@dataclass(frozen=True)
class Model:
    chain: Chain
    legend: Legend | None = None  # of the last stage, where that is a classifier
    training: TrainingRecord | None = None  # None for clusters

    @property
    def classifier(self) -> Classifier:
        """Of a model that has a legend."""
        return cast(Classifier, self.chain.stages[-1])


def write_model(target: Path | IO[bytes], model: Model) -> None:
    members: dict[str, bytes] = {}

    def described(record: Any) -> dict[str, Any]:
        description = record.to_stored()
        for key, value in description.items():
            if isinstance(value, np.ndarray):
                description[key] = {"array": f"{len(members)}.npy"}
                np.save(buffer := io.BytesIO(), np.ascontiguousarray(value), allow_pickle=False)
                members[description[key]["array"]] = buffer.getvalue()
        return description

    chain = model.chain
    description = {
        "format": FORMAT,
        "bands": [band.to_stored() for band in chain.bands],
        "band_total": chain.band_total,
        "stages": [{"kind": stage.kind} | described(stage) for stage in chain.stages],
        "spreads": {index: described(spread) for index, spread in chain.spreads.items()},
        "legend": model.legend and model.legend.to_stored(),
        "training": model.training and model.training.to_text(),
    }
    members["model.json"] = json.dumps(description).encode()
    members["sha256"] = _checksum(members)
    with zipfile.ZipFile(target, "w") as archive:
        for name, data in members.items():
            # Arrays of floats hardly compress. The fixed date makes equal models equal files.
            method = zipfile.ZIP_STORED if name.endswith(".npy") else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), data, method)


def read_model(source: Any) -> Model:
    title = "The raster's record of its stages" if hasattr(source, "read") else Path(source).name
    try:
        with zipfile.ZipFile(source) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
                raise ValueError("too large for a model")
            members = {name: archive.read(name) for name in archive.namelist()}
        description = json.loads(members["model.json"])
        if description["format"] > FORMAT:
            raise HsiError(f"{title} is from a newer HSI Toolbox: upgrade the plugin to use it.")
        if members.pop("sha256") != _checksum(members):
            raise ValueError("a wrong checksum")
        return _model_from(description, members)
    except FileNotFoundError:
        raise HsiError(f"{source} does not exist: check the path.") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        LookupError,
        ValueError,
        TypeError,
        RuntimeError,
    ):
        raise HsiError(
            f"{title} is not an HSI Toolbox model, or is cut short or altered: "
            "use an intact copy, or fit the model again."
        ) from None


def _model_from(description: dict[str, Any], members: dict[str, bytes]) -> Model:
    def restored(kind: Any, values: dict[str, Any]) -> Any:
        for key, value in values.items():
            if isinstance(value, dict):
                values[key] = np.load(io.BytesIO(members[value["array"]]), allow_pickle=False)
        return kind.from_stored(values)

    def stage(values: dict[str, Any]) -> Any:
        module, name = STAGES[values.pop("kind")]
        return restored(getattr(import_module(f"..{module}", __package__), name), values)

    chain = Chain(
        tuple(Band.from_stored(band) for band in description["bands"]),
        description["band_total"],
        tuple(map(stage, description["stages"])),
        {int(index): restored(Spread, values) for index, values in description["spreads"].items()},
    )
    legend, training = description["legend"], description["training"]
    return Model(
        chain,
        legend and Legend.from_stored(legend),
        training and TrainingRecord.from_text(training),
    )


def _checksum(members: dict[str, bytes]) -> bytes:
    digest = hashlib.sha256()
    for name in sorted(members):
        digest.update(members[name])
    return digest.hexdigest().encode()


def stage_file(raster: str | Path) -> Path:
    return Path(f"{raster}.hsimodel")


def attach_chain(raster: Path, chain: Chain) -> str | None:
    """Stores the stages that make a raster, and returns them for its tag if they fit in one."""
    write_model(buffer := io.BytesIO(), Model(chain))
    if buffer.tell() <= MAX_EMBEDDED:
        return base64.b64encode(buffer.getvalue()).decode()
    stage_file(raster).write_bytes(buffer.getvalue())
    return None


def attached_chain(raster: str, tags: Tags) -> Chain | None:
    if text := tags.stages:
        return read_model(io.BytesIO(base64.b64decode(text))).chain
    return read_model(stage_file(raster)).chain if stage_file(raster).is_file() else None
