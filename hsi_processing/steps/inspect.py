"""hsi:inspect"""

from dataclasses import dataclass
from pathlib import Path

from ..core.bands import describe, ranges, wavelengths_of
from ..core.display import COMPONENT_NAMES, colour_bands
from ..core.runtime import phase
from ..core.scene import Scene
from ..features.mnf import measure_noise
from ..io.cube import Cube
from ..pipeline.call import Input, Output, step, write_report
from ..reports.thumbnail import thumbnail_of_scene


@dataclass(frozen=True)
class Inspection:
    good_bands: int
    valid_pixels: int
    band_list: str  # the good bands, as `bands` takes them
    report: Path | None = None


@step("report")
def inspect(
    input: Input, *, mask: Input = None, bands: str | None = None, report: Output = None
) -> Inspection:
    """A first look at a cube: what is in it, and what the other steps will leave out."""
    with phase(0, 0.3):
        cube = Cube(input, mask).choose(bands)
    if report:
        from ..reports.inspection import inspection_report

        is_cube = not cube.used[0].name.startswith(COMPONENT_NAMES)
        shown = colour_bands(cube.n_features, wavelengths_of(cube.used) or [], is_cube)
        with phase(0.3, 0.7):
            noise = measure_noise(Scene(cube))
        with phase(0.7, 0.9):
            picture = thumbnail_of_scene(Scene(cube), shown)
        write_report(
            report,
            inspection_report(
                cube.title,
                cube.n_pixels,
                cube.used,
                shown,
                picture,
                noise,
                _facts(cube),
                _left_out(cube),
            ),
        )
    return Inspection(cube.n_features, cube.n_pixels, ranges(band.number for band in cube.used))


def _facts(cube: Cube) -> dict[str, str]:
    crs, transform = cube.grid.crs, cube.grid.transform
    wavelengths = wavelengths_of(cube.bands)
    return {
        "Size": f"{cube.grid.width:,} × {cube.grid.height:,} pixels, {len(cube.bands)} bands",
        "Data type": str(cube.reader.dtype),
        "CRS": ":".join(crs.to_authority() or crs.to_wkt().split('"')[1:2]) if crs else "none",
        "Pixel size": f"{abs(transform.determinant) ** 0.5:g}" if transform else "none",
        "Wavelengths": f"{min(wavelengths):.0f} to {max(wavelengths):.0f} nm"
        if wavelengths
        else "none",
    }


def _left_out(cube: Cube) -> list[list[str]]:
    rows = [[describe(bands).capitalize(), reason] for reason, bands in cube.left_out.items()]
    fill = cube.survey.fill_count
    invalid = cube.grid.height * cube.grid.width - cube.n_pixels - fill
    pixels = (
        (fill, "undeclared fill: one value in every band"),
        (invalid, "nodata, not finite, or masked"),
    )
    return rows + [[f"{count:,} pixels", reason] for count, reason in pixels if count]
