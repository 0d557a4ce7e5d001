import numpy as np
import pytest

from hsi_processing.core.errors import NotClasses
from hsi_processing.io.class_numbers import require_classes

CORINE = [111, 112, 121, 122, 131, 141, 211, 231, 311, 312, 313, 512]
WORLD_COVER = [10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 100]


@pytest.mark.parametrize(
    ("numbers", "field"),
    [
        (range(1, 41), "value"),
        ([1, 2, 3, 5, 6, 8, 10, 11, 14, 15], ""),
        (CORINE * 3, "value"),
        (CORINE, "code_18"),
        (WORLD_COVER * 2, "map"),
    ],
)
def test_legends_pass(numbers, field):
    assert require_classes(np.array(numbers), "The field", field) is None


@pytest.mark.parametrize(
    ("numbers", "field"),
    [
        ([0, 25, 50, 75, 100] * 4, "cover"),
        ([10, 40, 70], "cover_pct"),
        (list(range(101)) * 5, "tree"),
        ([212, 340, 388, 415, 502, 561, 640, 702, 755, 910], "biomass"),
    ],
)
def test_measurements_are_refused(numbers, field):
    with pytest.raises(NotClasses, match="hsi:regress"):
        require_classes(np.array(numbers), "The field", field)
