"""A connection's core in this process: made anew after a fork or an unpickling, and closed at exit."""

import atexit
import copy
import logging
import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from erpl import _core
from erpl._errors import LogonError
from erpl._secrets import SecretSettings, hides_variables

logger = logging.getLogger("erpl")
_links: "weakref.WeakSet[Link]" = weakref.WeakSet()


class Link:
    @hides_variables
    def __init__(self, url: str | None, options: list[tuple[str, str]], environment: dict[str, str]) -> None:
        self._clients = {os.getpid(): _core.Client(url, options, environment)}
        self._first = self._clients[os.getpid()]
        self.closed = False
        # Kept here as well as in the core, so that forks and copies do not repeat the logon and lock the user.
        self._refusal: LogonError | None = None
        _links.add(self)

    @hides_variables
    def __reduce__(self) -> tuple[Any, ...]:
        demo, settings = self._first.arguments()
        return Link, (demo, SecretSettings(settings), {}), {"_refusal": self._refusal}

    def __str__(self) -> str:
        return str(self._first)

    @property
    def client(self) -> _core.Client:
        process = os.getpid()
        if process not in self._clients:
            client = self._clients.setdefault(process, _core.Client(*self._first.arguments(), {}))
            if self.closed:
                client.close()
        return self._clients[process]

    @property
    def is_refused(self) -> bool:
        return self._refusal is not None

    def logs_on_like(self, other: "Link") -> bool:
        return self._first.logs_on_like(other._first)

    def close(self) -> None:
        self.closed = True
        if client := self._clients.get(os.getpid()):
            client.close()

    def prepare(self, options: _core.Options) -> _core.Scan:
        with self.logging_on() as client:
            return client.prepare(options, self.log)

    @contextmanager
    def logging_on(self) -> Iterator[_core.Client]:
        """The core that was refused may still have sessions. Any other must not try."""
        if self._refusal is not None and self.client.refusal() is None:
            raise copy.copy(self._refusal)
        with self.logging() as client:
            yield client

    @contextmanager
    def temporary_copy(self) -> Iterator["Link"]:
        """A link with sessions of its own. If SAP refuses its logon, this one does not try either."""
        link = copy.copy(self)
        try:
            yield link
        finally:
            link.close()
            self._refusal = self._refusal or link._refusal

    def log(self) -> None:
        """Passes on what the workers have to say. They never take the GIL themselves."""
        for level, text in self.client.journal():
            logger.log(level, "%s", text)

    @contextmanager
    def logging(self) -> Iterator[_core.Client]:
        try:
            yield self.client
        finally:
            self._refusal = self._refusal or self.client.refusal()
            self.log()


@atexit.register
def _close_all() -> None:
    for link in list(_links):
        link.close()
    _core.settle()
