"""Which bands make a colour picture. QGIS imports this module too."""

NATURAL_COLOUR_NM = (640, 550, 460)


COMPONENT_NAMES = ("PC ", "MNF ", "t-SNE ")  # how the names of such bands begin


def colour_bands(count: int, wavelengths: list[float], is_cube: bool = True) -> list[int]:
    """Which of `count` bands to show as red, green and blue, counted from 0."""
    if len(wavelengths) == count and min(wavelengths) < NATURAL_COLOUR_NM[1]:
        return [
            min(range(count), key=lambda at: abs(wavelengths[at] - nm)) for nm in NATURAL_COLOUR_NM
        ]
    if is_cube and count > 30:
        return [count // 4, count // 7, count // 14]  # near infrared, red and green on most sensors
    return [0, 1 % count, 2 % count]
