"""Which nodes of a graph hang together."""

import numpy as np

from .arrays import Indices


def components(starts: Indices, ends: Indices, n_nodes: int) -> Indices:
    """The connected component of each node, from 0. Edges have no direction."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(starts), bool), (starts, ends)), shape=(n_nodes, n_nodes))
    return connected_components(graph, directed=False)[1].astype(np.int64)
