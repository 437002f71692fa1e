"""Where a job stores its files: `path` and `storage_options`, their checks, and their form for the core."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias
from urllib.parse import quote

from erpl import _core
from erpl._errors import ConfigError
from erpl._secrets import hides_variables
from erpl._storage.azure import SAS, Azure
from erpl._storage.cloud import Cloud
from erpl._storage.credentials import Credentials
from erpl._storage.gcs import Gcs
from erpl._storage.options import OptionNames, Options
from erpl._storage.s3 import S3

StorageOptions: TypeAlias = Mapping[str, str | int | bool | os.PathLike[str] | None]

_CLOUDS: dict[str, type[Cloud]] = {cloud.names.scheme: cloud for cloud in (S3, Azure, Gcs)}
_SIGNED_URL = re.compile(r"://.*[?&](sig|signature|x-amz-[\w-]+|x-goog-[\w-]+)=", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Location:
    """The core reads `path`, `options`, `secrets` and `credentials`."""

    # An absolute path, or a URL without its query. It is safe to print.
    path: str
    cloud: Cloud | None = field(default=None, repr=False)

    @property
    def options(self) -> Options:
        return self.cloud.options if self.cloud else Options()

    @property
    def credentials(self) -> Credentials | None:
        return self.cloud.credentials if self.cloud else None

    @property
    def secrets(self) -> list[str]:
        return self.options.secrets() + (self.credentials.secrets() if self.credentials else [])

    @hides_variables
    def for_deltalake(self, folder: str) -> tuple[str, dict[str, str]]:
        """The URI of a folder in this location, and the `storage_options` with which `deltalake` opens it.

        The credentials in them can expire, so call this again for each operation. Any thread may.
        """
        if escape := re.search("%[0-9A-Fa-f]{2}", f"{self.path}/{folder}"):
            raise ConfigError(
                f"deltalake would write to {self.path}, but read from another folder, since it decodes {escape[0]}. "
                "Choose a path without that."
            )
        if not self.cloud and os.sep == "/" and "\\" in self.path:
            raise ConfigError(f"deltalake cannot open {self.path}. Choose a path without a backslash.")
        if not (self.cloud and (address := _core.storage_address(self.path))):
            return Path(self.path, folder).as_uri(), {}
        scheme, bucket, _, prefix = address
        key = f"{prefix}/{folder}".strip("/")
        return f"{scheme}://{bucket}/{quote(key)}", self.cloud.for_deltalake()

    @hides_variables
    def redact(self, text: str) -> str:
        """Takes this location's keys, tokens and signatures out of another library's error message."""
        return _core.redact(text.encode(errors="backslashreplace").decode(), self.secrets)


@hides_variables
def parse(path: object, storage_options: object = None) -> Location:
    """Also gets the first credentials, so that a missing sign-in shows before SAP is called."""
    text, sas = _split_signature(_text(path))
    if storage_options is None:
        storage_options = {}
    if not isinstance(storage_options, Mapping):
        raise ConfigError(f"storage_options is a dict, not {type(storage_options).__name__}.")
    if (address := _core.storage_address(text)) is None:
        if storage_options:
            raise ConfigError(
                f"storage_options is for a cloud, but {text!r} is a local folder. Leave it out, or give a URL."
            )
        return Location(os.path.abspath(os.path.expanduser(text)))
    scheme, bucket, account, _ = address
    given = _CLOUDS[scheme].names.given(storage_options)
    if sas and given.setdefault(SAS, sas) != sas:
        raise ConfigError("Both the path and storage_options hold a shared access signature. Keep one.")
    cloud = _CLOUDS[scheme](given, bucket, account)
    if cloud.credentials:
        cloud.credentials.current()
    return Location(text, cloud)


def option_names(path: str) -> OptionNames | None:
    """`None` for a local folder."""
    address = _core.storage_address(path.partition("?")[0])
    return _CLOUDS[address[0]].names if address else None


def _text(path: object) -> str:
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if isinstance(text, str) and re.match(r"[A-Za-z]:", text) and not text.isprintable():
        raise ConfigError(
            "The path holds a control character, as Python makes of the \\t in 'C:\\temp'. "
            "Write r'C:\\temp' or 'C:/temp'."
        )
    if not isinstance(text, str) or not text.strip() or not text.isprintable():
        is_plain = path is None or (isinstance(text, str | int) and ":" not in str(text))
        shown = repr(path) if is_plain else f"this {type(path).__name__}, which may hold a secret"
        raise ConfigError(f"The path is a local folder or a URL such as 's3://bucket/folder', not {shown}.")
    if lost := re.match(r"(s3a?|az|azure|abfss?|gc?s|https?):[/\\](?!/)", text, re.IGNORECASE):
        raise ConfigError(
            f"The path has lost a slash, as it does in a pathlib.Path. Pass '{lost[1]}://...' as a text."
        )
    if re.match(r"dbfs:[/\\]", text, re.IGNORECASE):
        raise ConfigError(
            "The path cannot start with dbfs:. On Databricks, write /dbfs/... or /Volumes/... instead."
        )
    # A single letter is a drive of Windows.
    if scheme := re.match(r"[a-z][a-z0-9+.-]+:[/\\](?!/)", text, re.IGNORECASE):
        raise ConfigError(
            f"The path cannot start with {scheme[0]}. Give a folder without that, or an s3://, abfss:// or gs:// URL."
        )
    return text


def _split_signature(text: str) -> tuple[str, str | None]:
    """Takes a shared access signature off the end of an Azure URL."""
    url, _, query = text.partition("?")
    address = _core.storage_address(url) if query else None
    if address and address[0] == Azure.names.scheme:
        if not re.search("(^|&)sig=", query) or not query.isascii():
            raise ConfigError(
                "Only a shared access signature can follow the ? of an Azure path. Copy it again."
            )
        return url, query
    if _SIGNED_URL.search(text):
        raise ConfigError("The path cannot be a presigned URL. Give the credentials in storage_options.")
    return text, None
