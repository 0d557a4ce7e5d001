"""The QGIS side. It imports only qgis, osgeo, the standard library, and those few modules of the
engine that say so.

It keeps to Python 3.9, so that an older QGIS can load it and be told what the engine needs.
"""

from pathlib import Path

PLUGIN_FOLDER = Path(__file__).resolve().parents[1]
