"""Credentials that a cloud vendor's library finds, kept current for as long as a job runs."""

import importlib
import math
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from types import ModuleType
from typing import ClassVar, TypeVar

from erpl import _core
from erpl._errors import ConfigError, Error, ExtractError
from erpl._extras import MissingExtraError
from erpl._secrets import hides_variables

_Result = TypeVar("_Result")

# How long the core uses credentials before it asks for them again.
REUSE_FOR = timedelta(seconds=30)
# Seconds before its end at which a token is renewed. `deltalake` must finish an operation with the token it got.
_RENEW_BEFORE = 600


@dataclass(frozen=True)
class Credential:
    # AWS's secret key, or else a bearer token.
    secret: str = field(repr=False)
    key_id: str | None = field(default=None, repr=False)
    session_token: str | None = field(default=None, repr=False)
    # In Unix time. By default the library is asked each time, and does its own caching.
    expires: float = -math.inf

    @property
    def reuse_for(self) -> timedelta:
        return REUSE_FOR


class Credentials(ABC):
    """Any thread may call `current`, the core's included."""

    cloud: ClassVar[str]
    advice: str
    # The library's errors after which the same call may succeed.
    _transient: tuple[type[Exception], ...] = ()

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: Credential | None = None
        self._issued: set[str] = set()

    @abstractmethod
    def _fetch(self) -> Credential: ...

    @hides_variables
    def current(self) -> Credential:
        with self._lock:
            if self._last is None or self._last.expires - time.time() < _RENEW_BEFORE:
                try:
                    self._last = self._renewed()
                except Error:
                    # The next call tries again.
                    if self._last is None or self._last.expires - time.time() < 2 * REUSE_FOR.total_seconds():
                        raise
            return self._last

    def secrets(self) -> list[str]:
        """All that were ever given out, since an error may come from a request with earlier ones."""
        return list(self._issued)

    def _renewed(self) -> Credential:
        fresh = self._call(self._fetch)
        parts = [fresh.secret, *(it for it in (fresh.key_id, fresh.session_token) if it is not None)]
        if not all(isinstance(it, str) and it and it.isascii() and it.isprintable() for it in parts):
            raise ConfigError(f"The credentials found for {self.cloud} are malformed. {self.advice}")
        self._issued.update(filter(None, (fresh.secret, fresh.session_token)))
        return fresh

    def _call(self, library: Callable[[], _Result]) -> _Result:
        """Raises erpl's error in place of the library's, whose causes can quote a file of credentials."""
        try:
            return library()
        except Exception as error:
            # Further arguments can be a whole response.
            said = error.args[0] if error.args and isinstance(error.args[0], str) else str(error)
            is_transient = isinstance(error, self._transient) or getattr(error, "retryable", False) is True
        said = _core.redact(" ".join(said.encode(errors="replace").decode().split()), self.secrets())
        message = f"Cannot get credentials for {self.cloud}: {said.rstrip('.')}."
        raise (
            ExtractError(f"{message} Try again.") if is_transient else ConfigError(f"{message} {self.advice}")
        )


def vendor_library(module: str, extra: str, otherwise: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"To find the cloud's credentials, erpl needs {module}. Install it with: "
            f"pip install 'erpl-arrow[{extra}]'. Or {otherwise}."
        ) from error
