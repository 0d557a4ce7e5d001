"""Our own reading of uncompressed files, against GDAL's."""

from pathlib import Path

import numpy as np
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st
from rasterio.windows import Window
from rasters import UTM, read, write

from hsi_processing import HsiError
from hsi_processing.core.block import Box
from hsi_processing.io.reader import Reader
from hsi_processing.io.strips import strips_of

HEIGHT, WIDTH, BANDS = 37, 700, 6
PLAIN = [
    {"interleave": "band"},
    {"interleave": "pixel"},
    {"interleave": "band", "blockysize": HEIGHT},
    {"interleave": "pixel", "blockysize": HEIGHT},
    {"interleave": "band", "bigtiff": "yes", "blockysize": 5},
    {"interleave": "pixel", "bigtiff": "yes", "blockysize": 20},
    *({"driver": "ENVI", "interleave": order} for order in ("bsq", "bil", "bip")),
]


def cube(dtype="int16"):
    return np.random.default_rng(0).integers(1, 250, (HEIGHT, WIDTH, BANDS)).astype(dtype)


def read_rows(path, numbers=range(1, BANDS + 1), row=0, height=HEIGHT):
    with rasterio.open(path) as dataset:
        return Reader(dataset, numbers).read(Box(row, 0, height, WIDTH))


@pytest.mark.parametrize("layout", PLAIN)
@given(
    dtype=st.sampled_from(["uint8", "int16", "float32", "float64"]),
    numbers=st.just(range(1, BANDS + 1)) | st.lists(st.integers(1, BANDS), min_size=1, unique=True),
    rows=st.lists(st.integers(0, HEIGHT), min_size=2, max_size=2, unique=True).map(sorted),
)
def test_any_rows_of_any_bands_are_those_that_were_written(layout, dtype, numbers, rows):
    path, (top, bottom) = write("cube.dat", cube(dtype), **layout), rows
    with rasterio.open(path) as dataset:
        assert strips_of(dataset)
    expected = cube(dtype)[top:bottom, :, np.subtract(numbers, 1)]
    np.testing.assert_array_equal(read_rows(path, numbers, top, bottom - top), expected)


@pytest.mark.parametrize(
    "layout",
    [
        {"endianness": "big"},
        {"nbits": 12},
        {"tiled": True},
        {"tiled": True, "blockxsize": 704, "blockysize": 16},
        {"compress": "lzw"},
    ],
)
def test_unusual_files_are_read_as_gdal_reads_them(layout):
    path = write("cube.tif", cube("uint16"), **layout)
    np.testing.assert_array_equal(read_rows(path), cube())


@pytest.mark.parametrize("tops", [(24, 0, 12), (24, 0)], ids=["out of order", "sparse"])
def test_strips_may_lie_anywhere_or_be_missing(tops):
    profile = {"dtype": "int16", "blockysize": 12, "sparse_ok": True, "nodata": -1, **UTM}
    rasterio.open("cube.tif", "w", "GTiff", WIDTH, HEIGHT, BANDS, **profile).close()
    for top in tops:
        part = cube()[top : top + (13 if top == 24 else 12)].transpose(2, 0, 1)
        with rasterio.open("cube.tif", "r+") as dataset:
            dataset.write(part, window=Window(0, top, WIDTH, part.shape[1]))
    np.testing.assert_array_equal(read_rows("cube.tif"), read("cube.tif"))


@pytest.mark.parametrize(("order", "before", "after"), [(">", 0, 0), ("<", 128, 0), ("<", 0, 64)])
def test_an_envi_header_counts_and_not_a_stale_side_file(order, before, after):
    path = write("cube.dat", cube(), driver="ENVI", interleave="bip", wavelengths=range(BANDS))
    with rasterio.open(path, "r+") as dataset:
        dataset.update_tags(ns="ENVI", note="GDAL now keeps a copy of the header")
    assert "byte_order" in Path("cube.dat.aux.xml").read_text()
    path.write_bytes(bytes(before) + cube(f"{order}i2").tobytes() + bytes(after))
    header = Path("cube.hdr").read_text().replace("offset = 0", f"offset = {before}")
    Path("cube.hdr").write_text(header.replace("order = 0", f"order = {int(order == '>')}"))
    np.testing.assert_array_equal(read_rows(path), cube())


def test_a_stale_side_file_does_not_decide_the_interleave():
    path = write("cube.dat", cube(), driver="ENVI", interleave="bip", wavelengths=range(BANDS))
    stale = Path("cube.dat.aux.xml").read_text()
    assert "PIXEL" in stale
    write("cube.dat", cube(), driver="ENVI", interleave="bsq")
    Path("cube.dat.aux.xml").write_text(stale)
    np.testing.assert_array_equal(read_rows(path), cube())


def test_a_file_that_is_cut_short_meanwhile_is_named():
    path = write("cube.tif", cube())
    with rasterio.open(path) as dataset:
        reader = Reader(dataset, range(1, BANDS + 1))
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(HsiError, match=r"cube\.tif is cut short"):
        reader.read(Box(0, 0, HEIGHT, WIDTH))
