"""What QGIS and the engine's process agree on. QGIS imports this module too."""

EVENT_PREFIX = "hsi-event "  # starts the lines of the engine's output that are meant for QGIS
PARTIAL_PREFIX = ".hsi-partial-"  # with the process id, names the folders of unfinished outputs
