"""What QGIS loads: it registers the provider, and offers the set-up where that is needed."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis, QgsApplication, QgsProcessingException
from qgis.PyQt.QtGui import QIcon

from . import settings
from .interpreter import find_interpreter
from .provider import ICON, Provider


class Plugin:
    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: Provider | None = None
        self.colour_menu: Any = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)
            # Only now can the workflows find their algorithms in the registry.
            self.provider.refreshAlgorithms()

    def initGui(self) -> None:
        self.initProcessing()
        # Only the desktop has an options dialog, and importing Processing slows qgis_process.
        settings.register(QIcon(ICON))
        from .colour_menu import ColourMenu
        from .field_list import FieldList

        self.colour_menu = ColourMenu(self.iface)
        self.field_list = FieldList(self.provider)
        try:
            find_interpreter()
        except QgsProcessingException:
            self._offer_setup()

    def unload(self) -> None:
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            self.provider = None
        if self.colour_menu is not None:
            settings.unregister()
            self.colour_menu.remove()
            self.field_list.remove()

    def _offer_setup(self) -> None:
        from qgis.PyQt.QtWidgets import QPushButton

        bar = self.iface.messageBar()
        self._offer = bar.createMessage(
            "HSI Toolbox", "One step is left: set up its Python packages."
        )
        button = QPushButton("Set up…", self._offer)
        # A method, because Python could collect a local function while Qt still refers to it.
        button.clicked.connect(self._open_setup)
        self._offer.layout().addWidget(button)
        bar.pushWidget(self._offer, Qgis.MessageLevel.Info, 0)

    def _open_setup(self) -> None:
        from qgis import processing

        self._dialog = processing.createAlgorithmDialog("hsi:setup")
        self._dialog.show()
        self.iface.messageBar().popWidget(self._offer)
