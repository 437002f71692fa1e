"""What a command tells on standard error, each line with its time."""

import logging
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from erpl._display.progress import TIME_FORMAT
from erpl._handle import logger


@contextmanager
def to_standard_error(verbose: bool) -> Iterator[None]:
    """Shows erpl's log and its warnings."""
    handler, level = logging.StreamHandler(sys.stderr), logger.level
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", TIME_FORMAT))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO if verbose else logging.WARNING)
    try:
        with warnings.catch_warnings(action="default", category=UserWarning):
            warnings.showwarning = lambda text, *_: logger.warning("%s", text)
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
