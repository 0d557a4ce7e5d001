"""What cross-validation found of a classifier, and the sentence that says so."""

from typing import NamedTuple

from ..assessment.intervals import Estimate, Scores
from ..core.arrays import Indices
from ..core.legend import Legend
from .headlines import counted, named_classes, sentence, untested_clause


class Validation(NamedTuple):
    legend: Legend
    patches_by_class: Indices
    pixels_by_class: Indices
    untested: list[str]  # the classes that no fold could both learn and test
    n_folds: int
    by_regions: bool  # else whole patches were held out
    buffer: int
    # Only where the labels support a score:
    n_patches: int = 0
    oa: Estimate | None = None
    scores: Scores | None = None  # of the held-out pixels

    def headline(self, title: str) -> str:
        if not (self.oa and self.scores):
            return (
                f"These labels cannot show how right the map of {title} is, because "
                f"{len(self.untested)} of the {len(self.legend)} classes have only one patch, and "
                "so stay untested: draw at least two more patches of "
                f"{named_classes(self.untested)}, in other parts of the scene."
            )
        held_out = (
            f"each of {self.n_folds} regions was" if self.by_regions else "whole patches were"
        )
        pixels = counted(int(self.scores.confusion.matrix.sum()), "pixel")
        statement = (
            f"Outside its labels, the map of {title} is right on about {self.oa.value:.0%} "
            f"(likely {self.oa.low:.0%} to {self.oa.high:.0%}), as found on "
            f"{counted(self.n_patches, 'patch', 'patches')} of {pixels} in all, when {held_out} "
            "held out in turn"
        )
        return sentence(statement, [untested_clause(self.untested)])
