"""Streams from SAP's own coder. Its SDK compresses a table that it sends, and a relay takes that off the wire."""

import ctypes
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager

from benchmarks.harness import logon_of, peer_libraries
from benchmarks.relay import Record, Relay, Reply, records
from erpl.testing import Simulator

COMPRESSED = 0x0305
_SIZE = 0x0302
_ROW_BYTES = 1024
_LZH_HEADER = 16
_ERROR_INFO_BYTES = 1752


def place_of_data(found: list[Record]) -> slice:
    """The records that hold the rows of DATA, if those are compressed."""
    sizes = (
        at for at, (tag, value) in enumerate(found) if (tag, value[:4]) == (_SIZE, _ROW_BYTES.to_bytes(4))
    )
    start = end = next(sizes, -1) + 1
    while found[end][0] == COMPRESSED:
        end += 1
    return slice(start, end)


def stream_of(found: list[Record]) -> bytes:
    return b"".join(value for _, value in found[place_of_data(found)])


def _inflated(stream: bytes) -> bytes:
    body = stream[_LZH_HEADER:]
    without_filler = int.from_bytes(body, "little") >> 2 + (body[0] & 3)
    return zlib.decompressobj(-15).decompress(without_filler.to_bytes(len(body), "little"))


def _wide(text: str) -> bytes:
    return f"{text}\0".encode("utf-16-le")


class Coder:
    def __init__(self, relay: Relay, logon: dict[str, str]) -> None:
        for stem in ("icudata", "icuuc", "icui18n", "sapnwrfc"):
            self._library = ctypes.CDLL(str(next(peer_libraries().glob(f"lib{stem}*"))))
        self._error = ctypes.create_string_buffer(_ERROR_INFO_BYTES)
        self._sent = b""
        relay.change = self._overhear
        texts = [_wide(text) for pair in (logon | {"delta": "0"}).items() for text in pair]
        self._connection = self._rfc(
            "OpenConnection", (ctypes.c_char_p * len(texts))(*texts), len(texts) // 2
        )

    def recode(self, stream: bytes) -> bytes:
        """The same rows of DATA, as SAP compresses them."""
        plain, table = _inflated(stream), ctypes.c_void_p()
        description = self._rfc("GetFunctionDesc", self._connection, _wide("RFC_READ_TABLE"))
        function = self._rfc("CreateFunction", description)
        self._rfc("SetChars", function, _wide("QUERY_TABLE"), _wide("T000"), 4)
        self._rfc("GetTable", function, _wide("DATA"), ctypes.byref(table))
        for at in range(0, len(plain), _ROW_BYTES):
            row = self._rfc("AppendNewRow", table)
            self._rfc("SetCharsByIndex", row, 0, plain[at : at + _ROW_BYTES], _ROW_BYTES // 2)
        self._rfc("Invoke", self._connection, function)
        self._rfc("DestroyFunction", function)
        return stream_of(records(self._sent))

    def _overhear(self, reply: Reply) -> list[bytes]:
        self._sent = reply.request
        return reply.frames(reply.message)

    def _rfc(self, name: str, *arguments: object) -> ctypes.c_void_p:
        function = getattr(self._library, f"Rfc{name}")
        function.restype = ctypes.c_void_p
        result = function(*arguments, self._error)
        if self._error.raw[:4] != bytes(4):
            raise SystemExit(f"Rfc{name} failed: {self._error.raw[8:].decode('utf-16-le', 'replace')}")
        return ctypes.c_void_p(result)


@contextmanager
def coder() -> Iterator[Coder]:
    with Simulator() as system, closing(Relay(system.port)) as relay, tempfile.TemporaryDirectory() as logs:
        os.environ["RFC_TRACE_DIR"] = logs
        try:
            started = Coder(relay, logon_of(system.url, relay.port))
        finally:
            del os.environ["RFC_TRACE_DIR"]
        yield started
