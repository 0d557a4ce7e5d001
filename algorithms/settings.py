"""The provider's settings, under Settings ▸ Options ▸ Processing ▸ Providers.

An environment variable of the same name takes precedence, which suits `qgis_process` on a server.
"""

from __future__ import annotations

import os
from typing import Any

from qgis.core import QgsProcessingException, QgsSettings

from ..hsi_processing.core.limits import MEMORY_MB

GROUP = "HSI Toolbox"
SETTINGS = {
    "HSI_PYTHON": ("Python of the engine (empty: automatic)", ""),
    "HSI_MEMORY_MB": ("Memory budget in MB", MEMORY_MB),
    "HSI_THREADS": ("Threads (0: all cores)", 0),
    "HSI_SCHEDULER": ("Dask scheduler (empty: this computer)", ""),
}


def setting(name: str) -> str:
    stored = QgsSettings().value(f"Processing/Configuration/{name}", SETTINGS[name][1])
    return str(os.environ.get(name) or stored or "").strip()


def engine_settings() -> dict[str, Any]:
    chosen: dict[str, Any] = {"scheduler": setting("HSI_SCHEDULER") or None}
    for name, key in (("HSI_MEMORY_MB", "memory_mb"), ("HSI_THREADS", "threads")):
        text = setting(name) or "0"
        if not text.isdecimal():
            raise QgsProcessingException(f"The setting {name} is “{text}”: give a whole number.")
        if int(text):
            chosen[key] = int(text)
    return chosen


def register(icon: Any) -> None:
    from processing.core.ProcessingConfig import ProcessingConfig, Setting

    ProcessingConfig.settingIcons[GROUP] = icon
    for name, (label, default) in SETTINGS.items():
        ProcessingConfig.addSetting(Setting(GROUP, name, label, default))
    ProcessingConfig.readSettings()


def unregister() -> None:
    from processing.core.ProcessingConfig import ProcessingConfig

    for name in SETTINGS:
        ProcessingConfig.settings.pop(name, None)
