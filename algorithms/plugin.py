"""What QGIS loads: it registers the provider, and offers the set-up where that is needed."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis, QgsApplication, QgsProcessingException

from .interpreter import find_interpreter
from .provider import Provider


class Plugin:
    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: Provider | None = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)
            # Only now can the workflows find their algorithms in the registry.
            self.provider.refreshAlgorithms()

    def initGui(self) -> None:
        self.initProcessing()
        try:
            find_interpreter()
        except QgsProcessingException:
            self._offer_setup()

    def unload(self) -> None:
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            self.provider = None

    def _offer_setup(self) -> None:
        from qgis.PyQt.QtWidgets import QPushButton

        bar = self.iface.messageBar()
        message = bar.createMessage("HSI Toolbox", "One step is left: set up its Python packages.")
        button = QPushButton("Set up…", message)

        def open_setup() -> None:
            import processing

            bar.popWidget(message)
            processing.execAlgorithmDialog("hsi:setup")

        button.clicked.connect(open_setup)
        message.layout().addWidget(button)
        bar.pushWidget(message, Qgis.MessageLevel.Info, 0)
