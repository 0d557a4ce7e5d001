"""What PCA and MNF share once their axes are fitted."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ..core.arrays import Vector
from ..core.errors import HsiError
from ..declaring.types import FilePath
from ..features.projection import Projection
from ..reports.thumbnail import thumbnail_of_scene
from .features import Fitted, save_features
from .inputs import Input
from .provenance import write_report

PICTURED = 3  # components, as red, green and blue


@dataclass(frozen=True, kw_only=True)
class Components(Fitted):
    loadings: Annotated[
        Vector, "Bands in use × components, which are `(pixels - mean) / scale @ loadings`"
    ]
    mean: Annotated[Vector, "Of each band in use"]
    scale: Annotated[Vector, "Each band's standard deviation if they were standardized, else 1"]
    eigenvalues: Annotated[Vector, "The variances of all components, kept or not, largest first"]
    bands: Annotated[list[int], "The numbers of the bands in use, from 1"]
    report: Path | None = None


def require_bands(source: Input, n_components: int) -> None:
    if n_components > source.cube.n_features:
        raise HsiError(
            f"COMPONENTS is {n_components}, but only {source.cube.n_features} bands are in use: "
            "ask for fewer."
        )


def save_components(
    source: Input,
    projection: Projection,
    eigenvalues: Vector,
    scale: Vector,
    *,
    output: FilePath | None,
    model: FilePath | None,
    report: FilePath | None,
) -> Components:
    """`scale` is what the bands were divided by, which the projection's axes include."""
    fitted = save_features(source, [projection], output, model)
    cube = source.cube
    if report:
        from ..reports.features import components_report

        leading = list(range(min(projection.n_outputs, PICTURED)))
        picture = thumbnail_of_scene(source.scene.through(projection), leading)
        write_report(
            report, components_report(cube.title, cube.used, projection, eigenvalues, picture)
        )
    return Components(
        model=fitted,
        loadings=projection.axes * scale[:, None],
        mean=projection.centre.astype(float),
        scale=scale,
        eigenvalues=eigenvalues,
        bands=[band.number for band in cube.used],
    )
