"""The limits that docs/data.md states. QGIS imports this module too."""

MEMORY_MB = 640  # the default budget for blocks and kept pixels
MAX_RETURNED_MB = 4096  # of a raster that is returned in memory, unless the budget is higher
MAX_BANDS = 4096
MAX_CLASSES = 500
MAX_CLUSTERS = 500
MAX_REVIEWED = 20_000  # patches
MAX_SAMPLE_POINTS = 100_000
MAX_POLYGONS = 5_000_000
MAX_TRAINING_PIXELS = 200_000
MAX_HELD_LABELS = 1_500_000  # pixels; more are scored and split strip by strip
MAX_QUANTITIES = 100
MIN_SITES = 15  # plots, for an error from cross-validation: with fewer, it could be off by half
MAX_PLOTS = 20_000  # that a regression learns from; of more, it takes a sample
MAX_MEASURED_PIXELS = 2_000_000  # that are read of a raster of values; likewise
