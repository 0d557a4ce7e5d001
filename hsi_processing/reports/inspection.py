"""The report of hsi:inspect."""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Image, Vector
from ..core.bands import Band, describe_bands
from ..features.mnf import Noise
from ..numerics.moments import safe_divisor
from . import figures, parts
from .page import Picture, Report, Score, Table

NOISY = 1.2  # a band's deviation over its noise; below this, it shows next to no pattern
MIN_PAIRS = 100  # of neighbours; noise from no more than these is too unsure to warn of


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
    """Describes a cube of which `bands` are in use, and so many `pixels` are valid.

    `image` is a thumbnail of the bands with the indexes `shown`. Each row of `left_out` says what
    was left out, and why.
    """
    noun = "pixels" if pixels > 1 else "pixel"
    report = Report(
        "Cube inspection",
        f"{title} has {len(bands)} usable bands and {pixels:,} valid {noun}.",
        [Score("Bands in use", str(len(bands))), Score("Valid pixels", f"{pixels:,}")],
        pictures=[
            _quick_look(image, [bands[index] for index in shown]),
            _mean_spectrum(bands, noise),
        ],
        tables=[
            Table("Left out", ["What", "Why"], left_out or [["Nothing", ""]]),
            Table("The raster", ["", ""], list(facts.items())),
        ],
    )
    if noise.n_pairs:
        report.pictures.append(_signal_to_noise(bands, noise))
    if noisy := _noisy_bands(bands, noise):
        report.warnings.append(
            f"Little but noise, or a constant, is in {describe_bands(noisy)}. BANDS can leave "
            "such bands out."
        )
    return report


def _quick_look(image: Image, shown: list[Band]) -> Picture:
    png = figures.images({"": parts.stretched(image)})
    names = ", ".join(describe_bands([band]) for band in shown)
    return Picture("Quick look", png, f"Red, green and blue show {names}.")


def _mean_spectrum(bands: Sequence[Band], noise: Noise) -> Picture:
    mean = noise.signal.mean
    deviation = noise.signal.std
    png = figures.spectra(
        *parts.band_axis(bands),
        curves=[mean - deviation, mean + deviation, mean],
        colours=[figures.GREY, figures.GREY, figures.BLUE],
        y_label="Value",
    )
    return Picture("Mean spectrum", png, "Grey lines are one standard deviation either side.")


def _noise_deviation(noise: Noise) -> Vector:
    return np.sqrt(noise.covariance.diagonal())


def _signal_to_noise(bands: Sequence[Band], noise: Noise) -> Picture:
    ratios = np.abs(noise.signal.mean) / safe_divisor(_noise_deviation(noise))
    png = figures.spectra(*parts.band_axis(bands), [ratios], [figures.BLUE], "Mean over noise")
    caption = "Noise is measured between neighbouring pixels, so it includes fine texture."
    return Picture("Signal-to-noise ratio", png, caption)


def _noisy_bands(bands: Sequence[Band], noise: Noise) -> list[Band]:
    if noise.n_pairs <= MIN_PAIRS:
        return []
    is_noisy = noise.signal.std <= NOISY * _noise_deviation(noise)
    return [band for band, noisy in zip(bands, is_noisy, strict=True) if noisy]
