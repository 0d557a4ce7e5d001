"""Where a raster's pixels lie on the Earth."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import rasterio.transform
import rasterio.warp
from affine import Affine
from numpy.typing import NDArray
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.errors import TransformWarning
from rasterio.rpc import RPC

from ..core.arrays import Indices
from ..core.block import Box
from ..core.stored import Stored

Coordinates = NDArray[np.float64]
ALIGNMENT_TOLERANCE = 0.01  # pixels; a header may have rounded its grid's coordinates
ROUGH_TOLERANCE = 0.1  # of the size; control points, and RPCs with no heights, are not exact
ANY_CRS = CRS.from_epsg(3857)  # for warping between two grids that have none
WGS_84 = "EPSG:4326"
RPC_EPSG = 4326  # RPCs always refer to longitude and latitude in WGS 84


@dataclass(frozen=True)
class Grid(Stored):
    """A raster's size and georeferencing, as JSON values so that model files can keep them."""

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
        coefficients = None if dataset.transform.is_identity else list(dataset.transform)[:6]
        points = [] if coefficients else [[p.row, p.col, p.x, p.y, p.z or 0.0] for p in gcps]
        crs = gcp_crs if points else dataset.crs
        return Grid(
            height=dataset.height,
            width=dataset.width,
            coefficients=coefficients,
            wkt=crs.to_wkt() if crs else None,
            gcps=points,
            rpcs=dataset.rpcs.to_gdal() if dataset.rpcs else None,
        )

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def transform(self) -> Affine | None:
        return Affine(*self.coefficients) if self.coefficients else None

    @property
    def crs(self) -> CRS | None:
        """The CRS of the map coordinates that `to_pixels` takes."""
        if self.rpcs and not (self.coefficients or self.gcps):
            return CRS.from_epsg(RPC_EPSG)
        is_local = (self.wkt or "").startswith(("LOCAL_CS", "ENGCRS"))  # such as ENVI's Arbitrary
        return CRS.from_wkt(self.wkt) if self.wkt and not is_local else None

    @property
    def is_georeferenced(self) -> bool:
        """Whether the raster is georeferenced: by a transform, GCPs or RPCs."""
        return bool(self.coefficients or self.gcps or self.rpcs)

    def window(self, box: Box) -> "Grid":
        """Of some of its pixels. Only a map grid keeps its place."""
        if not self.transform:
            return Grid(*box.shape, coefficients=None, wkt=None, gcps=[], rpcs=None)
        transform = self.transform * Affine.translation(box.column, box.row)
        return replace(self, height=box.height, width=box.width, coefficients=list(transform)[:6])

    def profile(self) -> dict[str, Any]:
        """What `rasterio.open` needs to write a raster on this grid."""
        crs = CRS.from_wkt(self.wkt) if self.wkt else None
        if crs is None and self.gcps:
            crs = CRS()  # rasterio writes no GCPs without one
        return {
            "height": self.height,
            "width": self.width,
            "transform": self.transform,
            "crs": crs,
            "gcps": [GroundControlPoint(*point) for point in self.gcps] or None,
            "rpcs": RPC.from_gdal(self.rpcs) if self.rpcs else None,
        }

    def aligns_with(self, other: "Grid") -> bool:
        """Whether pixel corresponds to pixel. With no georeferencing, the same size must do."""
        if self.shape != other.shape or not (self.is_georeferenced and other.is_georeferenced):
            return self.shape == other.shape
        if not (self.transform and other.transform):
            return self == other or self._lies_roughly_on(other)
        corners = [(0, 0), (self.width, 0), (0, self.height)]
        to_other = ~other.transform * self.transform
        moved = [to_other * corner for corner in corners]
        same_crs = not (self.crs and other.crs) or self.crs == other.crs
        return same_crs and np.allclose(moved, corners, rtol=0, atol=ALIGNMENT_TOLERANCE)

    def _lies_roughly_on(self, other: "Grid") -> bool:
        if not (self.crs and other.crs):
            return True
        corners = np.array([[0.0, 0, self.height], [0, self.width, 0]])
        shifts = np.abs(self.pixels_on(other, *corners) - corners)
        return bool((shifts <= ROUGH_TOLERANCE * max(self.shape)).all())

    def shares_pixels_with(self, other: "Grid") -> bool:
        """Whether both are windows on one lattice of pixels."""
        if not (self.transform and other.transform):
            return self.aligns_with(other)
        column, row = np.rint(~other.transform * self.transform * (0, 0))
        shifted = other.transform * Affine.translation(column, row)
        window = replace(
            other, height=self.height, width=self.width, coefficients=list(shifted)[:6]
        )
        return self.aligns_with(window)

    def pixel_area_on(self, other: "Grid") -> float:
        """How many pixels of another grid our middle pixel covers."""
        corner_rows = self.height / 2 + np.array([0, 1, 0])
        corner_columns = self.width / 2 + np.array([0, 0, 1])
        rows, columns = self.pixels_on(other, corner_rows, corner_columns)
        return float(abs(np.linalg.det([rows[1:] - rows[0], columns[1:] - columns[0]])))

    def _placement(self) -> Affine | list[GroundControlPoint] | RPC:
        profile = self.profile()
        return profile["transform"] or profile["gcps"] or profile["rpcs"] or Affine.identity()

    def to_pixels(self, x: Coordinates, y: Coordinates) -> tuple[Coordinates, Coordinates]:
        """The fractional rows and columns of some map coordinates."""
        # Points far outside cannot be transformed. They come out infinite, and fall on no pixel.
        with warnings.catch_warnings(), np.errstate(invalid="ignore", over="ignore"):
            warnings.simplefilter("ignore", TransformWarning)
            rows, columns = rasterio.transform.rowcol(self._placement(), x, y, op=np.positive)
        return np.asarray(rows, float), np.asarray(columns, float)

    def to_map(self, rows: Coordinates, columns: Coordinates) -> tuple[Coordinates, Coordinates]:
        """The map coordinates, x and y, of some fractional rows and columns."""
        x, y = rasterio.transform.xy(self._placement(), rows, columns, offset="ul")
        return np.asarray(x, float), np.asarray(y, float)

    def positions_at(self, rows: Coordinates, columns: Coordinates) -> Indices:
        """Row × width + column of the pixels there, and −1 outside."""
        inside = (rows >= 0) & (rows < self.height) & (columns >= 0) & (columns < self.width)
        positions = np.floor(rows) * self.width + np.floor(columns)
        return np.where(inside, positions, -1).astype(np.int64)

    def pixels_on(
        self, other: "Grid", rows: Coordinates, columns: Coordinates
    ) -> tuple[Coordinates, Coordinates]:
        """Where some fractional rows and columns of this grid lie on another."""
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
