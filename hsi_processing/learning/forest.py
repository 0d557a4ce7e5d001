"""scikit-learn's random forest, kept as plain arrays so that a model file holds no code."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Pixels
from ..core.runtime import current
from ..core.stage import Classifier, Regressor
from ..core.targets import Examples, Labels, Targets
from ..numerics.jit import kernel
from .learner import Fit, Learner

N_TREES = 100  # scikit-learn's default
MAX_FITTED = 20_000  # pixels; more would take minutes, and make a model of hundreds of MB
LEAF = -1  # as a node's feature
TILE = 256  # pixels that stay in the cache while one tree after another is applied to them
LANES = 8  # pixels that go down a tree together, so that their memory reads overlap

Nodes = NDArray[np.int32]


@dataclass(frozen=True, kw_only=True)
class _Trees:
    """All the trees' nodes in one list. A node's children come after it."""

    n_features: int
    n_values: int  # classes or quantities
    roots: Nodes
    features: Nodes
    thresholds: Pixels  # a pixel goes to the first child if its feature is no greater
    children: Nodes  # nodes × 2
    # The leaves' values, in compressed rows: most leaves hold a single class.
    value_starts: Nodes
    value_columns: Nodes
    values: Pixels

    def __post_init__(self) -> None:
        # The kernel checks no bounds, and these arrays may come from a file.
        n_nodes = len(self.features)
        splits = np.flatnonzero(self.features != LEAF)
        is_consistent = (
            self.children.shape == (n_nodes, 2)
            and len(self.thresholds) == n_nodes == len(self.value_starts) - 1
            and len(self.values) == len(self.value_columns)
            and _are_within(self.roots, 0, n_nodes)
            and _are_within(self.features, LEAF, self.n_features)
            and _are_within(self.children[splits], splits[:, None] + 1, n_nodes)
            and _are_within(self.value_starts, 0, len(self.values) + 1)
            and _are_within(self.value_columns, 0, self.n_values)
        )
        if not is_consistent:
            raise ValueError("an inconsistent forest")

    @property
    def n_outputs(self) -> int:
        return self.n_values

    def mean_of_leaves(self, pixels: Pixels) -> Pixels:
        if pixels.shape[1] != self.n_features:
            raise ValueError("the forest is for other features")
        totals = np.zeros((len(pixels), self.n_values))
        _add_leaves(
            np.require(pixels, np.float32, ["C", "W"]),  # one layout, so one compilation
            self.roots,
            self.features,
            self.thresholds,
            self.children,
            self.value_starts,
            self.value_columns,
            self.values,
            totals,
        )
        return (totals / len(self.roots)).astype(np.float32)


def _are_within(values: NDArray[Any], low: Any, high: int) -> bool:
    return bool(((values >= low) & (values < high)).all())


@dataclass(frozen=True, kw_only=True)
class Forest(_Trees, Classifier):
    kind = "forest"
    stored_fields = {
        "feature_count": "n_features",
        "class_count": "n_values",
        "roots": "roots",
        "features": "features",
        "thresholds": "thresholds",
        "children": "children",
        "value_starts": "value_starts",
        "value_columns": "value_columns",
        "values": "values",
    }

    def probabilities(self, pixels: Pixels) -> Pixels:
        return self.mean_of_leaves(pixels)


@dataclass(frozen=True, kw_only=True)
class ForestRegressor(_Trees, Regressor):
    kind = "forest_regressor"
    stored_fields = Forest.stored_fields

    def predict(self, pixels: Pixels) -> Pixels:
        return self.mean_of_leaves(pixels)

    @staticmethod
    def joined(parts: Sequence["ForestRegressor"], columns: Sequence[Indices]) -> "ForestRegressor":
        """One that puts out each part's quantities in that part's `columns`."""
        first_nodes = np.cumsum([0, *(len(part.features) for part in parts)])
        first_values = np.cumsum([0, *(len(part.values) for part in parts)])

        def chained(arrays: Sequence[NDArray[Any]]) -> Nodes:
            return np.concatenate(arrays).astype(np.int32)

        numbered = list(enumerate(parts))
        starts = [part.value_starts[:-1] + first_values[at] for at, part in numbered]
        return ForestRegressor(
            n_features=parts[0].n_features,
            n_values=sum(map(len, columns)),
            roots=chained([part.roots + first_nodes[at] for at, part in numbered]),
            features=chained([part.features for part in parts]),
            thresholds=np.concatenate([part.thresholds for part in parts]),
            children=chained([part.children + first_nodes[at] for at, part in numbered]),
            value_starts=chained([*starts, first_values[-1:]]),
            value_columns=chained([columns[at][part.value_columns] for at, part in numbered]),
            # The mean is over all trees, and only one part's have each quantity.
            values=np.concatenate([part.values for part in parts]) * np.float32(len(parts)),
        )


@dataclass(frozen=True, kw_only=True)
class ForestLearner(Learner[Fit]):
    def fit(self, examples: Examples[Targets]) -> Fit:
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        examples = examples.thinned(MAX_FITTED, self.seed)
        targets = examples.targets
        settings = {"n_estimators": N_TREES, "random_state": self.seed, "n_jobs": current().threads}
        if isinstance(targets, Labels):
            forest = RandomForestClassifier(**settings).fit(examples.pixels, targets.classes)
            arrays = _as_arrays(forest, columns=forest.classes_)
            return Fit(self.features, Forest(n_values=targets.n_classes, **arrays))
        n_quantities = targets.matrix.shape[1]
        values = targets.matrix if n_quantities > 1 else targets.matrix[:, 0]
        forest = RandomForestRegressor(**settings).fit(examples.pixels, values)
        arrays = _as_arrays(forest, columns=np.arange(n_quantities))
        return Fit(self.features, ForestRegressor(n_values=n_quantities, **arrays))


def _as_arrays(forest: Any, columns: NDArray[Any]) -> dict[str, Any]:
    """`columns` has the place, among our outputs, of each of the forest's."""
    from scipy.sparse import csr_array, vstack

    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = [
        np.column_stack([tree.children_left, tree.children_right]) + root
        for tree, root in zip(trees, roots, strict=True)
    ]
    leaf_values = vstack(
        [
            csr_array(tree.value.reshape(tree.node_count, -1) * (tree.feature < 0)[:, None])
            for tree in trees
        ],
        format="csr",
    )
    exact = np.concatenate([tree.threshold for tree in trees])
    rounded = exact.astype(np.float32)
    return {
        "n_features": int(forest.n_features_in_),
        "roots": roots.astype(np.int32),
        "features": np.maximum(np.concatenate([tree.feature for tree in trees]), LEAF).astype(
            np.int32
        ),
        # Rounded down, which sends every float32 value the same way.
        "thresholds": np.where(rounded > exact, np.nextafter(rounded, np.float32("-inf")), rounded),
        "children": np.concatenate(children).astype(np.int32),
        "value_starts": leaf_values.indptr.astype(np.int32),
        "value_columns": columns[leaf_values.indices].astype(np.int32),
        "values": leaf_values.data.astype(np.float32),
    }


@kernel
def _add_leaves(
    pixels: Pixels,
    roots: Nodes,
    features: Nodes,
    thresholds: Pixels,
    children: Nodes,
    value_starts: Nodes,
    value_columns: Nodes,
    values: Pixels,
    totals: NDArray[np.float64],
) -> None:
    nodes = np.empty(LANES, np.uint32)
    for tile in range(0, len(pixels), TILE):
        end = min(tile + TILE, len(pixels))
        for root in roots:
            for first in range(tile, end, LANES):
                n_lanes = min(LANES, end - first)
                nodes[:] = root
                is_descending = True
                while is_descending:
                    is_descending = False
                    for lane in range(n_lanes):
                        node = nodes[lane]
                        if features[node] != LEAF:
                            value = pixels[first + lane, np.uint32(features[node])]
                            nodes[lane] = children[node, np.uint32(value > thresholds[node])]
                            is_descending = True
                for lane in range(n_lanes):
                    for entry in range(value_starts[nodes[lane]], value_starts[nodes[lane] + 1]):
                        totals[first + lane, value_columns[entry]] += values[entry]
