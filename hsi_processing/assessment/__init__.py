"""Splits, scores and their uncertainty: arrays in, figures out."""
