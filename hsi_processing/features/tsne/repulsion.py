"""The push of all points on each other, and the sum Z of their Cauchy kernels.

The push is the slope of a potential: the points, convolved with the kernel. In the plane that takes
one FFT each way, with B-splines to and from a lattice, as in smooth particle-mesh Ewald summation
(Essmann et al. 1995). Few points, and three dimensions, are summed directly.
"""

from functools import lru_cache

import numpy as np
from scipy import fft

from ...core.arrays import Pixels, Vector
from ...numerics.jit import kernel

MIN_FOR_LATTICE = 2500  # points; the direct sum is exact, but its cost grows with their square
MAX_SPACING = 0.62  # between nodes: finer than the kernel, whose width is 1
MIN_NODES = 48  # along the longer side, so that points that still lie close are told apart
MIN_EXTENT = 1e-3  # keeps the spacing above 0 when all points coincide
SPLINE_NODES = 4  # along each axis, that a cubic B-spline touches
NODES_MULTIPLE = 8  # sides are rounded up to this, so that the lattice seldom changes its size

SplineValues = tuple[float, float, float, float]


def repel(points: Pixels) -> tuple[Pixels, float]:
    """The forces on points (both n_axes × n_points), and Z, by which they are yet to be divided."""
    n_axes, n_points = points.shape
    forces = np.zeros_like(points)
    if n_axes > 2 or n_points < MIN_FOR_LATTICE:
        kernel_sum = _sum_directly(points, forces)
        return forces, kernel_sum
    corner = points.min(axis=1, keepdims=True)
    height, width = (points.max(axis=1) - corner[:, 0]).tolist()
    spacing = _spacing(max(height, width))
    places = (points - corner) / np.float32(spacing)
    charges = np.zeros((_n_nodes(height, spacing), _n_nodes(width, spacing)), np.float32)
    _spread(places, charges)
    potential_sum = _gather(places, _convolve(charges, spacing), forces)
    # The potential includes each point's kernel with itself, which is 1.
    return forces * np.float32(-0.5 / spacing), potential_sum - n_points


def _spacing(extent: float) -> float:
    """MAX_SPACING, halved until MIN_NODES span the extent. Few spacings mean few new kernels."""
    shortfall = MAX_SPACING * MIN_NODES / max(extent, MIN_EXTENT)
    n_halvings = max(int(np.log2(shortfall)) + 1, 0)
    return MAX_SPACING / 2**n_halvings


def _n_nodes(extent: float, spacing: float) -> int:
    """A number of nodes that covers an extent with its splines, and that suits the FFT."""
    needed = int(extent / spacing + (SPLINE_NODES + 1))
    rounded_up = (needed // NODES_MULTIPLE + 1) * NODES_MULTIPLE
    return fft.next_fast_len(rounded_up, real=True)


def _convolve(charges: Pixels, spacing: float) -> Pixels:
    """The potential: a lattice convolved with the kernel. Its right half is only padding."""
    n_rows, n_columns = charges.shape
    # Padded to twice the size, one axis at a time, which spares the transforms of empty rows.
    spectrum = fft.rfft(charges, n=2 * n_columns)
    spectrum = fft.fft(spectrum, n=2 * n_rows, axis=0, overwrite_x=True)
    spectrum *= _kernel_spectrum(n_rows, n_columns, spacing)
    spectrum = fft.ifft(spectrum, axis=0, overwrite_x=True)
    return fft.irfft(spectrum[:n_rows], n=2 * n_columns)


@lru_cache(maxsize=2)
def _kernel_spectrum(n_rows: int, n_columns: int, spacing: float) -> Pixels:
    """The Cauchy kernel's FFT on the padded lattice, sharpened to undo the two splines' blur."""
    # Signed distances from the first node, in the wrapped order that the FFT expects.
    down = fft.fftfreq(2 * n_rows, d=1 / (2 * n_rows * spacing))
    across = fft.fftfreq(2 * n_columns, d=1 / (2 * n_columns * spacing))
    cauchy = 1 / (1 + down[:, None] ** 2 + across**2)
    spectrum = fft.rfft2(cauchy.astype(np.float32)).real
    row_blur = _spline_response(fft.fftfreq(2 * n_rows))
    column_blur = _spline_response(fft.rfftfreq(2 * n_columns))
    return (spectrum / np.outer(row_blur, column_blur) ** 2).astype(np.float32)


def _spline_response(frequencies: Vector) -> Vector:
    """How much of each frequency (in cycles per node) a cubic B-spline lets through."""
    return (2 + np.cos(2 * np.pi * frequencies)) / 3


@kernel(inline="always")
def _spline(place: float) -> tuple[int, SplineValues, SplineValues]:
    """The first of four nodes, their cubic B-spline weights, and the weights' slopes."""
    node = int(place)
    t = place - node
    u = 1 - t
    weights = (
        u * u * u / 6,
        2 / 3 - t * t * (1 - t / 2),
        2 / 3 - u * u * (1 - u / 2),
        t * t * t / 6,
    )
    slopes = (-u * u / 2, t * (1.5 * t - 2), u * (2 - 1.5 * u), t * t / 2)
    return node, weights, slopes


@kernel(fastmath=True)
def _spread(places: Pixels, charges: Pixels) -> None:
    """Adds a charge of 1 to the lattice around each place (2 × n_points, counted in nodes)."""
    for point in range(places.shape[1]):
        row, row_weights, _ = _spline(places[0, point])
        column, column_weights, _ = _spline(places[1, point])
        for i in range(SPLINE_NODES):
            for j in range(SPLINE_NODES):
                weight = row_weights[i] * column_weights[j]
                charges[np.uint64(row + i), np.uint64(column + j)] += weight


@kernel(fastmath=True)
def _gather(places: Pixels, potential: Pixels, gradients: Pixels) -> float:
    """Sums the potential over the places, and fills in its `gradients` (2 × n_points) there."""
    total = 0.0
    for point in range(places.shape[1]):
        row, row_weights, row_slopes = _spline(places[0, point])
        column, column_weights, column_slopes = _spline(places[1, point])
        gradient_down = gradient_across = 0.0
        for i in range(SPLINE_NODES):
            level = slope = 0.0
            for j in range(SPLINE_NODES):
                value = potential[np.uint64(row + i), np.uint64(column + j)]
                level += column_weights[j] * value
                slope += column_slopes[j] * value
            total += row_weights[i] * level
            gradient_down += row_slopes[i] * level
            gradient_across += row_weights[i] * slope
        gradients[0, point] = gradient_down
        gradients[1, point] = gradient_across
    return total


def exact_kernel_sum(points: Pixels) -> float:
    """Z of some points (n_axes × n_points), summed pair by pair."""
    return _sum_directly(points, np.zeros_like(points))


@kernel(fastmath=True)
def _sum_directly(points: Pixels, forces: Pixels) -> float:
    """Fills `forces` pair by pair, and returns Z. Both arrays are (2 or 3) × n_points."""
    x = points[0]
    y = points[1]
    z = points[2] if len(points) > 2 else np.zeros_like(x)
    total = 0.0
    for point in range(len(x)):
        own_sum = push_x = push_y = push_z = np.float32(0)
        for other in range(len(x)):
            dx = x[point] - x[other]
            dy = y[point] - y[other]
            dz = z[point] - z[other]
            cauchy = np.float32(1) / (np.float32(1) + dx * dx + dy * dy + dz * dz)
            own_sum += cauchy
            strength = cauchy * cauchy
            push_x += strength * dx
            push_y += strength * dy
            push_z += strength * dz
        forces[-1, point] = push_z  # in the plane, push_y overwrites it
        forces[0, point] = push_x
        forces[1, point] = push_y
        total += float(own_sum) - 1  # less its kernel with itself
    return total
