"""Scores one map against reference labels, and finds all that qualifies the score."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..assessment import design_based
from ..assessment.confusion import Confusion, ratio
from ..assessment.intervals import spatial_scores
from ..core.errors import HsiError, NotClasses
from ..core.limits import MAX_HELD_LABELS
from ..core.patches import find_patches
from ..core.runtime import log, phase
from ..core.targets import Labels, summary
from ..io.class_mapping import ClassMapping
from ..io.labels import LabelSource
from ..io.overlay import Overlay
from ..io.reference import Reference, read_reference
from ..reports import headlines
from ..reports.assessment import Assessment
from ..reports.headlines import Completeness, counted
from ..reports.page import percent
from .census import Census, take_census
from .class_matching import Matching, match_classes
from .merging import merged_alike
from .nearness import distance_note, in_training_patches
from .samples import carried_design, design_of
from .scoring import Examined, examine, require_pixels


@dataclass(frozen=True, kw_only=True)
class Findings:
    examined: Examined
    matching: Matching
    scored: Labels
    assessment: Assessment
    completeness: Completeness
    n_patches: int
    overlap: str  # see `Examined.overlap`
    merged: str = ""  # the reference's classes that were merged like the map's
    ignores_design: bool = False
    n_excluded: int = 0
    n_included: int = 0  # training pixels that were scored, because the user asked
    shared_share: float = 0
    oa_new_patches: float = np.nan
    n_new_patches: int = 0
    step: int = 1  # between the rows and columns that were counted

    @property
    def is_sample(self) -> bool:
        return self.assessment.shares is not None

    @property
    def untested(self) -> list[str]:
        if self.matching.is_clusters:
            return []
        n_references = self.assessment.counts.sum(axis=0)
        mapped = np.unique(self.matching.targets)
        return [self.matching.legend.names[index] for index in mapped if not n_references[index]]

    @property
    def _qualifications(self) -> list[str]:
        clauses = [headlines.thinning_clause(self.step), self.completeness.clause()]
        if self.is_sample:  # it describes the map as it is, wherever that was trained
            return [*clauses, headlines.coverage_clause(self.assessment.coverage)]
        if self.ignores_design:
            clauses.append(headlines.UNWEIGHTED)
        examined = self.examined
        declared = examined.declared.title if examined.declared else None
        clauses.append(headlines.overlap_clause(self.overlap, examined.raster.title, declared))
        if self.n_included:
            clauses.append(
                f"{self.n_included:,} of them were used for training, so this score is too high"
            )
        clauses.append(
            headlines.shared_clause(self.shared_share, self.oa_new_patches, self.n_new_patches)
        )
        counts = self.assessment.counts
        in_untested = counts[counts.sum(axis=0) == 0].sum() / counts.sum()
        clauses.append(headlines.untested_clause(self.untested, in_untested))
        return clauses

    @property
    def is_qualified(self) -> bool:
        return any(self._qualifications)

    @property
    def headline(self) -> str:
        oa = percent(self.assessment.scores.overall.value)
        basis = "of its area, as estimated from" if self.is_sample else "of"
        pixels = counted(self.completeness.n_scored, "reference pixel")
        patches = counted(self.n_patches, "patch", "patches")
        statement = f"{self.examined.raster.title} is right on {oa} {basis} {pixels} in {patches}"
        return headlines.sentence(statement, self._qualifications)

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.merged:
            notes.append(f"The reference's classes were merged like the map's: {self.merged}.")
        if self.n_excluded:
            notes.append(
                f"Left out {self.n_excluded:,} reference pixels that the model was trained on."
            )
        knows_training = self.overlap != "unknown" and not self.matching.is_clusters
        if knows_training and not self.is_sample:
            notes.append(distance_note(self.examined, self.scored.positions))
        return notes


def class_reference(
    raster: Overlay, source: LabelSource, match: str, sampling: str
) -> Reference | None:
    """None where the map is one of quantities."""
    if raster.tags.has_quantities or match == "values":
        return None
    try:
        return read_reference(source, raster.grid, use_design=sampling != "none")
    except NotClasses:
        if raster.has_own_legend or source.numbers_are_classes:
            raise
        return None


def assess(
    raster: Overlay,
    source: LabelSource,
    reference: Reference,
    *,
    match: str,
    mapping: ClassMapping | None,
    sampling: str,
    training: Any,
    include_training: bool,
) -> Findings:
    is_sample = bool(reference.design) or sampling in ("simple", "stratified")
    if is_sample and reference.stream:
        raise HsiError(
            f"The reference has over {MAX_HELD_LABELS:,} pixels, which is a map and no sample: set "
            "SAMPLING=none."
        )
    merged = ""
    if raster.tags.merged and not mapping:
        reference, merged = merged_alike(reference, raster)

    def examine_at(reference: Reference) -> Examined:
        return examine(
            raster,
            reference.labels.positions,
            reference.labels,
            reference.lattice(raster.grid),
            training=training,
            like=source,
            mapping=mapping,
            as_clusters=match in ("onetoone", "majority"),
        )

    with phase(0.3, 0.6):
        examined = examine_at(reference)
    n_mapped = int((examined.mapped >= 0).sum())
    if match != "majority" and (closer := reference.sampled_on([raster], n_mapped)):
        reference, examined = closer, examine_at(closer)
    labels = reference.labels
    coordinates = reference.lattice(raster.grid)
    on_data = examined.mapped >= 0
    excluded = on_data & examined.trained & (not (is_sample or include_training))
    usable = on_data & ~excluded
    require_pixels(on_data, usable)
    scored = labels.subset(usable)
    if not reference.stream:
        log.info("Reference pixels by class: %s.", scored.summary())
    matching = match_classes(
        examined.classes,
        examined.mapped[usable],
        scored,
        coordinates[usable],
        reference.other_names,
        match,
        mapping,
    )
    predicted = matching.predicted
    n_classes = len(matching.legend)
    patches = find_patches(coordinates, labels.classes)
    area_shares = None
    coverage = 1.0
    if is_sample:
        if reference.design:
            design, coverage = carried_design(reference.design, examined)
        else:
            of_points = bool(reference.is_point(raster.grid).all())
            design = design_of(examined, usable, coordinates[usable], sampling, of_points)
        scores, area_shares = design_based.estimate(predicted, scored.classes, n_classes, design)
    else:
        units = None if reference.is_wall_to_wall(raster.grid) else patches[usable]
        scores = spatial_scores(predicted, scored.classes, n_classes, coordinates[usable], units)
    assessment = Assessment(
        matching.legend,
        counts=Confusion.of(predicted, scored.classes, n_classes).matrix,
        scores=scores,
        mapped_areas=np.bincount(matching.targets, examined.reading.areas, minlength=n_classes),
        in_hectares=examined.reading.in_hectares,
        shares=area_shares,
        coverage=coverage,
    )
    hits = np.append(matching.targets, -1)[examined.mapped] == labels.classes
    overlap = examined.overlap(hits[on_data & examined.trained], hits[on_data & ~examined.trained])
    is_new = ~in_training_patches(examined, labels.positions, reference, patches, matching)[usable]
    found = Findings(
        examined=examined,
        matching=matching,
        scored=scored,
        assessment=assessment,
        completeness=Completeness(
            n_scored=len(scored),
            n_unmapped=int((~on_data).sum()),
            n_outside=reference.n_outside,
            n_contested=reference.n_contested,
            n_blank=reference.n_blank if is_sample else 0,
        ),
        n_patches=len(np.unique(patches[usable])),
        overlap=overlap,
        merged=merged,
        ignores_design=reference.has_design and not is_sample,
        n_excluded=int(excluded.sum()),
        n_included=int((examined.trained & usable).sum()),
        shared_share=float(1 - is_new.mean()),
        oa_new_patches=float(ratio((predicted == scored.classes)[is_new].sum(), is_new.sum())),
        n_new_patches=len(np.unique(patches[usable][is_new])),
    )
    if not reference.stream:
        return found
    if match == "majority":  # which is cross-validated, and so has no one class for each cluster
        step = reference.stream.step
        return replace(found, step=step, completeness=found.completeness.thinned(step))
    with phase(0.7, 1):
        census = take_census(reference.stream, [examined], [matching], include_training)
    return _with_exact_counts(found, census, include_training)


def _with_exact_counts(found: Findings, census: Census, include_training: bool) -> Findings:
    (matrix,) = census.matrices
    legend = found.scored.legend  # the matrix goes on with classes that only the map has
    log.info("Reference pixels by class: %s.", summary(legend, matrix.sum(axis=0)[: len(legend)]))
    scores = found.assessment.scores.moved_to(Confusion(matrix))
    counts = {"n_scored": int(matrix.sum()), "n_unmapped": census.n_unmapped}
    return replace(
        found,
        assessment=replace(found.assessment, counts=matrix, scores=scores),
        completeness=replace(found.completeness, **counts),
        n_patches=census.n_patches,
        n_excluded=0 if include_training else census.n_trained,
        n_included=census.n_trained if include_training else 0,
        oa_new_patches=found.oa_new_patches if found.shared_share else scores.overall.value,
    )
