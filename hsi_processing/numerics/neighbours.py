"""Exact nearest neighbours by Euclidean distance, for few features or hundreds."""

from .principal_tree import PrincipalTree as NeighbourIndex

__all__ = ["NeighbourIndex"]
