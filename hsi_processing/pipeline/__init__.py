"""Joins files to the mathematics: opens a step's inputs, applies chains and saves results."""
