"""Holds a connection's core client, across forks and pickles."""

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
_handles: "weakref.WeakSet[ClientHandle]" = weakref.WeakSet()


class ClientHandle:
    """Gives each process its own core client, since threads and sockets survive neither a fork nor a pickle.

    It also remembers a refused logon, so that no fork or copy repeats it and locks the user.
    """

    @hides_variables
    def __init__(
        self,
        url: str | None,
        options: list[tuple[str, str]],
        environment: dict[str, str],
        is_generated: bool = False,
    ) -> None:
        self._clients = {os.getpid(): _core.Client(url, options, environment, is_generated)}
        self._first = self._clients[os.getpid()]
        self.closed = False
        self._refusal: LogonError | None = None
        _handles.add(self)

    @hides_variables
    def __reduce__(self) -> tuple[Any, ...]:
        demo, settings = self._first.arguments()
        return ClientHandle, (demo, SecretSettings(settings), {}), {"_refusal": self._refusal}

    def __str__(self) -> str:
        return str(self._first)

    @property
    def client(self) -> _core.Client:
        process = os.getpid()
        if process not in self._clients:
            client = self._clients.setdefault(process, _core.Client(*self._first.arguments(), {}, False))
            if self.closed:
                client.close()
        return self._clients[process]

    @property
    def is_refused(self) -> bool:
        return self._refusal is not None

    def logs_on_like(self, other: "ClientHandle") -> bool:
        return self._first.logs_on_like(other._first)

    def close(self) -> None:
        self.closed = True
        if client := self._clients.get(os.getpid()):
            client.close()

    def prepare(self, options: _core.Options) -> _core.Scan:
        with self.use() as client:
            return client.prepare(options, self.log)

    @contextmanager
    def use(self) -> Iterator[_core.Client]:
        """The client, for work that may log on. After a refusal only the refused client is used, whose open sessions
        still work.
        """
        if self._refusal is not None and self.client.refusal() is None:
            raise copy.copy(self._refusal)
        self.client.check_room()
        with self.use_even_if_refused() as client:
            yield client

    @contextmanager
    def temporary_copy(self) -> Iterator["ClientHandle"]:
        """A handle with sessions of its own. If SAP refuses its logon, this one does not try either."""
        handle = copy.copy(self)
        try:
            yield handle
        finally:
            handle.close()
            self._refusal = self._refusal or handle._refusal

    def log(self) -> None:
        """Passes the core's log records to `logging`. Its workers never take the GIL themselves."""
        for level, text in self.client.take_log():
            logger.log(level, "%s", text)

    @contextmanager
    def use_even_if_refused(self) -> Iterator[_core.Client]:
        """Afterwards it notes a refused logon, and passes the log on."""
        try:
            yield self.client
        finally:
            self._refusal = self._refusal or self.client.refusal()
            self.log()


@atexit.register
def _close_all() -> None:
    for handle in list(_handles):
        handle.close()
    _core.wait_for_sdk_threads()
