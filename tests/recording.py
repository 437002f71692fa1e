"""A relay on loopback that records what passes, and the RFC messages in such a record."""

import select
import socket
import ssl
import struct
import threading
from contextlib import suppress

_HEADER = 80
_SEND, _PIECES, _END_OF_PIECES = 0xCB, (0x07, 0x08), 0x09


class Recorder:
    """`sent` and `received` have the bytes of each connection, as the client sees them.

    `greet` gets each new client's socket, and returns the one to relay. `change_sent` and `change_received` get each
    chunk, which for a short message is all of it.
    """

    def __init__(self, port, *, greet=lambda client: client, address=("127.0.0.1", 0)):
        self._listener = socket.create_server(address)
        self.port = self._listener.getsockname()[1]
        self.sent, self.received = [], []
        self.change_sent = self.change_received = bytes
        threading.Thread(target=self._accept, args=(port, greet), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self, port, greet):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                threading.Thread(target=self._relay, args=(client, port, greet), daemon=True).start()

    def _relay(self, plain, port, greet):
        self.sent.append(sent := bytearray())
        self.received.append(received := bytearray())
        with (
            suppress(OSError),
            plain,
            greet(plain) as client,
            socket.create_connection(("127.0.0.1", port)) as server,
        ):
            for side in (client, server):
                side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while chunk := (source := select.select([client, server], [], [])[0][0]).recv(1 << 16):
                if source is client:
                    sent += chunk
                    server.sendall(self.change_sent(chunk))
                else:
                    received += chunk
                    client.sendall(self.change_received(chunk))


def tls_proxy(
    port, certificates, name="server", *, demands_certificate=False, version=ssl.TLSVersion.MAXIMUM_SUPPORTED
):
    """OpenSSL ends TLS, and records what is inside."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.set_ciphers("DEFAULT:@SECLEVEL=1")
    context.load_cert_chain(*certificates.files(name).values())
    context.maximum_version = version
    if demands_certificate:
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(certificates / "ca.pem")
    return Recorder(port, greet=lambda client: context.wrap_socket(client, server_side=True))


def http_head(client):
    head = b""
    while not head.endswith(b"\r\n\r\n") and (byte := client.recv(1)):
        head += byte
    return head.decode()


def websocket_messages(stream):
    """The head of one side's upgrade, and the opcode and payload of each of its frames."""
    head, _, rest = bytes(stream).partition(b"\r\n\r\n")
    found, at = [], 0
    while at < len(rest):
        opcode, is_masked, length, at = rest[at] & 15, rest[at + 1] >> 7, rest[at + 1] & 127, at + 2
        if width := {126: 2, 127: 8}.get(length):
            length, at = int.from_bytes(rest[at : at + width]), at + width
        mask, at = (rest[at : at + 4], at + 4) if is_masked else (bytes(4), at)
        found.append(
            (opcode, bytes(byte ^ mask[index % 4] for index, byte in enumerate(rest[at : at + length])))
        )
        at += length
    return head.decode(), found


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
