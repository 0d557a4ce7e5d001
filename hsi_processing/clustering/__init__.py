"""Grouping pixels without labels."""
