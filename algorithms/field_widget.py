"""The list of class fields, which follows the layer chosen as LABELS.

FIELD is a text parameter with this widget, because QGIS's own field parameter crashes QGIS (3.22
and 3.44 alike) when the layer that it follows is a raster.
"""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingContext, QgsProcessingUtils, QgsProject
from qgis.gui import QgsAbstractProcessingParameterWidgetWrapper, QgsGui, QgsProcessingGui
from qgis.PyQt.QtWidgets import QComboBox

from .field_list import fields_of


class FieldWidget(QgsAbstractProcessingParameterWidgetWrapper):
    # Not `createWidget`: on its way back through C++, a widget made in Python gets a second
    # Python object, and QGIS crashes when it is destroyed.
    def createWrappedWidget(self, context: Any) -> QComboBox:
        self._listed = ""  # the text before the last pick
        self._box = QComboBox()
        self._box.setEditable(True)
        self._box.setToolTip(self.parameterDefinition().toolTip())
        self._box.currentTextChanged.connect(self._changed)
        if self.parameterDefinition().metadata().get("several"):
            self._box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            self._box.lineEdit().textEdited.connect(self._typed)
            self._box.activated.connect(self._picked)
        return self._box

    def _typed(self, text: str) -> None:
        self._listed = text

    def _picked(self, index: int) -> None:
        """Adds a field to those that are listed, or takes it off again."""
        names = [name.strip() for name in self._listed.split(";") if name.strip()]
        picked = self._box.itemText(index)
        names = [name for name in names if name != picked] if picked in names else [*names, picked]
        self._listed = "; ".join(names)
        self._box.setEditText(self._listed)

    def wrappedWidget(self) -> QComboBox:
        return self._box

    def _changed(self) -> None:
        self.widgetValueHasChanged.emit(self)

    def setWidgetValue(self, value: Any, context: Any) -> None:
        self._listed = value if isinstance(value, str) else ""
        self._box.setCurrentText(self._listed)

    def widgetValue(self) -> str | None:
        return self._box.currentText() or None

    def postInitialize(self, wrappers: list[Any]) -> None:
        for wrapper in wrappers:
            if wrapper.parameterDefinition().name() == "LABELS":
                wrapper.widgetValueHasChanged.connect(self._follow)
                self._follow(wrapper)

    def _follow(self, parent: Any) -> None:
        context = QgsProcessingContext()
        context.setProject(QgsProject.instance())
        layer = QgsProcessingUtils.mapLayerFromString(str(parent.parameterValue() or ""), context)
        names = fields_of(layer)
        chosen = self._box.currentText()
        self._box.clear()
        self._box.addItems(names)
        is_kept = all(name.strip() in names for name in chosen.split(";"))
        self.setWidgetValue(chosen if is_kept else names[0] if len(names) == 1 else "", context)


class Factory:
    """Processing makes a parameter's widget by calling the class that its metadata names."""

    def __new__(cls, parameter: Any, dialog: Any, *cell: int) -> Any:
        from processing.gui.wrappers import dialogTypes

        kinds = QgsProcessingGui.WidgetType
        kind = dialogTypes.get(type(dialog).__name__, kinds.Standard)
        if kind == kinds.Modeler:  # where there is no layer yet to take fields from
            registry = QgsGui.processingGuiRegistry()
            widget = registry.createModelerParameterWidget(
                dialog.model, dialog.childId, parameter, dialog.context
            )
        else:
            widget = FieldWidget(parameter, kind)
        widget.setDialog(dialog)
        return widget
