"""The limits that docs/data.md states. QGIS imports this module too."""

MEMORY_MB = 640
MAX_BANDS = 4096
MAX_CLASSES = 500
MAX_CLUSTERS = 500
MAX_TRAINING_PIXELS = 200_000
