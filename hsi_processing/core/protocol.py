"""What QGIS and the engine's process agree on. QGIS imports this module too."""

EVENT_PREFIX = "hsi-event "  # starts the lines of the engine's output that are meant for QGIS
