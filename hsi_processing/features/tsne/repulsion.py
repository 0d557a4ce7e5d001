"""The push of all points on each other, and the sum Z of their Cauchy kernels.

The push is the slope of a potential: the points, convolved with the kernel. In the plane that takes
one FFT each way, with B-splines to and from a lattice, as in smooth particle-mesh Ewald summation
(Essmann et al. 1995). Few points, and three dimensions, are summed directly.
"""

from functools import lru_cache

import numpy as np
from scipy import fft

from ...core.arrays import Pixels
from ...numerics.jit import kernel

MIN_FOR_LATTICE = 2500
SPACING = 0.62  # of the lattice, at its coarsest; the kernel has a width of 1
MIN_NODES = 48


def repel(points: Pixels) -> tuple[Pixels, float]:
    """Axes × points in and out. The forces are still to be divided by Z."""
    forces = np.zeros_like(points)
    if len(points) > 2 or points.shape[1] < MIN_FOR_LATTICE:
        return forces, _sum_directly(points, forces)
    corner = points.min(axis=1, keepdims=True)
    extents = (points.max(axis=1) - corner[:, 0]).tolist()
    # Few different lattices, so that their kernels are seldom computed anew.
    spacing = SPACING / 2 ** max(int(np.log2(SPACING * MIN_NODES / max(*extents, 1e-3))) + 1, 0)
    rows, columns = (
        fft.next_fast_len(int(extent / spacing + 5) // 8 * 8 + 8, real=True) for extent in extents
    )
    places = (points - corner) / np.float32(spacing)
    charges = np.zeros((rows, columns), np.float32)
    _spread(places, charges)
    # Padded to twice the size, one axis at a time, which spares the transforms of empty rows.
    spectrum = fft.fft(fft.rfft(charges, 2 * columns), 2 * rows, axis=0, overwrite_x=True)
    spectrum *= _kernel_spectrum(rows, columns, spacing)
    potential = fft.irfft(fft.ifft(spectrum, axis=0, overwrite_x=True)[:rows], 2 * columns)
    total = _gather(places, potential, forces)
    return forces * np.float32(-0.5 / spacing), total - points.shape[1]


@lru_cache(maxsize=2)
def _kernel_spectrum(rows: int, columns: int, spacing: float) -> Pixels:
    down, across = (fft.fftfreq(2 * size, 1 / (2 * size * spacing)) for size in (rows, columns))
    spectrum = fft.rfft2(np.asarray(1 / (1 + down[:, None] ** 2 + across**2), np.float32)).real
    # Undoes the blur of the two splines.
    blurs = [
        (2 + np.cos(2 * np.pi * f)) / 3 for f in (fft.fftfreq(2 * rows), fft.rfftfreq(2 * columns))
    ]
    return (spectrum / np.outer(*blurs) ** 2).astype(np.float32)


@kernel(inline="always")
def _spline(place: float) -> tuple[int, tuple[float, ...], tuple[float, ...]]:
    """The first of four nodes, their cubic B-spline weights, and the weights' slopes."""
    node = int(place)
    t = place - node
    u = 1 - t
    weights = u * u * u / 6, 2 / 3 - t * t * (1 - t / 2), 2 / 3 - u * u * (1 - u / 2), t * t * t / 6
    return node, weights, (-u * u / 2, t * (1.5 * t - 2), u * (2 - 1.5 * u), t * t / 2)


@kernel(fastmath=True)
def _spread(places: Pixels, charges: Pixels) -> None:
    for point in range(places.shape[1]):
        row, down, _ = _spline(places[0, point])
        column, across, _ = _spline(places[1, point])
        for i in range(4):
            for j in range(4):
                charges[np.uint64(row + i), np.uint64(column + j)] += down[i] * across[j]


@kernel(fastmath=True)
def _gather(places: Pixels, potential: Pixels, slopes: Pixels) -> float:
    total = 0.0
    for point in range(places.shape[1]):
        row, down, down_slope = _spline(places[0, point])
        column, across, across_slope = _spline(places[1, point])
        by_row = by_column = 0.0
        for i in range(4):
            level = slope = 0.0
            for j in range(4):
                value = potential[np.uint64(row + i), np.uint64(column + j)]
                level, slope = level + across[j] * value, slope + across_slope[j] * value
            total += down[i] * level
            by_row, by_column = by_row + down_slope[i] * level, by_column + down[i] * slope
        slopes[0, point], slopes[1, point] = by_row, by_column
    return total


def exact_total(points: Pixels) -> float:
    return _sum_directly(points, np.zeros_like(points))


@kernel(fastmath=True)
def _sum_directly(points: Pixels, forces: Pixels) -> float:
    x, y, z = points[0], points[1], points[-1] * np.float32(len(points) > 2)
    total = 0.0
    for point in range(len(x)):
        own = push_x = push_y = push_z = np.float32(0)
        for other in range(len(x)):
            dx, dy, dz = x[point] - x[other], y[point] - y[other], z[point] - z[other]
            near = np.float32(1) / (np.float32(1) + dx * dx + dy * dy + dz * dz)
            own += near
            near *= near
            push_x, push_y, push_z = push_x + near * dx, push_y + near * dy, push_z + near * dz
        forces[-1, point] = push_z
        forces[0, point], forces[1, point] = push_x, push_y
        total += float(own) - 1
    return total
