"""Peers that are no SAP system, and processes that use erpl."""

import os
import socket
import subprocess
import sys
import textwrap
import threading
from contextlib import suppress

import pytest


class Impostor:
    """Listens on loopback, keeps each connection's first frame, and answers it with fixed bytes."""

    def __init__(self):
        self.answer = b""
        self.frames = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    def _serve(self):
        while self._listener:
            with suppress(OSError), self._listener.accept()[0] as peer, peer.makefile("rb") as stream:
                self.frames.append(stream.read(int.from_bytes(stream.read(4))))
                peer.sendall(self.answer)

    def close(self):
        with self._listener:
            self._listener = None
            with suppress(OSError):
                socket.create_connection(("127.0.0.1", self.port)).close()
            self._thread.join()


@pytest.fixture
def impostor():
    peer = Impostor()
    yield peer
    peer.close()


@pytest.fixture
def closed_port():
    """Reserved, so that nobody else listens there. macOS would not refuse a reserved port, but stay silent."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        if sys.platform == "darwin":
            reserved.close()
        yield port


@pytest.fixture
def python(system, tmp_path):
    """Runs a program with `ERPL_URL` naming `system`, and with `tmp_path` for every folder. Returns its output."""

    def python(program, *arguments, **variables):
        hidden = ("SAPNWRFC_HOME", "LD_LIBRARY_PATH", "RFC_TRACE_DIR")
        environment = {name: value for name, value in os.environ.items() if name not in hidden}
        environment |= {"ERPL_URL": system.url, "TMPDIR": tmp_path, "HOME": tmp_path, **variables}
        environment = {name: str(value) for name, value in environment.items()}
        command = [sys.executable, "-c", textwrap.dedent(program), *arguments]
        ended = subprocess.run(
            command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=120
        )
        assert ended.returncode == 0, ended.stderr
        return ended.stdout.strip()

    return python
