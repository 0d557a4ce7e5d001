"""The fields of LABELS, as a list that drops from FIELD's plain text box.

From QGIS 4.4, dialogs no longer make the widget of field_widget.py. This list needs only QGIS's own
widgets, which it knows by their tool tips.
"""

from __future__ import annotations

from typing import Any

from qgis.core import QgsVectorLayer
from qgis.gui import QgsMapLayerComboBox
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, QTimer
from qgis.PyQt.QtWidgets import QApplication, QComboBox, QCompleter, QLineEdit

NO_CLASSES = ("fid", "hsi_design")  # fields


def fields_of(layer: Any) -> list[str]:
    names = layer.fields().names() if isinstance(layer, QgsVectorLayer) else []
    return [name for name in names if name not in NO_CLASSES]


class FieldList(QObject):
    def __init__(self, provider: Any) -> None:
        super().__init__()
        self._tips = {
            name: {
                definition.toolTip()
                for algorithm in provider.algorithms()
                if (definition := algorithm.parameterDefinition(name))
            }
            for name in ("FIELD", "LABELS")
        }
        QApplication.instance().focusChanged.connect(self.offer)

    def remove(self) -> None:
        QApplication.instance().focusChanged.disconnect(self.offer)

    def offer(self, _: Any, box: Any) -> None:
        if not (isinstance(box, QLineEdit) and box.toolTip() in self._tips["FIELD"]):
            return
        labels = [
            sip.cast(one, QgsMapLayerComboBox)  # PyQGIS takes it for a plain combo box
            for one in box.window().findChildren(QComboBox)
            if one.inherits("QgsMapLayerComboBox")
            and one.parent().toolTip() in self._tips["LABELS"]
        ]
        names = fields_of(labels[0].currentLayer()) if len(labels) == 1 else []
        if box.property("hsi_fields") == names:  # the focus is only back from the list
            return
        box.setProperty("hsi_fields", names)
        completer = QCompleter(names, box)
        completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        box.setCompleter(completer)
        QTimer.singleShot(0, completer.complete)
