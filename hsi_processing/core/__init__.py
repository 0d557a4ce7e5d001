"""What everything speaks: array types, bands, blocks, scenes, stages, targets and executors."""
