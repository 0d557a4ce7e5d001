"""Through the Processing registry of a real QGIS, with the layers that a desktop user has."""

import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from qgis import core
from qgis.PyQt.QtCore import QEventLoop, QLocale, Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QDialog
from qgis_layers import loaded, scratch_layer
from rasters import quadrants, read, read_csv, write

import hsi_processing as hsi
from hsi_processing.core.version import VERSION
from tools.headless import ROOT

IMAGE, CLASSES = quadrants()


def legend_of(layer):
    return [(entry.value, entry.label, entry.color.name()) for entry in layer.renderer().classes()]


def test_a_dialog_has_the_range_and_default_that_its_step_declares(qgis):
    def parameter(algorithm, name):
        registry = core.QgsApplication.processingRegistry()
        return registry.algorithmById(algorithm).parameterDefinition(name)

    ranges = [parameter(algorithm, "COMPONENTS") for algorithm in ("hsi:tsne", "hsi:pca")]
    assert [(one.minimum(), one.maximum(), one.defaultValue()) for one in ranges] == [
        (1, 3, 2),
        (0, 4096, 0),
    ]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("kill -9 $$", "memory budget"),
        ("kill -SEGV $$", "SIGSEGV"),
        ("echo no libc; exit 3", "no libc"),
    ],
)
def test_a_crash_is_given_its_own_cause(run, sample, monkeypatch, script, cause):
    python = Path("python").absolute()
    python.write_text(f"#!/bin/sh\n{script}\n")
    python.chmod(0o755)
    monkeypatch.setenv("HSI_PYTHON", str(python))
    with pytest.raises(core.QgsProcessingException, match=cause) as raised:
        run("hsi:inspect", INPUT=sample[0])
    assert ("memory" in str(raised.value)) == ("memory" in cause)


def test_everything_has_help_and_the_reference_is_current(qgis):
    from tools.reference import reference

    algorithms = core.QgsApplication.processingRegistry().providerById("hsi").algorithms()
    assert len(algorithms) == 46
    for algorithm in algorithms:
        assert algorithm.shortHelpString()
        if isinstance(algorithm, core.QgsProcessingModelAlgorithm):
            assert algorithm.validate() == (True, [])
        else:
            assert all(parameter.help() for parameter in algorithm.parameterDefinitions())
    assert (ROOT / "docs/algorithms.md").read_text("utf-8") == reference(), "run `make reference`"
    assert f"version={VERSION}\n" in (ROOT / "metadata.txt").read_text("utf-8")


def test_a_map_loads_with_the_labels_names_and_colours(run):
    layer, styles = (
        scratch_layer("1", "70000"),
        [(1, "<script>", "#102030"), (70000, 'Forêt, "âgée"', "#aabbcc")],
    )
    categories = []
    for value, name, colour in styles:
        symbol = core.QgsSymbol.defaultSymbol(layer.geometryType())
        symbol.setColor(QColor(colour))
        categories.append(core.QgsRendererCategory(str(value), symbol, name))
    layer.setRenderer(core.QgsCategorizedSymbolRenderer("kind", categories))
    run(
        "hsi:classify",
        load=True,
        INPUT=write("cube.tif", IMAGE),
        LABELS=layer,
        FIELD="kind",
        OUTPUT="map.tif",
        CONFIDENCE="c.tif",
    )
    assert legend_of(loaded("map.tif")) == styles
    assert loaded("c.tif").renderer().classificationMax() == 1
    # Opened later, by itself:
    assert [(label, colour) for _, label, colour in legend_of(core.QgsRasterLayer("map.tif"))] == [
        style[1:] for style in styles
    ]


def test_cubes_load_in_natural_colour_and_components_in_order(run, sample):
    for algorithm, bands in (("normalize", [16, 10, 4]), ("pca", [1, 2, 3])):
        run(f"hsi:{algorithm}", load=True, INPUT=sample[0], OUTPUT=f"{algorithm}.tif")
        renderer = loaded(f"{algorithm}.tif").renderer()
        assert renderer.usesBands() == bands
        assert renderer.redContrastEnhancement().maximumValue() < np.nanmax(
            read(f"{algorithm}.tif")[:, :, bands[0] - 1]
        )


def test_results_of_a_background_task_are_marked_for_loading(qgis, sample):
    context, feedback = core.QgsProcessingContext(), core.QgsProcessingFeedback()
    output = core.QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", core.QgsProject.instance())
    algorithm = core.QgsApplication.processingRegistry().algorithmById("hsi:pca")
    task = core.QgsProcessingAlgRunnerTask(
        algorithm, {"INPUT": str(sample[0]), "OUTPUT": output}, context, feedback
    )
    loop = QEventLoop()
    task.executed.connect(loop.quit)
    core.QgsApplication.taskManager().addTask(task)
    loop.exec()
    (details,) = context.layersToLoadOnCompletion().values()
    assert details.name == "Principal components"
    assert details.postProcessor()


def test_the_field_list_follows_the_labels_even_to_a_raster(qgis, run):
    from processing.gui.wrappers import WidgetWrapperFactory

    context, dialog = core.QgsProcessingContext(), QDialog()
    context.setProject(core.QgsProject.instance())
    vector, raster = scratch_layer("a"), str(write("labels.tif", CLASSES).absolute())
    for name in ("hsi:classify", "hsi:Best normalization and k-means"):
        algorithm = core.QgsApplication.processingRegistry().createAlgorithmById(name)
        labels, field = (
            WidgetWrapperFactory.create_wrapper(algorithm.parameterDefinition(p), dialog)
            for p in ("LABELS", "FIELD")
        )
        widgets = [wrapper.createWrappedWidget(context) for wrapper in (labels, field)]
        field.postInitialize([labels, field])
        for source, expected in ((raster, None), (vector.id(), "kind")):
            labels.setParameterValue(source, context)
            assert field.parameterValue() == expected
        assert widgets[1].count() == 1


def test_the_field_list_needs_no_python_widget(qgis, run):
    from hsi_toolbox.algorithms.field_list import FieldList
    from qgis.gui import QgsGui, QgsProcessingGui

    context, dialog = core.QgsProcessingContext(), QDialog()
    context.setProject(core.QgsProject.instance())
    algorithm = qgis.processingRegistry().algorithmById("hsi:classify")
    create = QgsGui.processingGuiRegistry().createParameterWidgetWrapper  # as QGIS 4.4 does
    labels, field = (
        create(algorithm.parameterDefinition(name), QgsProcessingGui.WidgetType.Standard)
        for name in ("LABELS", "FIELD")
    )
    chooser, box = (wrapper.createWrappedWidget(context) for wrapper in (labels, field))
    chooser.setParent(dialog)
    box.setParent(dialog)
    labels.setParameterValue(scratch_layer("a").id(), context)
    listing = FieldList(algorithm.provider())
    qgis.focusChanged.emit(chooser, box)
    listing.remove()
    assert box.completer().model().stringList() == ["kind"]


def test_a_layer_is_exported_in_the_background_and_heeds_cancel(qgis, run, monkeypatch):
    from hsi_toolbox.algorithms import engine

    context, feedback = core.QgsProcessingContext(), core.QgsProcessingFeedback()
    context.setProject(core.QgsProject.instance())
    algorithm = qgis.processingRegistry().createAlgorithmById("hsi:classify")
    cube = str(write("cube.tif", IMAGE).absolute())
    values = {"INPUT": cube, "LABELS": scratch_layer("a").id(), "OUTPUT": "map.tif"}
    algorithm.prepareAlgorithm(values, context, feedback)
    copy = algorithm._request.arguments["labels"]
    assert not Path(copy).exists()
    feedback.cancel()
    monkeypatch.delattr(engine.standby, "engine_for")
    with pytest.raises(core.QgsProcessingException, match="Cancelled"):
        algorithm.processAlgorithm(values, context, feedback)
    assert core.QgsVectorLayer(copy).featureCount() == 0


def test_the_steps_of_a_model_share_an_engine_that_then_ends(run, sample, monkeypatch):
    from hsi_toolbox.algorithms import process, standby

    engines = []

    def start(*arguments):
        engines.append(process.Child(*arguments))
        return engines[-1]

    monkeypatch.setattr(standby, "Child", start)
    monkeypatch.setattr(standby, "_waiting", [])
    workflow = core.QgsApplication.processingRegistry().algorithmById(
        "hsi:Best normalization and k-means"
    )
    outputs = {one.name(): "TEMPORARY_OUTPUT" for one in workflow.destinationParameterDefinitions()}
    run(workflow.id(), INPUT=sample[0], LABELS=sample[1], FIELD="class", **outputs)
    assert len(engines) == 1 < len(workflow.childAlgorithms())
    engines[0]._process.wait(timeout=30)
    run("hsi:inspect", INPUT=sample[0])
    assert not engines[1].is_alive


def test_qgis_tools_in_mid_chain(run, sample):
    cube, labels = sample
    hsi.train_knn(hsi.pca(cube, "pca.tif", components=3).output, labels, "m.hsimodel")
    expected = read(hsi.predict(cube, "m.hsimodel", "expected.tif").output)
    for algorithm, values in (
        ("gdal:cliprasterbymasklayer", {"MASK": labels, "CROP_TO_CUTLINE": False}),
        ("gdal:warpreproject", {}),
        ("gdal:rearrange_bands", {"BANDS": [3, 1, 2]}),
    ):
        changed = run(algorithm, INPUT="pca.tif", OUTPUT="TEMPORARY_OUTPUT", **values)["OUTPUT"]
        mapped = read(
            run("hsi:predict", INPUT=changed, MODEL="m.hsimodel", OUTPUT="TEMPORARY_OUTPUT")[
                "OUTPUT"
            ]
        )
        assert (mapped > 0).mean() > 0.1
        assert (mapped == expected)[mapped > 0].all()
    run("gdal:merge", INPUT=["pca.tif"], OUTPUT="merged.tif")
    with pytest.raises(core.QgsProcessingException, match="this one has 3"):
        run("hsi:predict", INPUT="merged.tif", MODEL="m.hsimodel", OUTPUT="map.tif")


def test_a_model_feeds_a_native_algorithm_through_temporary_outputs(qgis, qgis_process, sample):
    source, model = (
        core.QgsProcessingModelChildParameterSource,
        core.QgsProcessingModelAlgorithm("chain", ""),
    )
    cube, labels = (source.fromStaticValue(str(path)) for path in sample)
    for name, algorithm, sources in (
        ("n", "hsi:normalize", {"INPUT": cube}),
        ("pca", "hsi:pca", {"INPUT": source.fromChildOutput("n", "OUTPUT")}),
        (
            "knn",
            "hsi:trainknn",
            {"INPUT": source.fromChildOutput("pca", "OUTPUT"), "LABELS": labels},
        ),
        ("map", "hsi:predict", {"INPUT": cube, "MODEL": source.fromChildOutput("knn", "MODEL")}),
        (
            "count",
            "native:rasterlayeruniquevaluesreport",
            {"INPUT": source.fromChildOutput("map", "OUTPUT")},
        ),
    ):
        child = core.QgsProcessingModelChildAlgorithm(algorithm)
        child.setChildId(name)
        for parameter, value in sources.items():
            child.addParameterSources(parameter, [value])
        if name == "count":
            output = core.QgsProcessingModelOutput("table", "table")
            output.setChildId(name), output.setChildOutputName("OUTPUT_TABLE")
            child.setModelOutputs({"table": output})
        model.addChildAlgorithm(child)
    model.updateDestinationParameters()
    model.toFile("chain.model3")
    qgis_process.run("chain.model3", table="counts.csv")
    assert [float(row["value"]) for row in read_csv("counts.csv")] == [1, 2, 3, 4, 5, 6, 7]


def test_cancel_ends_the_engine_and_keeps_the_earlier_file(run, sample):
    Path("m.hsimodel").write_text("earlier")
    feedback = core.QgsProcessingFeedback()
    feedback.progressChanged.connect(
        lambda done: done > 15 and feedback.cancel(), Qt.ConnectionType.DirectConnection
    )
    with pytest.raises(core.QgsProcessingException, match="Cancelled"):
        run(
            "hsi:traincnn",
            feedback,
            INPUT=sample[0],
            LABELS=sample[1],
            EPOCHS=100_000,
            MODEL="m.hsimodel",
        )
    assert not [
        child for child in psutil.Process().children() if "hsi_processing" in child.cmdline()
    ]
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [
        ("m.hsimodel", "earlier")
    ]


def test_as_on_a_german_windows(run, monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    monkeypatch.setenv("LC_ALL", "de_DE.ISO-8859-1")
    before, cube = QLocale(), write("Größe 'ü'.tif", IMAGE)
    QLocale.setDefault(QLocale("de_DE"))
    try:
        run("hsi:normalizetrim", INPUT=cube, PERCENTILE=97.5, OUTPUT="Ausgabe ß.tif")
    finally:
        QLocale.setDefault(before)
    assert (
        read("Ausgabe ß.tif")
        == read(hsi.normalize(cube, "n.tif", method="trim", percentile=97.5).output)
    ).all()


def test_an_interpreter_that_cannot_run_the_engine_is_named(run, sample, monkeypatch):
    monkeypatch.setenv("HSI_PYTHON", "absent/python")
    with pytest.raises(core.QgsProcessingException, match="absent/python could not be started"):
        run("hsi:inspect", INPUT=sample[0])
