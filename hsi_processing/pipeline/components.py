"""What PCA and MNF share once their axes are fitted."""

from ..core.arrays import Vector
from ..core.errors import HsiError
from ..features.projection import Projection
from ..reports.thumbnail import thumbnail_of_scene
from .call import Output, write_report
from .source import Source


def check_components(source: Source, components: int) -> None:
    if components > source.cube.n_features:
        raise HsiError(
            f"COMPONENTS is {components}, but only {source.cube.n_features} bands are in use: "
            "ask for fewer."
        )


def report_components(
    report: Output, source: Source, projection: Projection, eigenvalues: Vector
) -> None:
    from ..reports.features import components_report

    leading = thumbnail_of_scene(
        source.scene.through(projection), list(range(min(projection.n_outputs, 3)))
    )
    write_report(
        report,
        components_report(source.cube.title, source.cube.used, projection, eigenvalues, leading),
    )
