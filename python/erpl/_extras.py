"""Imports of the packages that erpl works with, but does not need."""

import importlib
from types import ModuleType

from erpl._errors import ConfigError


class MissingExtraError(ConfigError, ImportError):
    """An optional package is not installed."""


def require(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs {module.partition('.')[0]}. Install it with: pip install 'erpl-arrow[{extra}]'"
        ) from error
