"""Where a raster's pixels lie on the Earth."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import rasterio.transform
import rasterio.warp
from affine import Affine
from numpy.typing import NDArray
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.rpc import RPC

from ..core.arrays import Indices
from ..core.stored import Stored

Coordinates = NDArray[np.float64]


@dataclass(frozen=True)
class Grid(Stored):
    """Holds JSON values only, so that model files can keep it."""

    stored_fields = {
        "height": "height",
        "width": "width",
        "coefficients": "coefficients",
        "wkt": "wkt",
        "gcps": "gcps",
        "rpcs": "rpcs",
    }

    height: int
    width: int
    coefficients: list[float] | None  # of the affine transform
    wkt: str | None
    gcps: list[list[float]]  # row, column, x, y, z
    rpcs: dict[str, str] | None

    @staticmethod
    def of(dataset: Any) -> "Grid":
        gcps, gcp_crs = dataset.gcps
        affine = None if dataset.transform.is_identity else list(dataset.transform)[:6]
        points = [] if affine else [[p.row, p.col, p.x, p.y, p.z or 0.0] for p in gcps]
        crs = gcp_crs if points else dataset.crs
        rpcs = dataset.rpcs.to_gdal() if dataset.rpcs else None
        return Grid(
            dataset.height, dataset.width, affine, crs.to_wkt() if crs else None, points, rpcs
        )

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def transform(self) -> Affine | None:
        return Affine(*self.coefficients) if self.coefficients else None

    @property
    def crs(self) -> CRS | None:
        """Of the coordinates that `to_pixels` takes."""
        if self.rpcs and not (self.coefficients or self.gcps):
            return CRS.from_epsg(4326)
        return CRS.from_wkt(self.wkt) if self.wkt else None

    @property
    def is_placed(self) -> bool:
        return bool(self.coefficients or self.gcps or self.rpcs)

    def profile(self) -> dict[str, Any]:
        """What `rasterio.open` needs to write a raster on this grid."""
        return {
            "height": self.height,
            "width": self.width,
            "transform": self.transform,
            "crs": CRS.from_wkt(self.wkt) if self.wkt else CRS() if self.gcps else None,
            "gcps": [GroundControlPoint(*point) for point in self.gcps] or None,
            "rpcs": RPC.from_gdal(self.rpcs) if self.rpcs else None,
        }

    def aligns_with(self, other: "Grid") -> bool:
        """Whether pixel corresponds to pixel. Without a transform, the same size must do."""
        if self.shape != other.shape or not (self.transform and other.transform):
            return self.shape == other.shape
        corners = [(0, 0), (self.width, 0), (0, self.height)]
        between = ~other.transform * self.transform
        same_crs = not (self.crs and other.crs) or self.crs == other.crs
        return same_crs and np.allclose([between * xy for xy in corners], corners, 0, 0.01)

    def _placement(self) -> Any:
        profile = self.profile()
        return profile["transform"] or profile["gcps"] or profile["rpcs"] or Affine.identity()

    def to_pixels(self, x: Coordinates, y: Coordinates) -> tuple[Coordinates, Coordinates]:
        """Fractional rows and columns."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # points far outside fail, and fall on no pixel
            rows, columns = rasterio.transform.rowcol(self._placement(), x, y, op=np.positive)
        return np.asarray(rows, float), np.asarray(columns, float)

    def to_map(self, rows: Coordinates, columns: Coordinates) -> tuple[Coordinates, Coordinates]:
        x, y = rasterio.transform.xy(self._placement(), rows, columns, offset="ul")
        return np.asarray(x, float), np.asarray(y, float)

    def positions_at(self, rows: Coordinates, columns: Coordinates) -> Indices:
        """Row × width + column of the pixels there, and −1 outside."""
        inside = (rows >= 0) & (rows < self.height) & (columns >= 0) & (columns < self.width)
        return np.where(inside, np.floor(rows) * self.width + np.floor(columns), -1).astype(
            np.int64
        )

    def pixels_on(
        self, other: "Grid", rows: Coordinates, columns: Coordinates
    ) -> tuple[Coordinates, Coordinates]:
        x, y = self.to_map(rows, columns)
        if self.crs and other.crs and self.crs != other.crs:
            x, y = np.array(rasterio.warp.transform(self.crs, other.crs, x, y))
        return other.to_pixels(x, y)

    def positions_on(self, other: "Grid", positions: Indices) -> Indices:
        """The pixels of another grid under the centres of some of ours, and −1 outside."""
        if self.aligns_with(other) or not len(positions):
            return positions
        rows, columns = np.divmod(positions, self.width)
        return other.positions_at(*self.pixels_on(other, rows + 0.5, columns + 0.5))
