"""Features as a VRT: over their own source if they only scale it, and otherwise over tiles."""

from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from ..core.arrays import Image
from ..core.block import Block, Box
from ..core.runtime import current
from ..core.scene import Scene
from ..features.scaling import Scaling
from ..io.cube import Cube
from ..io.gdal_xml import write_xml
from ..io.header import Header
from ..io.tags import Tags
from ..io.views import View, write_view
from ..io.vrt import add_source, described_vrt, is_plain_file, make_relative
from ..io.writer import create_cube, write_valid_mask
from .provenance import final_path, is_lasting

TILES_PER_THREAD = 4  # of a cluster; more would lengthen the VRT by a line for each band

ImageOf = Callable[[Block], tuple[Box, Image]]


def write_virtual(
    path: Path,
    cube: Cube,
    scene: Scene,
    header: Header,
    write_whole: Callable[[Path], None],
    image_of: ImageOf,
) -> None:
    """`write_whole` writes the features as one GeoTIFF, and `image_of` gives those of a block."""
    folder = final_path("output").parent
    if view := _scaled_source(cube, scene, header):
        if cube.n_pixels < cube.shape[0] * cube.shape[1]:
            mask = f"{path}.1.mask.tif"
            view = view._replace(mask=mask)
            write_valid_mask(Path(mask), cube.grid, Scene(cube))
        write_view(path, header, view, folder)
    elif current().scheduler:
        _write_on_workers(path, cube, scene, header, image_of)
        make_relative(path, folder)
    else:
        whole = Path(f"{path}.1.tif")
        write_whole(whole)
        numbers = [index + 1 for index in range(len(header.bands))]
        unscaled = View(str(whole), numbers, np.ones(len(numbers)), np.zeros(len(numbers)))
        write_view(path, header, unscaled, folder)


def _scaled_source(cube: Cube, scene: Scene, header: Header) -> View | None:
    """Where the features are the stored values of a file that stays, times a factor."""
    scalings = [one for one in scene.stages if isinstance(one, Scaling) and one.ceiling is None]
    if len(scalings) < len(scene.stages) or cube.n_bridged or not is_lasting("input"):
        return None
    stored = cube.stored_view
    if not is_plain_file(stored.source):  # an archive's member, say, or a raster in memory
        return None
    scale, offset = stored.scale, stored.offset
    for scaling in scalings:
        scale, offset = scale / scaling.unit, (offset - scaling.centre) / scaling.unit
    features = [-1 if band.feature is None else band.feature for band in header.bands]
    numbers, scale, offset = (
        np.append(one, 0)[features] for one in (stored.numbers, scale, offset)
    )
    return View(stored.source, numbers.tolist(), scale, offset)


def _write_on_workers(
    path: Path, cube: Cube, scene: Scene, header: Header, image_of: ImageOf
) -> None:
    """Each tile is some whole rows of blocks. No pixel passes through the client."""
    from ..core.dask_executor import require_visible

    client = current().scheduler
    require_visible(client, str(path.parent), lambda name: Path(name).is_dir())
    rows = [list(boxes) for _, boxes in groupby(scene.boxes(), key=lambda box: box.row)]
    n_tiles = min(TILES_PER_THREAD * sum(client.nthreads().values()), len(rows))
    groups = [
        [box for at in part for box in rows[at]]
        for part in np.array_split(range(len(rows)), n_tiles)
    ]
    grid, bands, by_pixel = header.grid, header.bands, cube.by_pixel and not scene.by_band

    def write_tile(number: int) -> tuple[Path, Box]:
        boxes = groups[number - 1]
        top = boxes[0].row
        frame = Box(top, 0, boxes[-1].row + boxes[-1].height - top, grid.width)
        tile = Path(f"{path}.{number}.tif")
        inner = [box._replace(row=box.row - top) for box in boxes]
        with create_cube(tile, grid.window(frame), bands, Tags(), inner, by_pixel) as writer:
            for box, place in zip(boxes, inner, strict=True):
                if not (block := scene.read(box)).is_empty:
                    writer.write(place, image_of(block)[1])
        return tile, frame

    tiles: Sequence[tuple[Path, Box]] = list(cube.run(write_tile, list(range(1, n_tiles + 1))))
    vrt, targets = described_vrt(path, header)
    for number, target in enumerate(targets, start=1):
        for tile, frame in tiles:
            add_source(target, "SimpleSource", tile, number, frame)
    write_xml(path, vrt)
