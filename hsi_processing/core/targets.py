"""What is known of some pixels."""

from dataclasses import dataclass, replace

import numpy as np

from .arrays import Indices, Mask
from .legend import Legend


@dataclass(frozen=True)
class Labels:
    positions: Indices  # ascending
    classes: Indices  # places in the legend
    legend: Legend
    is_text: bool = False  # then the ids are ours, and mean nothing to another file

    def __len__(self) -> int:
        return len(self.positions)

    def only(self, keep: Mask | Indices) -> "Labels":
        return replace(self, positions=self.positions[keep], classes=self.classes[keep])

    @property
    def counts(self) -> Indices:
        return np.bincount(self.classes, minlength=len(self.legend))

    def without_empty_classes(self) -> "Labels":
        present, classes = np.unique(self.classes, return_inverse=True)
        return replace(self, classes=classes, legend=self.legend.subset(present))

    def summary(self) -> str:
        pairs = zip(self.legend.names, self.counts, strict=True)
        return ", ".join(f"{name}: {count:,}" for name, count in pairs)
