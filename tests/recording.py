"""A relay on loopback that records what passes, and the RFC messages in such a record."""

import socket
import struct
import threading
from contextlib import suppress

_HEADER = 80
_SEND, _PIECES, _END_OF_PIECES = 0xCB, (0x07, 0x08), 0x09


class Recorder:
    """`sent` and `received` have the bytes of each connection, as the client sees them."""

    def __init__(self, port):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.sent, self.received = [], []
        threading.Thread(target=self._accept, args=(port,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self, port):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                server = socket.create_connection(("127.0.0.1", port))
                threading.Thread(target=self._relay, args=(client, server), daemon=True).start()

    def _relay(self, client, server):
        self.sent.append(sent := bytearray())
        self.received.append(received := bytearray())
        with client, server:
            back = threading.Thread(target=self._copy, args=(server, client, received), daemon=True)
            back.start()
            self._copy(client, server, sent)
            back.join()

    def _copy(self, source, target, record):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError):
            while chunk := source.recv(1 << 16):
                record += chunk
                target.sendall(chunk)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)


def frames(stream):
    at = 0
    while at < len(stream):
        (length,) = struct.unpack_from(">I", stream, at)
        yield bytes(stream[at + 4 : at + 4 + length])
        at += 4 + length


def requests(stream):
    """The messages of a client, after its logon."""
    messages, pieces = [], b""
    for frame in list(frames(stream))[1:]:
        if frame[1] == _SEND:
            messages.append(frame[_HEADER:-8])
        elif frame[1] in _PIECES:
            pieces += frame[_HEADER:]
        elif frame[1] == _END_OF_PIECES:
            messages.append(pieces)
            pieces = b""
    return messages[1:]


def records(message):
    at = 0
    while at < len(message):
        tag, length = struct.unpack_from(">HH", message, at)
        at += 4
        if length == 0xFFFF:
            (length,), at = struct.unpack_from(">I", message, at), at + 4
        yield f"{tag:04x}", message[at : at + length]
        at += length + 2
