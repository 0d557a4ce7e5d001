"""A made-up landscape of parcels, whose pixels are noisy mixtures of made-up spectra."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Image, Indices, Vector
from ..core.block import Box

N_BANDS = 120
# In nm, without the two ranges where water vapour hides the ground.
WAVELENGTHS = np.array(
    [nm for nm in np.arange(420.0, 2430, 15) if not (1340 < nm < 1440 or 1800 < nm < 1930)]
)[:N_BANDS]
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

PARCEL_SIDE = 22  # pixels, on average
MIN_PARCELS_ACROSS = 4  # so that even a small scene has two parcels of each class
POINT_RANGE = (0.1, 0.9)  # of a square's side: keeps points apart, so that no parcel is tiny
EDGE_WIDTH = 1.5  # pixels, over which one parcel blends into the next
PARCEL_SIGMA = 0.1  # of the log-normal factors on the shares, by which parcels of a class differ
PIXEL_SIGMA = 0.2  # and by which the pixels of a parcel differ
NOISE_STD = 0.008  # of the sensor, in reflectance
SURVEY_MARGIN = 1 / 8  # of a square's side: keeps labels away from mixed pixels
MIN_SURVEYED = 2  # parcels of a class: one to train on, and one to test on
MAX_SURVEYED = 30  # so that a large scene has no more labels than a person would draw


def _peak(centre_nm: float, width_nm: float) -> Vector:
    """A Gaussian of height 1 over WAVELENGTHS."""
    return np.exp(-(((WAVELENGTHS - centre_nm) / width_nm) ** 2))


def _rise(centre_nm: float, width_nm: float) -> Vector:
    """A smooth step from 0 to 1 over WAVELENGTHS."""
    return 0.5 + 0.5 * np.tanh((WAVELENGTHS - centre_nm) / width_nm)


def _material_spectra() -> NDArray[np.float64]:
    """The reflectance of each material of MIXTURES: n_materials × n_bands."""
    leaf_water = (
        1
        - 0.1 * _peak(970, 40)
        - 0.17 * _peak(1200, 60)
        - 0.6 * _peak(1450, 90)
        - 0.75 * _peak(1940, 130)
    )
    green_leaves = 0.03 + 0.07 * _peak(550, 40) + 0.48 * _rise(720, 25) - 0.35 * _rise(1600, 400)
    dry_leaves = 0.05 + 0.38 * _rise(640, 220) - 0.1 * _peak(2100, 90) - 0.15 * _rise(1900, 400)
    soil = 0.04 + 0.3 * _rise(700, 450) - 0.06 * _peak(2200, 35) - 0.03 * _peak(900, 120)
    roofs = 0.16 + 0.06 * _rise(600, 60) - 0.04 * _peak(2330, 40)
    water = 0.008 + 0.04 * _peak(500, 130)
    return np.array([green_leaves * leaf_water, dry_leaves, soil, roofs, water])


class Landscape:
    """A scene of size × size pixels. Its parcels are the Voronoi cells of one point per square."""

    def __init__(self, size: int, seed: int) -> None:
        self.size = size
        self.seed = seed
        n_across = max(round(size / PARCEL_SIDE), MIN_PARCELS_ACROSS)
        n_parcels = n_across**2
        self._spacing = size / n_across
        generator = np.random.default_rng(seed)
        squares = np.indices((n_across, n_across)).reshape(2, -1).T
        offsets = generator.uniform(*POINT_RANGE, size=squares.shape)
        self.points = (squares + offsets) * self._spacing  # n_parcels × (row, column)
        self.classes: Indices = generator.permutation(n_parcels) % len(CLASSES)
        variation = generator.lognormal(sigma=PARCEL_SIGMA, size=(n_parcels, MIXTURES.shape[1]))
        self._mixtures = MIXTURES[self.classes] * variation

    def reflectance(self, box: Box) -> Image:
        """The spectra in a box of whole rows: rows × columns × n_bands."""
        materials = _material_spectra()
        rows = []
        for row, shares in enumerate(self._shares(box), start=box.row):
            # Seeded by row, so that it does not matter how the scene is cut into blocks.
            generator = np.random.default_rng([self.seed, row])
            variation = generator.lognormal(sigma=PIXEL_SIGMA, size=shares.shape)
            spectra = (shares * variation) @ materials
            rows.append(spectra + generator.normal(scale=NOISE_STD, size=spectra.shape))
        return np.array(rows, np.float32)

    def _shares(self, box: Box) -> Image:
        """Each pixel's shares of the materials, mixed near edges: rows × columns × n_materials."""
        from scipy.spatial import cKDTree

        first_centre = (box.row + 0.5, box.column + 0.5)
        centres = np.indices(box.shape).reshape(2, -1).T + np.array(first_centre)
        distances, parcels = cKDTree(self.points).query(centres, k=2)
        to_edge = (distances[:, 1:] - distances[:, :1]) / 2
        own = np.minimum(0.5 + to_edge / EDGE_WIDTH, 1)
        shares = own * self._mixtures[parcels[:, 0]] + (1 - own) * self._mixtures[parcels[:, 1]]
        return shares.reshape(*box.shape, -1)

    def surveyed(self) -> tuple[NDArray[Any], Indices]:
        """Polygons (x is the column) well inside about half of the parcels, and their classes."""
        import shapely

        generator = np.random.default_rng(self.seed)
        chosen_by_class = []
        for index in range(len(CLASSES)):
            members = generator.permutation(np.flatnonzero(self.classes == index))
            n_chosen = min(max(len(members) // 2, MIN_SURVEYED), MAX_SURVEYED)
            chosen_by_class.append(members[:n_chosen])
        chosen = np.sort(np.concatenate(chosen_by_class))
        polygons = shapely.buffer(self._outlines()[chosen], -SURVEY_MARGIN * self._spacing)
        return polygons, self.classes[chosen]

    def _outlines(self) -> NDArray[Any]:
        """The polygon of each parcel, in the order of `points`."""
        import shapely

        points = shapely.multipoints(self.points[:, ::-1])
        frame = shapely.box(0, 0, self.size, self.size)
        cells = shapely.get_parts(shapely.voronoi_polygons(points, extend_to=frame))
        tree = shapely.STRtree(cells)
        point_indices, cell_indices = tree.query(shapely.get_parts(points), predicate="within")
        return shapely.intersection(cells[cell_indices[np.argsort(point_indices)]], frame)
