"""However a cube is stored, it gives the same result."""

import gzip
import subprocess
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import scipy.io
import shared_data
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from rasterio.control import GroundControlPoint
from rasterio.rpc import RPC
from rasterio.vrt import WarpedVRT
from rasters import NOWHERE, UTM, corners, quadrants, read, write

import hsi_processing as hsi
from hsi_processing.io.cube import Cube
from hsi_processing.io.reader import Reader

IMAGE, CLASSES = quadrants()
WAVELENGTHS = np.arange(450, 1050, 50)


def values_of(source, **choices):
    return read(hsi.normalize(source, "out.tif", method="none", **choices).output)


def write_envi(name, interleave="bsq", order="<", zipped=False, extra=""):
    axes = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}[interleave]
    data = IMAGE.transpose(axes).astype(f"{order}i2").tobytes()
    Path(name).write_bytes(gzip.compress(data) if zipped else data)
    Path(name).with_suffix(".hdr").write_text(
        f"ENVI\nsamples = 24\nlines = 24\nbands = 12\ndata type = 2\ninterleave = {interleave}\n"
        f"byte order = {int(order == '>')}\nfile compression = {int(zipped)}\n{extra}\n"
    )
    return name


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
@pytest.mark.parametrize(("order", "zipped"), [("<", False), (">", False), ("<", True)])
@pytest.mark.parametrize("name", ["scene", "scene.img"])
def test_envi(interleave, order, zipped, name):
    write_envi(name, interleave, order, zipped)
    assert (values_of(name) == IMAGE).all()
    assert (values_of("scene.hdr") == IMAGE).all()


def test_envi_lists_of_wavelengths_and_bad_bands():
    micrometres = ", ".join(str(nm / 1000) for nm in WAVELENGTHS[::-1])
    write_envi(
        "scene.dat",
        extra=f"wavelength = {{\n{micrometres}}}\nbbl = {{1,0.0{',1' * 10}}}\nreflectance scale "
        "factor = 1000",
    )
    values = values_of("scene.dat", bands="700-1000nm")
    assert np.isfinite(values[0, 0]).tolist() == [True, False] + [True] * 5 + [False] * 5
    np.testing.assert_allclose(values[:, :, 2], IMAGE[:, :, 2] / 1000, 1e-6)
    with rasterio.open("out.tif") as dataset:
        assert dataset.tags(2) == {
            "wavelength": "950.0",
            "wavelength_units": "Nanometers",
            "bbl": "0",
        }
        assert dataset.tags(2, "IMAGERY") == {"CENTRAL_WAVELENGTH_UM": "0.95"}


@pytest.mark.parametrize("driver", ["COG", "VRT", "HFA"])
def test_other_drivers(driver):
    rasterio.shutil.copy(write("plain.tif", IMAGE), "copy", driver=driver)
    assert (values_of("copy") == IMAGE).all()


def test_netcdf_and_hdf5_subdatasets():
    with scipy.io.netcdf_file("scene.nc", "w") as file:
        axes = {"wavelength": WAVELENGTHS, "y": -np.arange(24), "x": np.arange(24)}
        for name, values in axes.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f", (name,))[:] = values
        # GDAL heeds only coordinates that are marked as such. Without, it reads rows bottom-up.
        for name in ("x", "y"):
            file.variables[name].standard_name = f"projection_{name}_coordinate"
            file.variables[name].units = "m"
        file.createVariable("reflectance", "h", tuple(axes))[:] = IMAGE.transpose(2, 0, 1)
        file.createVariable("clouds", "h", ("y", "x"))[:] = CLASSES
    subprocess.run(["gdalmdimtranslate", "-q", "-of", "netCDF", "scene.nc", "scene.h5"], check=True)
    for source in ('NETCDF:"scene.nc":reflectance', "scene.nc", 'HDF5:"scene.h5"://reflectance'):
        np.testing.assert_array_equal(values_of(source), IMAGE, err_msg=source)
    assert [band.wavelength for band in Cube("scene.nc").bands] == WAVELENGTHS.tolist()


def test_open_datasets():
    with rasterio.open(write("in.tif", IMAGE)) as dataset, WarpedVRT(dataset) as warped:
        assert (values_of(dataset) == IMAGE).all()
        assert (values_of(warped) == IMAGE).all()


GCPS = [
    GroundControlPoint(row, column, *UTM["transform"] * (column, row))
    for row in (0, 24)
    for column in (0, 24)
]
ONE, ZEROS = [1.0] + [0.0] * 19, [0.0] * 17
RPCS = RPC(0, 1, 52, 0.1, ONE, [0, 0, -1, *ZEROS], 12, 12, 13, 0.1, ONE, [0, 1, 0, *ZEROS], 12, 12)


@pytest.mark.parametrize(
    "place",
    [
        {"transform": UTM["transform"] * Affine.rotation(25)},
        {"crs": None},
        NOWHERE,
        {"transform": None, "gcps": GCPS},
        NOWHERE | {"rpcs": RPCS},
    ],
)
def test_outputs_keep_the_georeferencing(place):
    def georeferencing(path):
        with rasterio.open(path) as dataset:
            points, crs = dataset.gcps
            return (
                dataset.shape,
                dataset.crs,
                dataset.transform,
                [(p.row, p.x) for p in points],
                crs,
                dataset.rpcs,
            )

    hsi.kmeans(hsi.pca(write("in.tif", IMAGE, **place), "pca.tif").output, "map.tif")
    assert georeferencing("in.tif") == georeferencing("pca.tif") == georeferencing("map.tif")


def test_polygons_find_their_pixels_through_gcps():
    hsi.classify(write("in.tif", IMAGE, transform=None, gcps=GCPS), corners(1, 2, 3, 4), "map.tif")
    assert (read("map.tif") == CLASSES).all()


@pytest.mark.parametrize(
    "name",
    [
        "enmapbox_envidomain_bandlevel.tif",
        "enmapbox_envidomain_dslevel.tif",
        "envi_wl_fwhm.bsq",
        "envi_wl_implicit_nm.bsq",
        "envi_wl_implicit_um.bsq",
        "gdal_wl_fwhm.tif",
        "gdal_wl_only.tif",
    ],
)
def test_wavelengths_in_the_usual_places(name):
    assert [
        band.wavelength for band in Cube(shared_data.path(f"formats/wavelengths/{name}")).bands
    ] == [400, 500]


def test_real_envi_cubes():
    headers = sorted(shared_data.path("formats").glob("*.hdr"))
    assert headers
    for header in headers:
        if header.name.startswith("ang20140912"):
            with pytest.raises(hsi.HsiError, match="no valid pixel"):
                hsi.inspect(header)
        else:
            found = hsi.inspect(header, report="report.html")
            assert np.isfinite(values_of(header)).sum() == found.good_bands * found.valid_pixels > 0


@pytest.mark.parametrize("zipped", [False, True])
def test_a_truncated_envi_file_is_refused(zipped):
    path = Path(write_envi("scene.img", zipped=zipped))
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(hsi.HsiError, match="cut short"):
        values_of(path)


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"interleave": "band"},
        {"compress": "deflate"},
        {"tiled": True, "blockxsize": 16, "blockysize": 16},
    ],
)
def test_a_truncated_geotiff_is_refused(layout):
    path = write("in.tif", IMAGE, **layout)
    path.write_bytes(path.read_bytes()[:-3000])
    with pytest.raises(hsi.HsiError, match=r"cut short|cannot be opened"):
        values_of(path)
    assert not Path("out.tif").exists()


LAYOUTS = [
    {"interleave": "band"},
    {"compress": "deflate"},
    {"tiled": True, "blockxsize": 16, "blockysize": 16},
    {"driver": "ENVI", "interleave": "bil"},
]
STEPS = {
    "rank": lambda *a, **k: hsi.normalize(*a, method="rank", **k),
    "mean": lambda *a, **k: hsi.normalize(*a, method="mean", **k),
    "pca": lambda *a, **k: hsi.pca(*a, components=2, **k),
    "mnf": lambda *a, **k: hsi.mnf(*a, components=2, **k),
    "spatial": hsi.spatial_features,
    "kmeans": lambda *a, **k: hsi.kmeans(*a, clusters=4, **k),
}


@pytest.mark.parametrize("step", STEPS)
@given(
    st.integers(16, 90),
    st.integers(3, 14),
    st.sampled_from(LAYOUTS),
    st.floats(0.01, 1),
    st.integers(1, 4),
)
def test_results_do_not_depend_on_blocks_layout_or_threads(
    step, size, bands, layout, memory_mb, threads
):
    random = np.random.default_rng(size)
    image = quadrants(size, bands, size)[0][:, 1:]
    image[random.random(image.shape) < 0.01] = -1
    mask = write("mask.tif", np.uint8(random.random(image.shape[:2]) < 0.9))
    STEPS[step](write("plain.tif", image, nodata=-1), "a.tif", mask=mask)
    with hsi.settings(memory_mb=memory_mb, threads=threads):
        STEPS[step](write("other.dat", image, nodata=-1, **layout), "b.tif", mask=mask)
    np.testing.assert_allclose(
        read("b.tif"), read("a.tif"), atol=2e-3 * np.nanmax(np.abs(read("a.tif")))
    )


def test_import_of_arrays():
    np.save("cube.npy", IMAGE.astype(">i2"))
    scipy.io.savemat("both.mat", {"cube": IMAGE, "truth": CLASSES, "note": "text"})
    assert (read(hsi.import_cube("cube.npy", "a.tif").output) == IMAGE).all()
    assert (read(hsi.import_cube("both.mat", "b.tif", variable="truth").output) == CLASSES).all()
    with pytest.raises(hsi.HsiError, match="VARIABLE to one of cube, truth"):
        hsi.import_cube("both.mat", "c.tif", variable="gt")
    assert (hsi.classify("both.mat", "both.mat").output == CLASSES).all()
    np.save("objects.npy", np.array([{}]))
    with pytest.raises(hsi.HsiError, match="not an array of numbers"):
        hsi.import_cube("objects.npy", "c.tif")


def test_import_of_a_published_mat_file():
    hsi.import_cube(shared_data.path("salinas_a/SalinasA_corrected.mat"), "cube.tif")
    assert (read("cube.tif") == read(shared_data.path("salinas_a/cube.tif"))).all()


@pytest.mark.parametrize("interleave", ["band", "pixel"])
def test_a_huge_compressed_strip_is_decoded_once(monkeypatch, interleave):
    image = quadrants(size=100)[0]
    expected = hsi.spatial_features(write("plain.tif", image)).output
    strip = write("strip.tif", image, compress="deflate", blockysize=100, interleave=interleave)
    monkeypatch.delattr(Reader, "read")  # which would decode it for every block
    with hsi.settings(memory_mb=1):
        hsi.spatial_features(strip, "out.tif")
    np.testing.assert_allclose(read("out.tif"), expected, atol=1e-2)
