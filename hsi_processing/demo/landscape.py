"""A made-up landscape of parcels, whose pixels are noisy mixtures of made-up spectra."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Image, Indices
from ..core.block import Box

WAVELENGTHS = np.array(
    [nm for nm in np.arange(420.0, 2430, 15) if not (1340 < nm < 1440 or 1800 < nm < 1930)]
)[:120]
PARCEL = 22  # pixels, on average
CLASSES = ("Bare soil", "Built-up", "Forest", "Grassland", "Maize", "Water", "Wheat")
# Each class's shares of green leaves, dry leaves, soil, roofs and water.
MIXTURES = np.array([
    [0.04, 0.10, 0.86, 0.00, 0.00],
    [0.15, 0.02, 0.18, 0.62, 0.03],
    [0.58, 0.05, 0.02, 0.00, 0.35],
    [0.72, 0.18, 0.07, 0.00, 0.03],
    [0.64, 0.08, 0.20, 0.00, 0.08],
    [0.01, 0.00, 0.02, 0.00, 0.97],
    [0.45, 0.42, 0.10, 0.00, 0.03],
])  # fmt: skip


def _materials() -> NDArray[np.float64]:
    def peak(centre: float, width: float) -> Any:
        return np.exp(-(((WAVELENGTHS - centre) / width) ** 2))

    def rise(centre: float, width: float) -> Any:
        return 0.5 + 0.5 * np.tanh((WAVELENGTHS - centre) / width)

    wet = (
        1
        - 0.1 * peak(970, 40)
        - 0.17 * peak(1200, 60)
        - 0.6 * peak(1450, 90)
        - 0.75 * peak(1940, 130)
    )
    return np.array([
        (0.03 + 0.07 * peak(550, 40) + 0.48 * rise(720, 25) - 0.35 * rise(1600, 400)) * wet,
        0.05 + 0.38 * rise(640, 220) - 0.1 * peak(2100, 90) - 0.15 * rise(1900, 400),
        0.04 + 0.3 * rise(700, 450) - 0.06 * peak(2200, 35) - 0.03 * peak(900, 120),
        0.16 + 0.06 * rise(600, 60) - 0.04 * peak(2330, 40),
        0.008 + 0.04 * peak(500, 130),
    ])  # fmt: skip


class Landscape:
    """Parcels are the cells around points that are scattered one to a square."""

    def __init__(self, size: int, seed: int) -> None:
        self.size, self.seed = size, seed
        generator, side = np.random.default_rng(seed), max(round(size / PARCEL), 4)
        self._spacing = size / side
        squares = np.indices((side, side)).reshape(2, -1).T
        self.points = (squares + generator.uniform(0.1, 0.9, squares.shape)) * self._spacing
        self.classes: Indices = generator.permutation(len(squares)) % len(CLASSES)
        self._mixtures = MIXTURES[self.classes] * generator.lognormal(
            0, 0.1, (len(squares), MIXTURES.shape[1])
        )

    def reflectance(self, box: Box) -> Image:
        from scipy.spatial import cKDTree

        places = np.indices(box.shape).reshape(2, -1).T + np.add(box[:2], 0.5)
        distances, parcels = cKDTree(self.points).query(places, 2)
        own = np.minimum(
            0.5 + (distances[:, 1:] - distances[:, :1]) / 3, 1
        )  # edge pixels are mixed
        shares = own * self._mixtures[parcels[:, 0]] + (1 - own) * self._mixtures[parcels[:, 1]]
        rows = []
        for row, mixed in enumerate(shares.reshape(*box.shape, -1), box.row):
            generator = np.random.default_rng(
                [self.seed, row]
            )  # by row, so that blocks do not matter
            spectra = (mixed * generator.lognormal(0, 0.2, mixed.shape)) @ _materials()
            rows.append(spectra + generator.normal(0, 0.008, spectra.shape))
        return np.array(rows, np.float32)

    def surveyed(self) -> tuple[Any, Indices]:
        """Polygons (x is the column) well inside about half of the parcels, and their classes."""
        import shapely

        points, frame = (
            shapely.multipoints(self.points[:, ::-1]),
            shapely.box(0, 0, self.size, self.size),
        )
        cells = shapely.get_parts(shapely.voronoi_polygons(points, extend_to=frame))
        found, owners = shapely.STRtree(cells).query(shapely.get_parts(points), "within")
        inner = shapely.buffer(
            shapely.intersection(cells[owners[np.argsort(found)]], frame), -self._spacing / 8
        )
        generator = np.random.default_rng(self.seed)
        members = [
            generator.permutation(np.flatnonzero(self.classes == index))
            for index in range(len(CLASSES))
        ]
        chosen = np.sort(np.concatenate([own[: min(max(len(own) // 2, 2), 30)] for own in members]))
        return inner[chosen], self.classes[chosen]
