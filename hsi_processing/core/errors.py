"""The errors that users are meant to see."""


class HsiError(Exception):
    """Something the user can mend. The message is a sentence that names the cause and remedy."""


class MissingBands(HsiError):
    """A raster has no counterpart of some of a model's bands."""


class NotClasses(HsiError):
    """Labels or a map hold measured values where classes were expected."""


class UnopenableRaster(HsiError):
    """The engine's GDAL cannot open `source`, though another, such as QGIS's, might."""

    def __init__(self, message: str, source: str = "") -> None:
        super().__init__(message)
        self.source = source
