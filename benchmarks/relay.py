"""A relay on loopback that passes a conversation with the simulator on, and can change the replies."""

import contextlib
import socket
import struct
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import BinaryIO

HEADER = 80
PIECE = 28_000
END = b"\xff\xff\x00\x00\xff\xff"
# The verbs of a client's frames: those that one frame answers, those that hold a part of a message, and its ends.
_ANSWERED, _PIECES, _ENDS = (0x01, 0x05, 0x07), (0x07, 0x08, 0xCB), (0x09, 0xCB)

Record = tuple[int, bytes]


def framed(payload: bytes) -> bytes:
    return struct.pack(">I", len(payload)) + payload


def _read_frame(stream: BinaryIO) -> bytes:
    prefix = stream.read(4)
    if len(prefix) < 4:
        raise EOFError
    return stream.read(struct.unpack(">I", prefix)[0])


def records(message: bytes) -> list[Record]:
    """Each tag with its value. None may have a long length."""
    found, at = [], 0
    while not message.startswith(END, at):
        tag, length = struct.unpack_from(">HH", message, at)
        found.append((tag, message[at + 4 : at + 4 + length]))
        at += length + 6
    return found


def joined(found: Iterable[Record]) -> bytes:
    parts = (struct.pack(">HH", tag, len(value)) + value + struct.pack(">H", tag) for tag, value in found)
    return b"".join(parts) + END


@dataclass(frozen=True)
class Reply:
    """One reply, and the frames in which any message can take its place."""

    request: bytes
    header: bytes
    message: bytes

    def frame(self, piece: bytes, last: bool) -> bytes:
        return framed(self.header[:56] + struct.pack(">II", len(piece), last) + self.header[64:] + piece)

    def frames(self, message: bytes) -> list[bytes]:
        starts = range(0, len(message), PIECE)
        return [self.frame(message[at : at + PIECE], at + PIECE >= len(message)) for at in starts]


class Relay:
    """The reply to each request that holds `marker` becomes the chunks of `change(reply)`. None hangs up."""

    def __init__(self, port: int) -> None:
        self.marker = b""
        self.change: Callable[[Reply], Iterable[bytes | None]] | None = None
        self.hello: Callable[[bytes], bytes] | None = None
        self._target = ("127.0.0.1", port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=self._listener.accept()[:1], daemon=True).start()

    def _relay(self, client: socket.socket) -> None:
        with (
            contextlib.suppress(OSError, EOFError),
            client,
            socket.create_connection(self._target) as server,
            client.makefile("rb") as requests,
            server.makefile("rb") as replies,
        ):
            for side in (client, server):
                side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            server.sendall(framed(_read_frame(requests)))
            hello = framed(_read_frame(replies))
            client.sendall(self.hello(hello) if self.hello else hello)
            request = b""
            while True:
                frame = _read_frame(requests)
                server.sendall(framed(frame))
                request += frame[HEADER:] if frame[1] in _PIECES else b""
                if frame[1] in _ANSWERED:
                    client.sendall(framed(_read_frame(replies)))
                elif frame[1] in _ENDS:
                    for chunk in self._answer(request, replies):
                        if chunk is None:
                            return
                        client.sendall(chunk)
                    request = b""

    def _answer(self, request: bytes, replies: BinaryIO) -> Iterable[bytes | None]:
        frames = [_read_frame(replies)]
        while frames[-1][63] != 1 and frames[-1][35] == 0:
            frames.append(_read_frame(replies))
        if self.change is None or self.marker not in request:
            return map(framed, frames)
        return self.change(Reply(request, frames[-1][:HEADER], b"".join(frame[HEADER:] for frame in frames)))
