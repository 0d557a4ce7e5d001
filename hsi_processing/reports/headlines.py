"""The sentences that state a score. Whatever qualifies a figure stands in the same sentence."""

import math
from dataclasses import astuple, dataclass, replace

from ..assessment.mcnemar import Comparison
from ..core.arrays import Mask
from .page import percent

SIGNIFICANT = 0.05
NOTABLE_SHARE = 0.1
UNWEIGHTED = "the sample's points count alike here, whatever area each was drawn to stand for"
UNKNOWN_OVERLAP = (
    "the overlap with training pixels is unknown, so this score may be too high: give the model or "
    "the labels that made {title} as {parameter}"
)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def named_classes(names: list[str]) -> str:
    """With the noun, since a bare "3" would read as a count."""
    return f"{'class' if len(names) == 1 else 'classes'} {', '.join(names)}"


def sentence(statement: str, qualifications: list[str]) -> str:
    return "; ".join([statement, *filter(None, qualifications)]) + "."


@dataclass(frozen=True)
class Completeness:
    """What became of the reference pixels that were not trained on."""

    n_scored: int
    n_unmapped: int
    n_outside: int
    n_contested: int = 0  # given two classes
    n_blank: int = 0  # points of a sample that were given none

    @property
    def share(self) -> float:
        return self.n_scored / sum(astuple(self))

    def thinned(self, step: int) -> "Completeness":
        """Where the scored pixels are a sample, while these two were counted in full."""
        return replace(
            self, n_outside=self.n_outside // step**2, n_contested=self.n_contested // step**2
        )

    def clause(self, the_map: str = "the map") -> str:
        causes = []
        if self.n_unmapped:
            causes.append(f"{self.n_unmapped:,} reference pixels lie where {the_map} is nodata")
        if self.n_outside:
            causes.append(f"{self.n_outside:,} lie outside {the_map}")
        if self.n_contested:
            causes.append(f"{self.n_contested:,} were given two classes")
        if self.n_blank:
            causes.append(f"{self.n_blank:,} were left blank")
        if not causes:
            return ""
        return f"that is {percent(self.share)} of the reference, as {' and '.join(causes)}"


def thinning_clause(step: int) -> str:
    """Of a reference that is too large to hold, where it cannot be counted strip by strip."""
    return f"the reference is so large that one pixel in {step**2:,} was used" if step > 1 else ""


def coverage_clause(coverage: float) -> str:
    if coverage == 1:
        return ""
    return (
        f"the sample was drawn from about {coverage:.0%} of this map, so scores and estimated "
        "areas are of that part alone"
    )


def overlap_clause(
    overlap: str, title: str, declared: str | None, parameter: str = "TRAINING"
) -> str:
    if overlap == "known":
        return ""
    if overlap == "declared":
        return (
            f"this holds if {declared} is all that {title} was trained on, which it does not record"
        )
    clause = UNKNOWN_OVERLAP.format(title=title, parameter=parameter)
    return f"{clause}, since nothing shows that {declared} did" if declared else clause


def shared_clause(share: float, oa_elsewhere: float, n_other_patches: int) -> str:
    """Of scored pixels that share a patch with training pixels."""
    if not share:
        return ""
    if math.isnan(oa_elsewhere):
        return (
            "all of them share a patch with training pixels, so this says nothing of other "
            "patches: label some that training does not touch"
        )
    others = counted(n_other_patches, "other patch", "other patches")
    return (
        f"{percent(share)} of them share a patch with training pixels, and on the {others} it is "
        f"right on {percent(oa_elsewhere)}"
    )


def shared_pair_clause(titles: list[str], right: list[Mask], is_shared: Mask) -> str:
    """The same for two maps, from where each is right."""
    if is_shared.all() or not is_shared.any():
        return shared_clause(is_shared.mean(), math.nan, 0).replace("all of them", "all the pixels")
    scores = [
        f"{title} is right on {percent(hits[~is_shared].mean())}"
        for title, hits in zip(titles, right, strict=True)
    ]
    return (
        f"{percent(is_shared.mean())} of the pixels share a patch with training pixels, and on the "
        f"others {' and '.join(scores)}"
    )


def verdict(titles: list[str], test: Comparison) -> str:
    """Which of two maps is the more accurate."""
    better, worse = titles if test.only_first >= test.only_second else titles[::-1]
    if test.spatial_p_value < SIGNIFICANT:
        return f"{better} is more accurate than {worse}, by more than chance"
    if test.p_value < SIGNIFICANT:
        return f"{better} leads, but in so few places that chance may explain it"
    return "The two maps do not differ in accuracy by more than chance"


def untested_clause(names: list[str], mapped_share: float = 0) -> str:
    """`mapped_share` is of the scored pixels, which the map gives to these classes."""
    if not names:
        return ""
    clause = f"{named_classes(names)} could not be tested, for want of separate patches"
    if mapped_share < NOTABLE_SHARE:
        return clause
    return (
        f"{clause}, yet the map has them on {percent(mapped_share)} of the reference: pair them "
        "in MAPPING if its classes are coarser"
    )
