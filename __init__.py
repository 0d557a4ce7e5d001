"""HSI Toolbox: hyperspectral cubes to scored maps, as QGIS Processing algorithms."""

from typing import Any


def classFactory(iface: Any) -> Any:
    # Imported here so that tools which walk the checkout do not need QGIS.
    from .algorithms.plugin import Plugin

    return Plugin(iface)
