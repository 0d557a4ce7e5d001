"""Stages that turn spectra into features: normalizations, PCA, MNF, t-SNE and smoothing."""
