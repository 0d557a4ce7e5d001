"""From a first look to polygons, with the layers, styles and menus of the desktop."""

from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import pytest
from qgis import core
from qgis.PyQt.QtCore import QEventLoop
from rasters import corners, quadrants, read, write

import hsi_processing as hsi

TEMPORARY = "TEMPORARY_OUTPUT"


def add(layer):
    return core.QgsProject.instance().addMapLayer(layer)


def named(name):
    (layer,) = core.QgsProject.instance().mapLayersByName(name)
    return layer


def categories(layer):
    return [(one.label(), one.symbol().color().name()) for one in layer.renderer().categories()]


def fill_in(layer, field, value):
    with core.edit(layer):
        for feature in layer.getFeatures():
            layer.changeAttributeValue(feature.id(), layer.fields().indexOf(field), value(feature))


def test_the_workflow_for_the_common_job(run, sample):
    cube = add(core.QgsRasterLayer(str(sample[0]), "Flight 7"))
    labels = add(core.QgsVectorLayer(str(sample[1]), "My fields"))
    layers = ["classify:map", "review:review", "review:suggestions", "sample:sample"]
    values = dict.fromkeys(layers, TEMPORARY) | {"review:review_report": "r.html"}
    run("hsi:Map, review and sample", load=True, INPUT=cube, LABELS=labels, FIELD="class", **values)
    assert "tested on Flight 7" in Path("r.html").read_text("utf-8")
    review, mapped, points = (named(name) for name in ("Reviewed labels", "Class map", "Sample"))
    assert review.renderer().classAttribute() == "finding"
    assert review.featureCount() == labels.featureCount()
    assert named("Places to label").labelsEnabled()

    classes = {one.value: one.label for one in mapped.renderer().classes()}
    widgets = [points.editorWidgetSetup(index) for index in (1, 2)]
    assert [widget.type() for widget in widgets] == ["ValueMap", "Hidden"]
    assert widgets[0].config()["map"][:-1] == [{name: name} for name in classes.values()]
    columns = points.attributeTableConfig().columns()
    assert [column.name for column in columns if column.name and column.hidden] == ["hsi_design"]
    look = mapped.dataProvider().sample
    fill_in(points, "class", lambda feature: classes[look(feature.geometry().asPoint(), 1)[0]])
    scores = run("hsi:accuracy", INPUT=mapped, LABELS=points)
    assert scores["HEADLINE"].startswith("Class map is right on 100.0% of its area")


@pytest.mark.parametrize(
    "kinds", [["a", "b", "c"], np.int32([1, 2, 3]), [1, 2, 3], [1.0, 2.0, 3.0]]
)
@pytest.mark.parametrize("name", ["polygons.gpkg", "polygons.shp", "points.gpkg"])
def test_filled_in_suggestions_merge_with_the_labels(run, kinds, name):
    image, _ = quadrants()
    drawn = corners(*kinds).astype({"kind": np.asarray(kinds).dtype.type})
    (drawn.set_geometry(drawn.centroid) if "points" in name else drawn).to_file(name)
    labels = core.QgsVectorLayer(name) if kinds[0] == "a" else name
    outputs = {"REVIEW": TEMPORARY, "SUGGESTIONS": "s.gpkg"}
    run("hsi:reviewlabels", INPUT=write("cube.tif", image), LABELS=labels, COUNT=2, **outputs)
    suggestions = core.QgsVectorLayer("s.gpkg")
    fill_in(suggestions, "kind", lambda _: "d" if kinds[0] == "a" else 4)
    run("native:mergevectorlayers", LAYERS=[suggestions, name], OUTPUT="other.gpkg")
    run("native:mergevectorlayers", LAYERS=[name, suggestions], OUTPUT="all.gpkg")
    merged = core.QgsVectorLayer("all.gpkg")
    assert merged.fields()["kind"].type() == core.QgsVectorLayer(name).fields()["kind"].type()
    assert len(hsi.classify("cube.tif", "all.gpkg", field="kind").output.legend) == 4


def test_polygons_open_in_the_maps_colours_and_chain(run, sample):
    mapped = hsi.classify(*sample, "map.tif").output
    legend = hsi.clean_map(mapped).output.legend
    made = run("hsi:vectorize", load=True, INPUT=mapped, MINIMUM_AREA=0.1, OUTPUT=TEMPORARY)
    assert made["OUTPUT"].endswith(".gpkg")
    expected = list(zip(legend.names, legend.colours, strict=True))
    assert categories(named("Polygons")) == expected
    assert categories(core.QgsVectorLayer(made["OUTPUT"])) == expected
    named("Polygons").selectByIds([1, 2])
    selected = core.QgsProcessingFeatureSourceDefinition(named("Polygons").id(), True)
    assert run("hsi:vectorize", INPUT=mapped, PARCELS=selected, OUTPUT="p.gpkg")["POLYGONS"] == 2


def test_each_quantity_loads_as_a_layer_with_its_own_ramp(run):
    plots = corners(1, 2, 3, 4).sample_points(5, rng=0).explode().to_frame("geometry")
    plots.assign(n=np.linspace(1, 2, 20), c=np.linspace(900, 500, 20)).to_file("plots.gpkg")
    cube = write("cube.tif", quadrants()[0])
    run("hsi:regress", load=True, INPUT=cube, LABELS="plots.gpkg", FIELD="n; c", OUTPUT=TEMPORARY)
    nitrogen, carbon = (named(f"Quantities: {name}").renderer() for name in "nc")
    assert (nitrogen.usesBands(), carbon.usesBands()) == ([1], [2])
    assert nitrogen.classificationMax() < 3 < 400 < carbon.classificationMin()


def test_picking_fields_lists_them(qgis):
    from hsi_toolbox.algorithms.field_widget import FieldWidget
    from qgis.gui import QgsProcessingGui

    field = qgis.processingRegistry().algorithmById("hsi:regress").parameterDefinition("FIELD")
    widget = FieldWidget(field, QgsProcessingGui.WidgetType.Standard)
    box = widget.createWrappedWidget(core.QgsProcessingContext())
    box.addItems(["n", "c", "p"])
    for index in (0, 2, 1, 2):
        box.setCurrentIndex(index)
        box.activated.emit(index)
    assert widget.widgetValue() == "n; c"


def test_a_temporary_result_is_named_after_the_users_layer(run, sample):
    cube = add(core.QgsRasterLayer(str(sample[0]), "Flight 7"))
    features = run("hsi:pca", INPUT=cube, OUTPUT=TEMPORARY)["OUTPUT"]
    clusters = run("hsi:kmeans", INPUT=features, OUTPUT=TEMPORARY)["OUTPUT"]
    scores = run("hsi:accuracy", INPUT=clusters, LABELS=sample[1])
    assert scores["HEADLINE"].startswith("Cluster map of Flight 7 is right")


def test_the_context_menu_colours_the_layer_itself(run, sample):
    from hsi_toolbox.algorithms.colour_menu import ColourMenu

    iface = MagicMock(**{"mainWindow.return_value": None})
    menu = ColourMenu(iface)

    def choose(title, layer):
        iface.activeLayer.return_value = layer
        next(action for action in menu.actions if action.text() == title).trigger()
        loop = QEventLoop()
        menu.jobs[-1].task.executed.connect(loop.quit)
        loop.exec()

    cube = add(core.QgsRasterLayer(str(sample[0]), "Cube"))
    choose("Colour infrared", cube)
    assert cube.renderer().usesBands() == [30, 17, 10]
    brightest = np.percentile(read(sample[0])[:, :, 29], 98) * 1e-4
    assert cube.renderer().redContrastEnhancement().maximumValue() == pytest.approx(brightest, 0.02)
    choose("MNF components", cube)
    assert named("Cube, MNF components").renderer().alphaBand() == 4
    visible = write("visible.tif", quadrants()[0], np.arange(400, 1000, 50)).absolute()
    choose("Shortwave infrared", add(core.QgsRasterLayer(str(visible), "Visible")))
    assert "Visible has no usable band" in iface.messageBar().pushWarning.call_args.args[1]


def test_a_temporary_normalized_cube_is_a_vrt_that_qgis_can_draw(run, sample):
    made = run("hsi:normalize", load=True, INPUT=sample[0], OUTPUT=TEMPORARY)["OUTPUT"]
    assert [path.suffix for path in Path(made).parent.iterdir()] == [".vrt"]
    layer = named("Normalized cube")
    assert layer.dataProvider().bandStatistics(5).maximumValue == pytest.approx(1)
    assert run("hsi:normalize", INPUT=sample[0], OUTPUT="n.tif")["OUTPUT"].endswith("n.tif")
    assert run("hsi:pca", INPUT=made, OUTPUT=TEMPORARY)["OUTPUT"].endswith(".tif")
