"""Pixels as mixtures of materials."""
