"""Turns the failures that a user can mend into sentences. Any other is left as it is."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from rasterio.errors import RasterioError

from ..core.errors import HsiError

NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
UNHARMED = "Earlier outputs are as they were."


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise HsiError(
            "Memory ran out: lower the memory budget, or close other programs."
        ) from None
    except RasterioError as error:
        raise HsiError(f"GDAL failed: {error.__cause__ or error}. {UNHARMED}") from error
    except OSError as error:
        if error.errno in NO_ROOM:
            raise HsiError(
                f"A file could not be written ({error.strerror}): check the free space on the "
                f"output's disk and in the temporary folder. {UNHARMED}"
            ) from error
        if error.filename is not None:
            raise HsiError(
                f"{error.filename} cannot be used: {error.strerror}. {UNHARMED}"
            ) from error
        raise
