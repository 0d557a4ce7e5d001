"""Kernel ridge regression, on standardized values or on class indicators (a least-squares SVM).

It is as accurate as an SVM, its cross-validation has a closed form, and it predicts by two matrix
products.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, cho_factor, cho_solve, lapack

from ..core.arrays import Indices, Pixels
from ..core.executor import slices
from ..core.stage import Classifier
from ..numerics.distances import squared_distances
from .softmax import softmax
from .tasks import Task

# Of a Euclidean distance d, "rbf" is exp(−gamma d²) and "laplace" is exp(−√(gamma d²)).
# "linear" is gamma times the dot product.
Kernel = Literal["rbf", "laplace", "linear"]

# Landmarks are the training pixels that a blend keeps. Each one slows every prediction.
MIN_LANDMARKS = 2000
MAX_LANDMARKS = 4500
PIXELS_PER_LANDMARK = 2.5  # between those limits
LANDMARK_JITTER = 1e-2  # on their kernel's diagonal, because landmarks may coincide
MAX_EXPONENT = 40.0  # tinier kernel values are very slow to compute with
# A tile of kernel values that stays in the processor's cache.
TILE_PIXELS = 384
TILE_LANDMARKS = 390
FIT_BATCH_SIZE = 1000  # pixels whose kernel values are held at once, in double precision
SCALE_PIXELS = 500  # a median distance needs only a sample of the pixels,
MEDIAN_ROWS = 200  # and only some rows of their distances
MAX_ALPHA, N_ALPHAS = 30, 25  # that are tried; at that, a model is next to constant
MIN_SINGLE_ALPHA = 0.01  # less could be outweighed by the rounding of single precision
COINCIDENT = 1e-6  # of the largest squared distance: less is rounding between equal pixels


@dataclass(frozen=True, kw_only=True)
class Hyperparameters:
    kernel: Kernel
    gamma: float  # the factor on squared distances, once their median is scaled to 1
    alpha: float  # the strength of the ridge penalty


@dataclass(frozen=True, kw_only=True)
class KernelModel:
    """Weighted sums of a pixel's kernel values with some landmarks."""

    centre: Pixels
    scale: float  # distances are between (pixels − centre) × scale and the landmarks
    kernel: Kernel
    landmarks: Pixels  # landmarks × features
    weights: Pixels  # landmarks × outputs
    bias: Pixels

    @property
    def n_outputs(self) -> int:
        return len(self.bias)

    @cached_property
    def _landmark_terms(self) -> Pixels:
        """A row for each landmark, whose product with (x, |x|², 1) is x's squared distance."""
        squared_norms = (self.landmarks**2).sum(axis=1)
        return np.column_stack([-2 * self.landmarks, np.ones_like(squared_norms), squared_norms])

    def kernel_values(self, pixels: Pixels) -> Pixels:
        """The kernel between pixels and the landmarks: pixels × landmarks."""
        return _apply_kernel(self._terms(pixels) @ self._landmark_terms.T, self.kernel)

    def _terms(self, pixels: Pixels) -> Pixels:
        terms = np.ones((len(pixels), len(self.centre) + 2), np.float32)
        points = np.subtract(pixels, self.centre, out=terms[:, :-2])
        points *= np.float32(self.scale)
        terms[:, -2] = np.einsum("ij,ij->i", points, points)
        return terms

    def outputs(self, pixels: Pixels) -> Pixels:
        """Evaluates the model on pixels (pixels × features), giving pixels × outputs."""
        if self.kernel == "linear":  # its landmarks are the axes, so it needs none
            return ((pixels - self.centre) * np.float32(self.scale)) @ self.weights + self.bias
        outputs = np.tile(self.bias, (len(pixels), 1))
        terms = self._terms(pixels).T.copy()  # BLAS is faster with pixels along the rows
        for rows in slices(len(pixels), TILE_PIXELS):
            for tile in slices(len(self.landmarks), TILE_LANDMARKS):
                values = _apply_kernel(self._landmark_terms[tile] @ terms[:, rows], self.kernel)
                outputs[rows] += (self.weights[tile].T @ values).T
        return outputs


@dataclass(frozen=True, kw_only=True)
class KernelRidge(KernelModel, Classifier):
    """A kernel model with one output for each class. Models of version 0.1 have these."""

    kind = "kernel_ridge"
    stored_fields = {
        "centre": "centre",
        "scale": "scale",
        "gaussian": "kernel",  # stored as whether it is "rbf"
        "landmarks": "landmarks",
        "weights": "weights",
        "bias": "bias",
        "sharpness": "inverse_temperature",
    }

    inverse_temperature: float

    def to_stored(self) -> dict[str, Any]:
        return super().to_stored() | {"gaussian": self.kernel == "rbf"}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "KernelRidge":
        kernel = "rbf" if stored["gaussian"] else "laplace"
        return super().from_stored({**stored, "gaussian": kernel})

    def predict(self, pixels: Pixels) -> Indices:
        return self.outputs(pixels).argmax(axis=1)

    def probabilities(self, pixels: Pixels) -> Pixels:
        return softmax(self.outputs(pixels), self.inverse_temperature)


def landmark_budget(n_pixels: int) -> int:
    """How many landmarks a model of so many training pixels may have."""
    return min(max(int(n_pixels / PIXELS_PER_LANDMARK), MIN_LANDMARKS), MAX_LANDMARKS)


def fit_kernel_ridge(
    pixels: Pixels, task: Task, hyperparameters: Hyperparameters, n_landmarks: int, seed: int
) -> KernelModel:
    """Fits a model that puts out `task.matrix` for pixels (pixels × features).

    It is exact for few pixels. Many are all fitted too, but through a limited number of landmarks.
    """
    targets = task.matrix
    centre = pixels.mean(axis=0)
    bias = targets.mean(axis=0)
    shuffled = np.random.default_rng(seed).permutation(len(pixels))
    sample = pixels[shuffled[:SCALE_PIXELS]] - centre
    scale = (hyperparameters.gamma / median_square(squared_distances(sample, sample))) ** 0.5

    if hyperparameters.kernel == "linear":
        points = (pixels - centre).astype(np.float64) * scale
        system = points.T @ points + hyperparameters.alpha * np.eye(len(centre))
        weights = _solve_positive_definite(system, points.T @ (targets - bias))
        return KernelModel(
            centre=centre,
            scale=scale,
            kernel="linear",
            landmarks=np.empty((0, len(centre)), np.float32),
            weights=np.ascontiguousarray(weights, np.float32),
            bias=bias,
        )

    def fit(landmarks: Indices, train: Indices) -> KernelModel:
        model = KernelModel(
            centre=centre,
            scale=scale,
            kernel=hyperparameters.kernel,
            landmarks=(pixels[landmarks] - centre) * np.float32(scale),
            weights=np.zeros((len(landmarks), len(bias)), np.float32),
            bias=bias,
        )
        gram = model.kernel_values(pixels[landmarks])
        np.fill_diagonal(gram, 1)  # as it would be without rounding
        residuals = targets[train] - bias
        if len(train) == len(landmarks):
            weights = _exact_weights(gram, residuals, hyperparameters.alpha)
        else:
            weights = _nystroem_weights(
                model, gram, pixels[train], residuals, hyperparameters.alpha
            )
        return replace(model, weights=np.ascontiguousarray(weights, np.float32))

    if len(pixels) <= n_landmarks:
        return fit(landmarks=shuffled, train=shuffled)
    # Half of the landmarks go where a first model does worst, as an SVM's support vectors do.
    first, rest = np.split(shuffled, [n_landmarks // 2])
    first_model = fit(landmarks=first, train=first)
    margins = task.subset(rest).margins(first_model.outputs(pixels[rest]))
    hardest = rest[np.argsort(margins)[: len(first)]]
    return fit(landmarks=np.concatenate([first, hardest]), train=shuffled)


class HeldOut(NamedTuple):
    outputs: Pixels
    # Summed over a group: the inverse of the variance with which its mean is predicted.
    precisions: Pixels


def hold_out(
    pixels: Pixels, targets: Pixels, hyperparameters: Hyperparameters, groups: list[Indices]
) -> HeldOut:
    """Predicts each pixel's targets by a model that never saw its group, all from one inverse.

    `targets` is pixels × outputs, and `groups` has an array of groups × members for each size.
    """
    system = _gram(pixels, hyperparameters)
    system[np.diag_indices_from(system)] += hyperparameters.alpha
    root = _root_of_inverse(system)
    weights = root @ (root.T @ (targets - targets.mean(axis=0)))
    outputs = targets.copy()
    precisions = np.empty(len(pixels), np.float32)
    for members in groups:
        rows = root[members]
        diagonal_blocks = rows @ rows.swapaxes(1, 2)  # of the inverse
        outputs[members] -= np.linalg.solve(diagonal_blocks, weights[members])
        precisions[members] = diagonal_blocks.sum(axis=2)
    return HeldOut(outputs, precisions)


def with_likeliest_alpha(
    pixels: Pixels, targets: Pixels, hyperparameters: Hyperparameters
) -> Hyperparameters:
    """Raises alpha to the noise that best explains the targets as a Gaussian process.

    With few plots, that is steadier than the least held-out error.
    """
    eigenvalues, axes = np.linalg.eigh(_gram(pixels, hyperparameters))
    squares = (axes.T @ (targets - targets.mean(axis=0))) ** 2
    squares = squares[:, np.ptp(targets, axis=0) > 0]
    alphas = np.geomspace(hyperparameters.alpha, MAX_ALPHA, N_ALPHAS)
    variances = np.maximum(eigenvalues, 0) + alphas[:, None]
    # Twice the negative logarithm of the marginal likelihood, at each output's best amplitude.
    misfits = len(pixels) * np.log((1 / variances) @ squares).sum(axis=1)
    complexities = squares.shape[1] * np.log(variances).sum(axis=1)
    return replace(hyperparameters, alpha=float(alphas[np.argmin(misfits + complexities)]))


def _gram(pixels: Pixels, hyperparameters: Hyperparameters) -> Pixels:
    """The kernel among some pixels."""
    centred = pixels - pixels.mean(axis=0)
    is_linear = hyperparameters.kernel == "linear"
    # Unlike the others, the linear kernel has no bound for an outlier.
    if is_linear or hyperparameters.alpha < MIN_SINGLE_ALPHA:
        centred = centred.astype(np.float64)
    squares = squared_distances(centred, centred)
    factor = hyperparameters.gamma / median_square(squares)
    if is_linear:
        # The 1 is an intercept. Without it, centring would tell of a held-out pixel's target.
        return centred @ centred.T * factor + 1
    squares *= factor
    gram = _apply_kernel(squares, hyperparameters.kernel)
    np.fill_diagonal(gram, 1)  # as it would be without rounding
    return gram


def median_square(squares: Pixels) -> float:
    """The median of squared distances (pixels × pixels), leaving out those of equal pixels."""
    sample = squares[:: len(squares) // MEDIAN_ROWS + 1].ravel()
    sample = sample[sample > sample.max() * COINCIDENT]
    return float(np.median(sample)) if len(sample) else 1.0


def _apply_kernel(squares: Pixels, kernel: Kernel) -> Pixels:
    """Turns squared distances, already times gamma, into kernel values. May overwrite them."""
    if squares.dtype == np.float64:  # for nearly singular systems
        return np.exp(-(np.sqrt(squares) if kernel == "laplace" else squares))
    from ..numerics.decay import decay  # needs numba, which a linear model should not wait for

    squares = np.ascontiguousarray(squares)
    decay(squares.ravel(), takes_root=kernel == "laplace", most=MAX_EXPONENT)
    return squares


def _exact_weights(gram: Pixels, targets: Pixels, alpha: float) -> NDArray[np.float64]:
    """Solves for the weights when every pixel is a landmark. Overwrites their kernel, `gram`."""
    gram[np.diag_indices_from(gram)] += alpha
    return _solve_positive_definite(np.asarray(gram, np.float64).T, targets)


def _nystroem_weights(
    model: KernelModel, gram: Pixels, pixels: Pixels, targets: Pixels, alpha: float
) -> NDArray[np.float64]:
    """Solves (KᵀK + alpha × gram) weights = Kᵀ targets, where K is pixels × landmarks.

    Overwrites `gram`, the kernel among the model's landmarks.
    """
    gram[np.diag_indices_from(gram)] += LANDMARK_JITTER
    system = np.asfortranarray(gram.T * np.float64(alpha))
    right_side = np.zeros(model.weights.shape)
    for rows in slices(len(pixels), FIT_BATCH_SIZE):
        batch = np.asarray(model.kernel_values(pixels[rows]), np.float64).T
        system = blas.dsyrk(alpha=1.0, a=batch, beta=1.0, c=system, overwrite_c=True)
        right_side += batch @ targets[rows]
    return _solve_positive_definite(system, right_side)


def _solve_positive_definite(system: Pixels, right_side: Pixels) -> NDArray[np.float64]:
    """Reads only the upper triangle of `system`, and overwrites it if it is in Fortran order."""
    return cho_solve(cho_factor(system, overwrite_a=True, check_finite=False), right_side)


def _root_of_inverse(matrix: Pixels) -> Pixels:
    """R, such that R Rᵀ is the inverse of a positive definite matrix, which it overwrites."""
    factorize, invert = lapack.get_lapack_funcs(("potrf", "trtri"), [matrix])
    factor, _ = factorize(matrix.T, lower=True, overwrite_a=True)
    inverse_factor, _ = invert(factor, lower=True, overwrite_c=True)
    return inverse_factor.T
