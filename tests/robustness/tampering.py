"""A relay on loopback that passes a conversation with the simulator on, and lets a test spoil the replies."""

import contextlib
import socket
import struct
import threading

HEADER = 80
PIECE = 28_000
END = b"\xff\xff\x00\x00\xff\xff"


def framed(payload):
    return struct.pack(">I", len(payload)) + payload


def read_frame(stream):
    prefix = stream.read(4)
    if len(prefix) < 4:
        raise EOFError
    return stream.read(struct.unpack(">I", prefix)[0])


def records(message):
    """As a list of [tag, value]. The simulator's replies have no long lengths."""
    found, at = [], 0
    while message[at:] != END:
        tag, length = struct.unpack_from(">HH", message, at)
        found.append([tag, message[at + 4 : at + 4 + length]])
        at += length + 6
    return found


def joined(found):
    return (
        b"".join(struct.pack(">HH", tag, len(value)) + value + struct.pack(">H", tag) for tag, value in found)
        + END
    )


class Reply:
    """One reply, and the frames in which any message can take its place."""

    def __init__(self, header, message):
        self.header, self.message = header, message

    def frame(self, piece, last):
        return framed(self.header[:56] + struct.pack(">II", len(piece), last) + self.header[64:] + piece)

    def frames(self, message):
        return [
            self.frame(message[at : at + PIECE], at + PIECE >= len(message))
            for at in range(0, len(message), PIECE)
        ]


class Relay:
    """While `spoil` is set, the reply to each request that holds `marker` becomes the chunks of `spoil(reply)`."""

    def __init__(self, port):
        self.marker, self.spoil, self.hello = b"", None, None
        self._target = ("127.0.0.1", port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=self._listener.accept()[:1], daemon=True).start()

    def _relay(self, client):
        with (
            contextlib.suppress(OSError, EOFError),
            client,
            socket.create_connection(self._target) as server,
            client.makefile("rb") as requests,
            server.makefile("rb") as replies,
        ):
            server.sendall(framed(read_frame(requests)))
            hello = framed(read_frame(replies))
            client.sendall(self.hello(hello) if self.hello else hello)
            while True:
                request = read_frame(requests)
                server.sendall(framed(request))
                if request[1] in (0x01, 0x05):
                    client.sendall(framed(read_frame(replies)))
                elif request[1] == 0xCB:
                    frames = [read_frame(replies)]
                    while frames[-1][63] != 1 and frames[-1][35] == 0:
                        frames.append(read_frame(replies))
                    reply = Reply(frames[-1][:HEADER], b"".join(frame[HEADER:] for frame in frames))
                    for chunk in (
                        self.spoil(reply) if self.spoil and self.marker in request else map(framed, frames)
                    ):
                        if chunk is None:
                            return
                        client.sendall(chunk)
