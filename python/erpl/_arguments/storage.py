"""Where a job stores its files."""

import os
import re
from dataclasses import dataclass

from erpl._errors import ConfigError


@dataclass(frozen=True)
class Location:
    path: str

    def redact(self, text):
        return text

    def for_deltalake(self, folder: str) -> tuple[str, dict[str, str]]:
        """The URI of a folder in this location, and the `storage_options` with which `deltalake` opens it."""
        return f"{self.path.rstrip('/')}/{folder}", {}


StorageOptions = dict


def parse(path: object, storage_options: object = None) -> Location:
    return Location(_folder(path))


def _folder(path: object) -> str:
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(text, str) or not text.strip() or not text.isprintable():
        raise ConfigError(f"The path is a local folder or 's3://bucket/folder', not {path!r}.")
    if re.match(r"s3:/(?!/)", text):
        raise ConfigError(
            f"{text!r} has lost a slash, as it does in a pathlib.Path. Pass 's3://...' as a text."
        )
    return text if "://" in text else os.path.abspath(os.path.expanduser(text))
