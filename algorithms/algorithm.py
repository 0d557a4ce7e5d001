"""Turns a declaration into a Processing algorithm."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingException,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
)

from .parameters import Parameter, Request


@dataclass(frozen=True)
class Declaration:
    step: str  # the engine's function
    title: str
    group: str
    help: str
    tags: str  # for the toolbox's search, separated by commas
    parameters: Sequence[Parameter]
    numbers: dict[str, str] = field(default_factory=dict)  # results, and what they are
    texts: dict[str, str] = field(default_factory=dict)
    fixed: dict[str, Any] = field(default_factory=dict)  # arguments that the user does not choose
    suffix: str = ""  # tells apart the ids of several entries for one step
    run: Callable[[dict[str, Any], Any], dict[str, Any]] | None = None  # in place of the engine

    @property
    def name(self) -> str:
        return self.step.replace("_", "") + self.suffix


class Algorithm(QgsProcessingAlgorithm):
    def __init__(self, declaration: Declaration) -> None:
        super().__init__()
        self.declaration = declaration

    def createInstance(self) -> Algorithm:
        return Algorithm(self.declaration)

    def name(self) -> str:
        return self.declaration.name

    def displayName(self) -> str:
        return self.declaration.title

    def group(self) -> str:
        return self.declaration.group

    def groupId(self) -> str:
        return "".join(filter(str.isalpha, self.declaration.group)).lower()

    def tags(self) -> list[str]:
        return ["hyperspectral", *self.declaration.tags.split(", ")]

    def shortHelpString(self) -> str:
        return self.declaration.help

    def shortDescription(self) -> str:
        return self.declaration.help.split("\n")[0]

    def icon(self) -> Any:
        return self.provider().icon() if self.provider() else super().icon()

    def svgIconPath(self) -> str:
        return self.provider().svgIconPath() if self.provider() else super().svgIconPath()

    def initAlgorithm(self, config: Any = None) -> None:
        for parameter in self.declaration.parameters:
            self.addParameter(parameter.definition())
        for name, label in self.declaration.numbers.items():
            self.addOutput(QgsProcessingOutputNumber(name, label))
        for name, label in self.declaration.texts.items():
            self.addOutput(QgsProcessingOutputString(name, label))

    def checkParameterValues(self, values: dict[str, Any], context: Any) -> tuple[bool, str]:
        for parameter in self.declaration.parameters:
            definition = self.parameterDefinition(parameter.name)
            if problem := parameter.problem(definition, values.get(parameter.name), context):
                return False, problem
        return True, ""

    def prepareAlgorithm(self, values: dict[str, Any], context: Any, feedback: Any) -> bool:
        # The project's layers may be touched only here, on the main thread. QGIS would swallow an
        # exception's message here, so it is raised when the algorithm runs.
        self._request = Request(self, values, context, dict(self.declaration.fixed))
        self._request.is_in_model = context.expressionContext().hasVariable("model_name")
        self._problem = self.checkParameterValues(values, context)[1]
        try:
            if not self._problem:
                self._gather(outputs=False)
        except QgsProcessingException as error:
            self._problem = str(error)
        return True

    def processAlgorithm(
        self, values: dict[str, Any], context: Any, feedback: Any
    ) -> dict[str, Any]:
        from .engine import run_step

        if self._problem:
            raise QgsProcessingException(self._problem)
        # In the background this is another context, and only outputs that it knows get loaded.
        self._request.context = context
        self._gather(outputs=True)
        if self.declaration.run:
            result = self.declaration.run(self._request.arguments, feedback)
        else:
            result = run_step(self.declaration.step, self._request, feedback)
        declared = {output.name() for output in self.outputDefinitions()}
        results = {name.upper(): value for name, value in result.items() if value is not None}
        for output in self.destinationParameterDefinitions():
            path = self._request.arguments[output.name().lower()]
            if path and context.willLoadLayerOnCompletion(path):
                from .styling import style_when_loaded

                style_when_loaded(context.layerToLoadOnCompletionDetails(path), output)
        return {name: value for name, value in results.items() if name in declared}

    def _gather(self, outputs: bool) -> None:
        for parameter in self.declaration.parameters:
            if self.parameterDefinition(parameter.name).isDestination() == outputs:
                parameter.add_to(self._request)
