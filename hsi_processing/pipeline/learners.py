"""Fits each kind of classifier on labelled pixels, with the folds that it needs."""

from ..assessment.folds import spatial_folds, validation_pixels
from ..core.runtime import log
from ..core.stage import Classifier
from ..learning.cnn.devices import choose_device
from ..learning.cnn.history import History
from ..learning.cnn.network import Cnn
from .source import Examples


def learn_knn(
    examples: Examples, neighbors: int, seed: int
) -> tuple[Classifier, int, dict[int, float]]:
    """The classifier, its k, and the cross-validated accuracy of each k that was tried."""
    from ..learning.knn import fit_knn  # needs numba

    folds = spatial_folds(examples.places, examples.classes, seed)
    knn, scores = fit_knn(examples.pixels, examples.classes, examples.class_count, neighbors, folds)
    if scores:
        log.info("Cross-validation chose k = %d.", knn.neighbors)
    return knn, knn.neighbors, scores


def learn_cnn(
    examples: Examples, recipe: str, epochs: int, device: str, seed: int
) -> tuple[Cnn, History]:
    from ..learning.cnn.training import fit_cnn  # needs torch

    device = choose_device(device)
    held = validation_pixels(examples.places, examples.classes, seed)
    log.info(
        "Training on the %s, with %s pixels held back for validation.",
        device.upper(),
        f"{held.sum():,}",
    )
    cnn, history = fit_cnn(
        examples.pixels, examples.classes, examples.class_count, held, recipe, epochs, device, seed
    )
    log.info("Kept the weights of epoch %d of %d.", history.kept, len(history.epochs))
    return cnn, history
