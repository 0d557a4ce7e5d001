"""What a step sets up around itself, and takes down again: GDAL, Dask and a progress bar."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import rasterio
from rasterio.env import get_gdal_config, set_gdal_config
from rasterio.errors import NotGeoreferencedWarning

from ..core.process_state import shared
from ..core.runtime import current, settings

GDAL_CACHE_BYTES = 2**25  # blocks are read once, so GDAL's usual 5% of the memory would be wasted
BAR_DELAY = 1.0  # seconds; a shorter step shows no bar
BAR_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"


@shared
@contextmanager
def _process_settings() -> Iterator[None]:
    callers_cache = get_gdal_config("GDAL_CACHEMAX")
    set_gdal_config("GDAL_CACHEMAX", GDAL_CACHE_BYTES)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            yield
    finally:
        set_gdal_config("GDAL_CACHEMAX", callers_cache)


@contextmanager
def surroundings(title: str, scheduler: Any) -> Iterator[None]:
    with ExitStack() as stack:
        stack.enter_context(_process_settings())
        stack.enter_context(rasterio.Env())
        if scheduler := scheduler or current().scheduler:
            from ..core.dask_executor import connected

            client = stack.enter_context(connected(scheduler))
            stack.enter_context(settings(scheduler=client))
        if not current().on_progress and _is_watched():
            stack.enter_context(_progress_bar(title))
        yield


def _is_watched() -> bool:
    """Whether this is a terminal or a notebook, and not a log file."""
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


@contextmanager
def _progress_bar(title: str) -> Iterator[None]:
    from tqdm import tqdm

    with tqdm(desc=title, total=1, delay=BAR_DELAY, miniters=0, bar_format=BAR_FORMAT) as bar:

        def advance(done: float) -> None:
            bar.update(max(min(done, 1) - bar.n, 0))

        with settings(on_progress=advance):
            yield
        advance(1)
