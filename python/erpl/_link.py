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

logger = logging.getLogger("erpl")
_links: "weakref.WeakSet[Link]" = weakref.WeakSet()


class Link:
    def __init__(self, url: str | None, options: list[tuple[str, str]], environment: dict[str, str]) -> None:
        self._clients = {os.getpid(): _core.Client(url, options, environment)}
        self._first = self._clients[os.getpid()]
        self.closed = False
        self._refusal: LogonError | None = None
        _links.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Link, (*self._first.arguments(), {}), {"_refusal": self._refusal}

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

    def close(self) -> None:
        self.closed = True
        if client := self._clients.get(os.getpid()):
            client.close()

    def prepare(self, options: _core.Options) -> _core.Scan:
        with self.logging_on() as client:
            return client.prepare(options, self.log)

    @contextmanager
    def logging_on(self) -> Iterator[_core.Client]:
        """A refused logon is remembered here too, so that forks and copies do not repeat it and lock the user."""
        if self._refusal is not None:
            raise copy.copy(self._refusal)
        try:
            with self.logging() as client:
                yield client
        except LogonError as refusal:
            self._refusal = copy.copy(refusal)
            raise

    def log(self) -> None:
        """Passes on what the workers have to say. They never take the GIL themselves."""
        for level, text in self.client.journal():
            logger.log(level, "%s", text)

    @contextmanager
    def logging(self) -> Iterator[_core.Client]:
        try:
            yield self.client
        finally:
            self.log()


@atexit.register
def _close_all() -> None:
    for link in list(_links):
        link.close()
    _core.settle()
