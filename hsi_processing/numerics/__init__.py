"""Moments, order statistics, distances and neighbour search."""
