"""The accuracy of hsi:classify, hsi:reviewlabels, hsi:cluster, hsi:unmix and hsi:regress.

Indian Pines comes from the tensorly package. DATA is a folder with further scenes, each a folder
with cube.tif and labels.tif. A scene may have fixed splits, one a band, in which 1 is training and
2 is test: block_splits.tif, and field_splits.tif, whose band descriptions name their kinds.
"""

import argparse
import logging
from pathlib import Path

from . import classifier_quality, cluster_quality, label_quality, material_quality, quantity_quality
from .scenes import indian_pines

PARTS = {
    "fields": classifier_quality.from_few_polygons,
    "benchmarks": classifier_quality.on_benchmark_splits,
    "suggestions": label_quality.suggestions,
    "review": label_quality.review,
    "clusters": cluster_quality.main,
    "materials": material_quality.main,
    "quantities": quantity_quality.main,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, metavar="DATA")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    arguments = parser.parse_args()
    scenes = {"indian_pines": indian_pines()}
    for labels in sorted(arguments.data.glob("*/labels.tif")) if arguments.data else []:
        scenes[labels.parent.name] = labels.with_name("cube.tif"), labels
    for part in arguments.only:
        PARTS[part](scenes, arguments.seeds)
        print()


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main()
