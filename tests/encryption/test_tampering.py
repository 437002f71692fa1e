"""Someone on the network reads nothing, and whatever they change ends in an error."""

import struct

import pytest
from carriers import carrier_keywords
from recording import Recorder, frames, records

import erpl

PASSWORD, VALUE = "correct horse battery", "Salary of the board"
SNC = pytest.param("snc", marks=pytest.mark.heavy)
HEADER, SNC_HEADER = 4 + 80, 24


@pytest.fixture
def tapped(system, request):
    """A connection by a carrier, and the relay that it goes through."""

    def open_(carrier, **options):
        keywords = carrier_keywords(carrier, request) if carrier else {}
        relay = Recorder(keywords.get("wsport", system.port))
        port = {"wsport" if carrier == "websocket" else "gwserv": relay.port}
        sap = system.connect(**keywords | port, user="READER", passwd=PASSWORD, no_compression=1, **options)
        request.addfinalizer(relay.__exit__)
        request.addfinalizer(sap.close)
        return sap, relay

    system.add_user("READER", PASSWORD)
    system.add_table("ZPAY", {"ID": ["1"], "TEXT": [VALUE]}, key="ID")
    return open_


def exposed(relay):
    """A scrambled password is known by its record, whose tag stands at both ends."""
    traffic, length = b"".join(relay.sent + relay.received), 4 + len(PASSWORD)
    found = {
        text
        for text in (PASSWORD, VALUE, "READER")
        for code in ("latin-1", "utf-16-le")
        if text.encode(code) in traffic
    }
    _, start, rest = traffic.partition(struct.pack(">HH", 0x0117, length))
    return found | ({"scrambled"} if start and rest[length : length + 2] == b"\x01\x17" else set())


@pytest.mark.parametrize("carrier", [None, "websocket", SNC])
def test_a_recording_has_neither_the_password_nor_a_value(tapped, carrier):
    sap, relay = tapped(carrier)
    assert sap.read_table("ZPAY")["TEXT"].to_pylist() == [VALUE]
    assert exposed(relay) == (set() if carrier else {"scrambled", VALUE, "READER"})


def flipped(chunk, at=-30):
    return chunk[:at] + bytes([chunk[at] ^ 1]) + chunk[at + 1 :]


PROTECTED = [
    ("websocket", {}),
    *(pytest.param("snc", {"snc_qop": qop}, marks=pytest.mark.heavy) for qop in (2, 3)),
]


@pytest.mark.parametrize(("carrier", "options"), PROTECTED)
@pytest.mark.parametrize("attack", ["flip", "replay"])
def test_a_changed_or_repeated_reply_is_an_error_that_is_not_retried(
    system, tapped, carrier, options, attack
):
    sap, relay = tapped(carrier, **options)
    seen = []
    relay.change_received = lambda chunk: seen.append(chunk) or chunk
    sap.read_table("ZPAY")
    relay.change_received = flipped if attack == "flip" else lambda _: seen[-1]
    with pytest.raises(erpl.CommunicationError, match="not secure"):
        sap.read_table("ZPAY")
    assert system.counters["logons"] == 1
    relay.change_received = bytes
    assert sap.read_table("ZPAY")["TEXT"].to_pylist() == [VALUE]


@pytest.mark.parametrize(("carrier", "options"), PROTECTED)
def test_a_changed_request_does_not_run(system, tapped, carrier, options):
    sap, relay = tapped(carrier, retries=0, **options)
    sap.read_table("ZPAY")
    system.reset_counters()
    relay.change_sent = flipped
    with pytest.raises(erpl.CommunicationError):
        sap.read_table("ZPAY")
    assert system.counters["calls"] == 0


def reframed(chunk, payload):
    header = chunk[4:60] + struct.pack(">I", len(payload)) + chunk[64:HEADER]
    return struct.pack(">I", len(header + payload)) + header + payload


def as_open(data):
    return b"SNCFRAME\x07\x06" + struct.pack(">HIIHH", SNC_HEADER, 0, len(data), 2, 0) + data


@pytest.mark.heavy
@pytest.mark.parametrize("qop", [2, 3])
@pytest.mark.parametrize("wrap", [bytes, as_open])
def test_a_true_reply_with_less_protection_is_refused(system, tapped, qop, wrap):
    sap, relay = tapped("snc", snc_qop=qop)
    sap.read_table("ZPAY")
    plain = []
    system._change_replies(lambda _, reply: plain.append(reply) or reply)
    relay.change_received = lambda chunk: reframed(chunk, wrap(plain[-1]))
    with pytest.raises(erpl.CommunicationError, match=r"not secure.*(without SNC|unprotected)"):
        sap.read_table("ZPAY")
    assert "ffff" in dict(records(plain[-1]))


def with_flags(flags):
    def change(chunk):
        is_handshake = chunk[HEADER:].startswith((b"SNCFRAME\x02", b"SNCFRAME\x04"))
        return (
            chunk[: HEADER + 22] + flags.to_bytes(2) + chunk[HEADER + SNC_HEADER :] if is_handshake else chunk
        )

    return change


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("asked", "answered", "words"),
    [(0x7E, 0x2A, "up to level 1"), (0x3A, 0x3A, "unprotected"), (0x5C, 0x5C, "only signed")],
)
def test_a_lowered_handshake_never_lowers_what_the_client_sends(tapped, asked, answered, words):
    sap, relay = tapped("snc")
    relay.change_sent, relay.change_received = with_flags(asked), with_flags(answered)
    with pytest.raises(erpl.CommunicationError, match=f"not secure.*{words}"):
        sap.read_table("ZPAY")
    assert exposed(relay) <= {"READER"}
    assert {frame[88] for frame in frames(relay.sent[0]) if frame[80:88] == b"SNCFRAME"} <= {2, 9}


@pytest.mark.heavy
def test_a_gateway_that_ends_the_conversation_at_the_handshake_is_a_refusal(tapped):
    def ended(chunk):
        return reframed(chunk[:36] + (17).to_bytes(4) + chunk[40:], b"*ERR*\0SNCERR_GSSAPI\0")

    sap, relay = tapped("snc")
    relay.change_received = lambda chunk: ended(chunk) if b"SNCFRAME" in chunk else chunk
    with pytest.raises(erpl.ConfigError, match=r"refuses SNC.*SNCERR_GSSAPI"):
        sap.read_table("ZPAY")


@pytest.mark.heavy
def test_a_server_that_cannot_prove_its_name_gets_no_logon(system, tapped):
    sap, relay = tapped("snc")
    relay.change_received = lambda chunk: flipped(chunk) if b"SNCFRAME" in chunk else chunk
    with pytest.raises(erpl.ConfigError, match="does not prove that it is p:SAP/SIM"):
        sap.read_table("ZPAY")
    assert bytes(relay.sent[0]).count(b"SNCFRAME") == 1
