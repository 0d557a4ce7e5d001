"""Cubes and their blocks, labels, class maps and model files."""
