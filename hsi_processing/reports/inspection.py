"""The report of hsi:inspect."""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Image
from ..core.bands import Band, describe
from ..features.mnf import Noise
from ..numerics.moments import divisor
from . import figures, parts
from .page import Picture, Report, Score, Table

NOISY = 1.2  # a band's deviation over its noise; below this, it shows next to no pattern


def inspection_report(
    title: str,
    pixels: int,
    bands: Sequence[Band],
    shown: list[int],
    image: Image,
    noise: Noise,
    facts: dict[str, str],
    left_out: list[list[str]],
) -> Report:
    mean, deviation = noise.signal.mean, noise.signal.deviation
    levels, axis = np.sqrt(noise.covariance.diagonal()), parts.band_axis(bands)
    colours = "Red, green and blue show " + ", ".join(describe([bands[at]]) for at in shown) + "."
    spectrum = figures.spectra(
        *axis,
        [mean - deviation, mean + deviation, mean],
        [figures.GREY, figures.GREY, figures.BLUE],
        "Value",
    )
    report = Report(
        "Cube inspection",
        f"{title} has {len(bands)} usable bands and {pixels:,} valid pixel{'s' * (pixels > 1)}.",
        [Score("Bands in use", str(len(bands))), Score("Valid pixels", f"{pixels:,}")],
        pictures=[
            Picture("Quick look", figures.images({"": parts.stretched(image)}), colours),
            Picture(
                "Mean spectrum", spectrum, "Grey lines are one standard deviation either side."
            ),
        ],
        tables=[
            Table("Left out", ["What", "Why"], left_out or [["Nothing", ""]]),
            Table("The raster", ["", ""], list(facts.items())),
        ],
    )
    if noise.pairs:
        png = figures.spectra(
            *axis, [np.abs(mean) / divisor(levels)], [figures.BLUE], "Mean over noise"
        )
        caption = "Noise is measured between neighbouring pixels, so it includes fine texture."
        report.pictures.append(Picture("Signal-to-noise ratio", png, caption))
    if noise.pairs > 100 and (
        weak := [band for band, low in zip(bands, deviation <= NOISY * levels, strict=True) if low]
    ):
        report.warnings.append(
            f"Little but noise, or a constant, is in {describe(weak)}. BANDS can leave such bands "
            "out."
        )
    return report
