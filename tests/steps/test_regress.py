"""hsi:regress, and the steps that take its models, maps and labels."""

from pathlib import Path

import geopandas
import numpy as np
import pytest
import rasterio
from affine import Affine
from rasters import UTM, box, point, read, read_csv, write
from scipy.ndimage import gaussian_filter
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

import hsi_processing as hsi

SIZE = 48


def landscape(bands=30):
    """Three materials that mix smoothly, under uneven light, and their fractions."""
    generator = np.random.default_rng(0)
    fields = gaussian_filter(generator.normal(size=(SIZE, SIZE, 3)), (2, 2, 0))
    fractions = np.exp(8 * fields) / np.exp(8 * fields).sum(axis=2, keepdims=True)
    image = fractions @ generator.uniform(500, 4000, (3, bands))
    image *= generator.uniform(0.7, 1.3, (SIZE, SIZE, 1))
    return (image + generator.normal(0, 40, image.shape)).astype(np.float32), fractions


IMAGE, FRACTIONS = landscape()
NITROGEN = 1 + 3 * FRACTIONS[:, :, 0] + np.random.default_rng(1).normal(0, 0.1, (SIZE, SIZE))


def places(count, seed=0):
    chosen = np.sort(np.random.default_rng(seed).choice(SIZE * SIZE, count, replace=False))
    return np.divmod(chosen, SIZE)


def points(at, **fields):
    columns = {name: one[at] if np.ndim(one) == 2 else one for name, one in fields.items()}
    geometry = [point(*place) for place in zip(*at, strict=True)]
    return geopandas.GeoDataFrame(columns, geometry=geometry, crs=UTM["crs"])


def elsewhere(at):
    others = np.ones((SIZE, SIZE), bool)
    others[at] = False
    return others


def band(raster):
    return np.asarray(raster).reshape(SIZE, SIZE)


@pytest.fixture(autouse=True)
def cube(in_own_folder):
    return write("cube.tif", IMAGE, wavelengths=np.linspace(450, 2400, IMAGE.shape[2]))


def test_pls_is_scikit_learns(cube):
    at = places(60)
    result = hsi.regress(cube, points(at, n=NITROGEN), method="pls", model="m.hsimodel")
    oracle = PLSRegression(int(result.chosen.split()[2])).fit(IMAGE[at], NITROGEN[at])
    expected = oracle.predict(IMAGE.reshape(SIZE**2, -1))
    np.testing.assert_allclose(
        np.ravel(hsi.predict(cube, "m.hsimodel").output), expected, atol=1e-3
    )


def test_the_forest_is_scikit_learns(cube):
    at = places(60)
    hsi.regress(cube, points(at, n=NITROGEN), method="forest", model="m.hsimodel")
    oracle = RandomForestRegressor(random_state=0).fit(IMAGE[at], NITROGEN[at])
    expected = oracle.predict(IMAGE.reshape(SIZE**2, -1))
    np.testing.assert_allclose(
        np.ravel(hsi.predict(cube, "m.hsimodel").output), expected, atol=1e-4
    )


def test_auto_beats_both(cube):
    at = places(60)
    errors = {
        method: np.abs(
            band(hsi.regress(cube, points(at, n=NITROGEN), method=method).output) - NITROGEN
        )
        for method in ("auto", "pls", "forest")
    }
    assert errors.pop("auto").mean() < 0.95 * min(one.mean() for one in errors.values())


def test_the_stated_error_and_the_intervals_hold(cube):
    ratios, covered = [], []
    for seed in range(10):
        at = places(50, seed)
        result = hsi.regress(cube, points(at, n=NITROGEN), uncertainty=True)
        errors = np.abs(band(result.output) - NITROGEN)[elsewhere(at)]
        ratios.append(result.rmse / np.sqrt((errors**2).mean()))
        covered.append((errors <= band(result.uncertainty)[elsewhere(at)]).mean())
    assert 0.9 < np.mean(ratios) < 1.3
    assert 0.85 < np.mean(covered) < 0.95


def test_uncertainty_is_wider_on_an_unlike_spectrum(cube):
    model = hsi.regress(cube, points(places(50), n=NITROGEN)).model
    other = IMAGE.copy()
    other[:4] = other[:4, :, ::-1]
    widths = band(hsi.predict(other, model, uncertainty=True).uncertainty)
    assert widths[:4].min() > 2 * np.median(widths[4:])


@pytest.mark.parametrize("method", ["auto", "pls", "forest"])
def test_twenty_plots_and_400_bands(method):
    at = places(20)
    result = hsi.regress(
        write("wide.tif", landscape(400)[0]), points(at, n=NITROGEN), method=method
    )
    assert r2_score(NITROGEN.ravel(), np.ravel(result.output)) > 0.6
    assert result.rmse > 0


def test_too_few_plots_give_a_map_and_no_figure(cube, caplog):
    result = hsi.regress(cube, points(places(10), n=NITROGEN), uncertainty=True)
    assert (result.rmse, result.r2, result.untested) == (None, None, "n")
    assert "at least 15 plots" in result.headline
    assert np.isfinite(result.output).all()
    assert np.isnan(result.uncertainty).all()
    assert "UNCERTAINTY is nodata" in caplog.text


def test_a_plot_is_one_observation(cube):
    corners = [(row, column) for row in range(0, SIZE, 8) for column in range(0, SIZE, 12)]
    windows = [np.s_[r : r + 1 + n % 5, c : c + 4] for n, (r, c) in enumerate(corners)]
    values = [NITROGEN[window].mean() for window in windows]
    shapes = [box(r.start, c.start, r.stop - r.start, 4) for r, c in windows]
    plots = geopandas.GeoDataFrame({"n": values}, geometry=shapes, crs=UTM["crs"])
    result = hsi.regress(cube, plots, method="pls")
    assert result.plots == 24
    spectra = [IMAGE[window].mean(axis=(0, 1)) for window in windows]
    oracle = PLSRegression(int(result.chosen.split()[2])).fit(spectra, values)
    np.testing.assert_allclose(band(result.output)[0], oracle.predict(IMAGE[0]), atol=1e-2)
    assert hsi.regress(cube, plots[:10]).rmse is None


def test_blanks_are_dropped_and_counted_for_each_field(cube):
    at = places(40)
    typed = [f"{value:.4f}".replace(".", ",") for value in NITROGEN[at]]
    typed[:4] = "", "NA", "n/a", "-9999"
    plots = points(at, n=typed, cover=100 * FRACTIONS[:, :, 1])
    result = hsi.regress(cube, plots, field=["n", "cover"], method="pls")
    assert (result.blank, result.error_table["plots"]) == (4, [36, 40])
    assert result.output.band_names == ["n", "cover"]
    alone = hsi.regress(cube, points(at, n=NITROGEN.round(4))[4:], method="pls")
    np.testing.assert_allclose(np.asarray(result.output)[:, :, 0], band(alone.output), atol=1e-3)
    blended = np.asarray(hsi.regress(cube, plots, field="n, cover").output)
    assert r2_score(100 * FRACTIONS[:, :, 1].ravel(), blended[:, :, 1].ravel()) > 0.9


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"n": [2.5] * 20}, "constant"),
        ({"n": ["NA"] * 20}, "is empty"),
        ({"n": ["2.1 g"] * 20}, "“2.1 g”, which is no number"),
        ({"n": ["1,250", "980"] * 10}, "thousands or decimals"),
        ({"n": [1.5, 2.5] + [None] * 18}, "Only 2 usable plots"),
    ],
)
def test_unusable_fields_are_refused(cube, fields, message):
    with pytest.raises(hsi.HsiError, match=message):
        hsi.regress(cube, points(places(20), **fields), "out.tif", field="n")
    assert not Path("out.tif").exists()


def test_a_raster_a_table_and_points_give_one_map(cube):
    at = places(40)
    values = NITROGEN.astype(np.float32)
    expected = hsi.regress(cube, points(at, n=values)).output
    write("plots.tif", np.where(elsewhere(at), -9999, values), nodata=-9999)
    plots = points(at, n=values)
    rows = [f"{shape.x};{shape.y};{value}" for value, shape in plots.itertuples(index=False)]
    Path("plots.csv").write_text("\n".join(["x;y;n", *rows]), "utf-8")
    for labels in ("plots.tif", "plots.csv"):
        np.testing.assert_allclose(hsi.regress(cube, labels).output, expected, atol=1e-3)


def test_a_library_is_learnt_and_its_figure_is_not_the_scenes(cube):
    at = places(40)
    head = ["name", "n", *(f"{nm:.2f}" for nm in np.linspace(450, 2400, IMAGE.shape[2]))]
    rows = [[f"s{i}", n, *IMAGE[at][i]] for i, n in enumerate(NITROGEN[at])]
    Path("lab.csv").write_text("\n".join(",".join(map(str, row)) for row in [head, *rows]), "utf-8")
    result = hsi.regress(cube, "lab.csv", field="n")
    assert result.basis == "library"
    assert "may be far worse" in result.headline
    assert r2_score(NITROGEN.ravel(), np.ravel(result.output)) > 0.85


def test_fractions_stay_parts_of_a_whole(cube):
    at = places(60)
    labels = np.where(elsewhere(at)[:, :, None], np.nan, 100 * FRACTIONS)
    mapped = np.asarray(hsi.regress(cube, labels).output)
    assert mapped.min() >= 0
    np.testing.assert_allclose(mapped.sum(axis=2), 100, rtol=1e-4)


def test_the_model_maps_a_mosaic_and_refuses_another_scale(cube):
    made = hsi.regress(cube, points(places(40), n=NITROGEN), "n.tif", uncertainty="u.tif")
    lower = UTM["transform"] * Affine.translation(0, 20)
    tiles = [write("a.tif", IMAGE[:20]), write("b.tif", IMAGE[20:], transform=lower)]
    again = hsi.predict(hsi.mosaic(tiles, "m.vrt").output, made.model, "m.tif", uncertainty="v.tif")
    np.testing.assert_allclose(read(again.output), read("n.tif"), atol=1e-3)
    np.testing.assert_allclose(read(again.uncertainty), read("u.tif"), atol=5e-3)
    with pytest.raises(hsi.HsiError, match="another scale"):
        hsi.predict(IMAGE / 10_000, made.model)
    with pytest.raises(hsi.HsiError, match="makes quantities"):
        hsi.predict(cube, made.model, confidence=True)


def test_the_model_of_features_applies_to_the_raw_cube(cube):
    features = hsi.pca(cube, "pca.tif", components=5).output
    made = hsi.regress(features, points(places(40), n=NITROGEN), uncertainty=True)
    again = hsi.predict(cube, made.model, uncertainty=True)
    np.testing.assert_allclose(again.output, made.output, atol=1e-3)
    np.testing.assert_allclose(again.uncertainty, made.uncertainty, atol=5e-3)


def test_the_report_shows_names_as_text(cube):
    plots = points(places(30), **{"<b>N</b>": NITROGEN})
    hsi.regress(cube, plots, report="r.html", table="t.csv", uncertainty="u.tif")
    page = Path("r.html").read_text("utf-8")
    assert "&lt;b&gt;N" in page
    assert "<b>N" not in page
    assert all(title in page for title in ("against observed", "Wavelengths that", "Uncertainty"))
    (row,) = read_csv("t.csv")
    assert float(row["rmse_low"]) < float(row["rmse"]) < float(row["rmse_high"])


@pytest.mark.parametrize("step", [hsi.classify, hsi.train_knn, hsi.train_cnn])
@pytest.mark.parametrize("values", [NITROGEN, np.rint(100 * FRACTIONS[:, :, 0]).astype(int)])
def test_classifiers_refuse_measurements(cube, step, values):
    with pytest.raises(hsi.HsiError, match="hsi:regress"):
        step(cube, points(places(60), value=values), field="value")
    with pytest.raises(hsi.HsiError, match="hsi:regress"):
        step(cube, write("labels.tif", values.astype(np.float32)))


def test_numbers_can_be_declared_classes(cube):
    plots = points(places(12), value=np.arange(12) ** 2 + 3)
    assert len(hsi.train_knn(cube, plots, numbers_are_classes=True).model.legend) == 12


def test_accuracy_agrees_with_scikit_learn_and_leaves_out_training_plots(cube):
    train = places(30)
    mapped = hsi.regress(cube, points(train, n=NITROGEN), "n.tif").output
    scores = hsi.accuracy(mapped, write("truth.tif", NITROGEN), report="r.html", classes="c.csv")
    truth, values = NITROGEN[elsewhere(train)], read(mapped)[elsewhere(train)]
    assert (scores.excluded, scores.pixels, scores.overlap) == (30, len(truth), "known")
    oracles = root_mean_squared_error, mean_absolute_error, r2_score
    expected = [oracle(truth, values) for oracle in oracles]
    assert [scores.rmse, scores.mae, scores.r2] == pytest.approx(expected, rel=1e-4)
    assert scores.bias == pytest.approx((values - truth).mean(), abs=1e-5)
    assert np.isnan(scores.oa)
    with pytest.raises(hsi.HsiError, match="used for training"):
        hsi.accuracy(mapped, points(train, n=NITROGEN))


def test_accuracy_of_another_tools_map_needs_its_training():
    mapped = write("map.tif", NITROGEN + 0.5)
    reference = points(places(40), n=NITROGEN)
    scores = hsi.accuracy(mapped, reference)
    assert (scores.overlap, scores.bias) == ("unknown", pytest.approx(0.5, abs=1e-5))
    scores = hsi.accuracy(mapped, reference, training=reference[:10])
    assert (scores.overlap, scores.excluded, scores.patches) == ("declared", 10, 30)


def test_accuracy_scores_unmixed_fractions_against_percentages(cube):
    fractions = hsi.unmix(cube, None, "f.tif", materials=3).output
    scores = hsi.accuracy(fractions, write("truth.tif", 100 * FRACTIONS))
    assert "multiplied by 100" in scores.headline
    assert (scores.overlap, scores.r2 > 0.8) == ("known", True)


def test_accuracy_pairs_bands_by_name_or_refuses():
    with rasterio.open(write("map.tif", FRACTIONS), "r+") as dataset:
        dataset.descriptions = "Soil", "Grass", "Tree"
    at = places(30)
    named = points(at, tree=FRACTIONS[:, :, 2], soil=FRACTIONS[:, :, 0], id=np.arange(30))
    assert hsi.accuracy("map.tif", named, match="values").rmse < 1e-6
    other = points(at, lawn=FRACTIONS[:, :, 1])
    with pytest.raises(hsi.HsiError, match="MAPPING"):
        hsi.accuracy("map.tif", other)
    assert hsi.accuracy("map.tif", other, mapping="Grass=lawn").rmse < 1e-6


@pytest.mark.parametrize("is_map", [False, True])
def test_split_plots_train_and_test(cube, is_map):
    labels = write("truth.tif", NITROGEN) if is_map else points(places(80), n=NITROGEN)
    split = hsi.split_labels(cube, labels, "train.tif", "test.tif")
    train, test = read(split.train), read(split.test)
    near_train = gaussian_filter(np.isfinite(train).astype(float), 1, radius=2) > 0
    assert not (near_train & np.isfinite(test)).any()
    for side in (train, test):
        np.testing.assert_allclose(side[np.isfinite(side)], NITROGEN[np.isfinite(side)], rtol=1e-6)
    scores = hsi.accuracy(hsi.regress(cube, split.train).output, split.test)
    assert (scores.pixels, scores.excluded) == (split.test_pixels, 0)
    assert scores.r2 > 0.8


@pytest.mark.parametrize(
    "typed",
    [
        ["0.5", "1.0", "1.5", "2"],
        ["0", "0", "0", "1.7"],
        ["-", "n.d.", *(f"{1.01 + step / 50:.2f}" for step in range(38))],
        ["0%", "25%", "80%", "25%"],
    ],
)
def test_typed_measurements_are_no_classes(cube, typed):
    plots = points(places(40), lai=np.resize(typed, 40))
    rows = [f"{shape.x},{shape.y},{value}" for value, shape in plots.itertuples(index=False)]
    Path("plots.csv").write_text("\n".join(["x,y,lai", *rows]), "utf-8")
    with pytest.raises(hsi.HsiError, match="hsi:regress"):
        hsi.classify(cube, "plots.csv")
    assert hsi.split_labels(cube, "plots.csv").train.band_names == ["lai"]


def test_overlaps_do_not_become_plots(cube):
    corners = [(row, column) for row in range(0, SIZE, 8) for column in range(0, SIZE, 12)]
    shapes = [box(row, column + shift, 3, 4) for row, column in corners for shift in (0, 3)]
    plots = geopandas.GeoDataFrame({"n": np.linspace(1.1, 4, 48)}, geometry=shapes, crs=UTM["crs"])
    assert hsi.regress(cube, hsi.split_labels(cube, plots, buffer=0).train).plots == 24


def test_a_map_of_another_quantity_is_not_scored(cube):
    mapped = hsi.regress(cube, points(places(30), lai=NITROGEN)).output
    with pytest.raises(hsi.HsiError, match="say which is which"):
        hsi.accuracy(mapped, points(places(30, seed=1), nitrogen=NITROGEN))
