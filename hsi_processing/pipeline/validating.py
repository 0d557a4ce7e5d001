"""Scores a learner on its own labels, as far as those can support a score."""

from itertools import compress
from typing import cast

import numpy as np

from ..assessment.expected_accuracy import expected_accuracy
from ..assessment.geometry import regions
from ..assessment.intervals import spatial_scores
from ..core.arrays import Indices
from ..core.targets import Examples, Labels
from ..learning.cross_validation import cross_validate, plan_folds
from ..learning.learner import Fit, Learner
from ..reports.validation import Validation

MIN_TESTED_SHARE = 0.5  # of the classes: a score of fewer would not be that of the map
UNIT_HALVINGS = 4  # wall-to-wall labels are scored in 16 regions


def validate(learner: Learner[Fit], examples: Examples[Labels]) -> Validation:
    """The examples must be prepared for the learner."""
    labels = examples.targets
    folds = plan_folds(examples)
    tested = examples.subset(folds.tested)
    patches = cast(Indices, examples.map_patches) if examples.patches is None else examples.patches
    _, firsts = np.unique(patches, return_index=True)
    unscored = Validation(
        legend=labels.legend,
        patches_by_class=np.bincount(labels.classes[firsts], minlength=labels.n_classes),
        pixels_by_class=labels.counts,
        untested=tested.targets.empty_classes,
        n_folds=len(folds.tests),
        by_regions=examples.patches is None,
        buffer=folds.buffer,
    )
    # Polygons that touch look wall to wall, but regions would only test other parts of them.
    has_one_patch = unscored.patches_by_class == 1
    if has_one_patch.mean() > 1 - MIN_TESTED_SHARE:
        return unscored._replace(untested=list(compress(labels.legend.names, has_one_patch)))
    n_tested_classes = labels.n_classes - len(unscored.untested)
    if n_tested_classes < max(MIN_TESTED_SHARE * labels.n_classes, 2):
        return unscored
    predicted = cross_validate(learner, examples, folds)
    truth = tested.targets.classes
    units = tested.patches
    if units is None:
        (units,) = regions(tested.coordinates, (UNIT_HALVINGS,))
    return unscored._replace(
        n_patches=len(np.unique(patches[folds.tested])),
        oa=expected_accuracy(predicted == truth, units),
        scores=spatial_scores(
            predicted, truth, labels.n_classes, tested.coordinates, tested.patches
        ),
    )
