"""Whatever arrives on the socket, a read ends in an error that names the cause, and the next read works."""

import itertools
import struct
import threading
import time
import zlib
from dataclasses import replace

import pytest
from carriers import carrier_keywords

import erpl
from benchmarks.relay import Relay, Reply, joined, records

SIZE, ROW, COMPRESSED, XML, ENCODING = 0x0302, 0x0304, 0x0305, 0x3C05, 0x0101
SORTED_READ = "GET_SORTED".encode("utf-16-le")


@pytest.fixture
def relay(system):
    relay = Relay(system.port)
    yield relay
    relay.close()


def editing(edit):
    """Spoils a reply by changing its list of records in place."""

    def spoil(reply):
        found = [list(record) for record in records(reply.message)]
        edit(found)
        return reply.frames(joined(found))

    return spoil


def first(found, tag):
    return next(record for record in found if record[0] == tag)


def resized(change):
    def edit(found):
        size = first(found, SIZE)
        size[1] = struct.pack(">II", *change(*struct.unpack(">II", size[1])))

    return editing(edit)


def stream_edited(change):
    def edit(found):
        places = [index for index, record in enumerate(found) if record[0] == COMPRESSED]
        places = list(itertools.takewhile(lambda pair: pair[1] - places[0] == pair[0], enumerate(places)))
        start, end = places[0][1], places[-1][1] + 1
        stream = change(b"".join(value for _, value in found[start:end]))
        found[start:end] = [[COMPRESSED, stream[at : at + 250]] for at in range(0, len(stream), 250)]

    return editing(edit)


def bomb(size):
    """SAP's two leading bits, and then DEFLATE of so many blanks."""
    deflater = zlib.compressobj(1, wbits=-14)
    deflate = b"".join(deflater.compress(b" \0" * 2**19) for _ in range(size // 2**20)) + deflater.flush()
    return (int.from_bytes(deflate, "little") << 2).to_bytes(len(deflate) + 1, "little")


def drip(reply):
    for byte in reply.frames(reply.message)[0][:200]:
        time.sleep(0.05)
        yield bytes([byte])


def lying_frame(reply):
    frame = reply.frame(reply.message[:1000], 1)
    return [frame[:60] + struct.pack(">I", 999) + frame[64:]]


SPOILERS = {
    "cut short by a hang-up": (lambda reply: [reply.frames(reply.message)[0][:500], None], "closed"),
    "cut short in its last frame": (lambda reply: reply.frames(reply.message[:-40]), "cut short"),
    "a row fewer than it holds": (resized(lambda width, count: (width, count - 1)), "not valid RFC"),
    "a row more than it holds": (resized(lambda width, count: (width, count + 1)), "not valid RFC"),
    "no rows but a stream": (resized(lambda width, count: (width, 0)), "not valid RFC"),
    "more rows than were asked for": (resized(lambda width, count: (width, 2**32 - 1)), "rows for"),
    "a wrong width": (resized(lambda width, count: (width - 2, count)), "not valid RFC"),
    "half as many rows of twice the width": (resized(lambda width, count: (2 * width, count // 2)), "wide"),
    "an absurd width": (resized(lambda width, count: (2**31, count)), "width"),
    "a frame length that lies": (lying_frame, "claims 999 bytes"),
    "a record length that lies": (
        lambda reply: reply.frames(b"\x03\x05\xff\xff\xff\xff\xff\xf0" + reply.message),
        "cut short",
    ),
    "a stream that inflates without end": (
        stream_edited(lambda stream: stream[:16] + bomb(64 << 20)),
        "not valid RFC",
    ),
    "a stream that ends early": (stream_edited(lambda stream: stream[: len(stream) // 2]), "not valid RFC"),
    "an unknown compression": (stream_edited(lambda stream: stream[:12] + b"\x11" + stream[13:]), "compress"),
    "no tables": (editing(lambda found: found.__setitem__(slice(5, None), [])), "lacks"),
    "neither success nor failure": (editing(list.clear), "neither"),
    "only a call stack and its time": (
        lambda reply: reply.frames(joined([(0x0418, b"a\0"), (0x0667, bytes(8))])),
        "neither",
    ),
    "an endless drip": (drip, "timed out"),
    "frames without end": (
        lambda reply: itertools.repeat(reply.frame(joined([[0x0999, bytes(27_000)]])[:-6], 0), 10_000),
        "limit",
    ),
    "a web page": (lambda reply: [b"HTTP/1.1 400 Bad Request\r\n\r\n"], "not SAP"),
}


@pytest.mark.parametrize("name", SPOILERS)
def test_a_bad_reply_is_an_error_and_the_next_read_works(system, relay, name):
    relay.marker, (relay.change, words) = SORTED_READ, SPOILERS[name]
    read = {"columns": ["MATNR"], "package_size": 1000, "max_rows": 3000}
    with system.connect(gwserv=relay.port, retries=0, timeout=2 if name == "an endless drip" else 60) as sap:
        with pytest.raises(erpl.CommunicationError, match=words) as raised:
            sap.read_table("MARA", **read)
        assert raised.value.table == "MARA"
        relay.change = None
        assert sap.read_table("MARA", **read).equals(system.rows("MARA", ["MATNR"], max_rows=3000))


class Unframed(Reply):
    def frames(self, message):
        return message


OF_FRAMES = (
    "cut short by a hang-up",
    "a frame length that lies",
    "an endless drip",
    "frames without end",
    "a web page",
)


@pytest.mark.parametrize("name", [name for name in SPOILERS if name not in OF_FRAMES])
@pytest.mark.parametrize("carrier", ["websocket", "snc"])
@pytest.mark.heavy
def test_so_is_one_that_the_server_has_encrypted(system, request, carrier, name):
    spoil, words = SPOILERS[name]
    # Only the end record ends a reply on a WebSocket.
    waits = carrier == "websocket" and words == "cut short"
    system._change_replies(
        lambda call, reply: spoil(Unframed(call, b"", reply)) if SORTED_READ in call else reply
    )
    read = {"columns": ["MATNR"], "package_size": 1000, "max_rows": 3000}
    with system.connect(**carrier_keywords(carrier, request), retries=0, timeout=2 if waits else 60) as sap:
        with pytest.raises(erpl.CommunicationError, match="timed out" if waits else words):
            sap.read_table("MARA", **read)
        system._change_replies(None)
        assert sap.read_table("MARA", **read).equals(system.rows("MARA", ["MATNR"], max_rows=3000))


@pytest.mark.parametrize(
    "spoil",
    [
        editing(lambda found: found.remove(first(found, ROW))),
        editing(lambda found: first(found, ROW).__setitem__(1, b"0\0")),
    ],
    ids=["a row is missing", "a row is short"],
)
def test_plain_rows_are_counted_and_measured_too(system, relay, spoil):
    relay.marker, relay.change = SORTED_READ, spoil
    with (
        system.connect(gwserv=relay.port) as sap,
        pytest.raises(erpl.CommunicationError, match="not valid RFC"),
    ):
        sap.read_table("T000")


def test_et_data_that_lacks_a_piece_is_an_error(system, relay):
    relay.marker = "USE_ET_DATA".encode("utf-16-le")
    relay.change = editing(lambda found: found.remove([record for record in found if record[0] == XML][-1]))
    with system.connect(gwserv=relay.port) as sap, pytest.raises(erpl.CommunicationError, match="XML"):
        sap.read_table("REPOSRC", columns=["DATA"], max_rows=100)


def test_strings_beyond_the_limit_of_a_reply_ask_for_smaller_packages(system, relay):
    # Records of an unknown kind count towards the limit, and take no memory.
    filler = joined([[0x0999, bytes(60_000)]] * 17)[:-6]
    relay.marker = "USE_ET_DATA".encode("utf-16-le")
    relay.change = lambda reply: itertools.repeat(reply.frame(filler, 0), 2**31 // len(filler) + 1)
    with system.connect(gwserv=relay.port) as sap:
        with pytest.raises(erpl.DataError, match=r"limit of 2 GiB.*smaller package_size") as raised:
            sap.read_table("REPOSRC", columns=["DATA"], max_rows=100)
        assert raised.value.table == "REPOSRC"
        relay.change = None
        assert sap.read_table("REPOSRC", columns=["DATA"], max_rows=100).num_rows == 100


def test_a_dictionary_reply_cannot_fill_the_memory(system, relay):
    rows = 200 * 2**20 // 1024

    def edit(found):
        first(found, SIZE)[1] = struct.pack(">II", 1024, rows)

    inflated = stream_edited(
        lambda stream: stream[:8] + struct.pack("<I", rows * 1024) + stream[12:16] + bomb(rows * 1024)
    )

    def spoil(reply):
        return inflated(replace(reply, message=b"".join(frame[84:] for frame in editing(edit)(reply))))

    relay.marker, relay.change = "DDIF".encode("utf-16-le"), spoil
    with system.connect(gwserv=relay.port) as sap, pytest.raises(erpl.CommunicationError, match="limit"):
        sap.read_table("MARA")


@pytest.mark.parametrize("code_page", [b"1100", b"4102"])
def test_a_system_of_another_code_page_is_refused_before_the_password_is_sent(system, relay, code_page):
    relay.hello = lambda hello: hello[:24] + code_page + hello[28:]
    with system.connect(gwserv=relay.port) as sap, pytest.raises(erpl.ConfigError, match='transport="sdk"'):
        sap.read_table("T000")
    assert system.counters["logons"] == 0


def test_a_big_endian_server_behind_a_little_endian_gateway_is_refused_too(system, relay):
    relay.marker = b"RFCPING"
    relay.change = editing(
        lambda found: first(found, ENCODING).__setitem__(1, bytes([1, 1, 1, 5, 4, 1, 0, 2]))
    )
    with system.connect(gwserv=relay.port) as sap, pytest.raises(erpl.ConfigError, match='transport="sdk"'):
        sap.read_table("T000")


def test_something_that_is_not_sap_is_named_at_the_hello(system, relay):
    relay.hello = lambda _: b"SSH-2.0-OpenSSH_9.2\r\n"
    with (
        system.connect(gwserv=relay.port) as sap,
        pytest.raises(erpl.CommunicationError, match=r"SSH-.*not SAP"),
    ):
        sap.read_table("T000")


def test_a_window_past_the_end_is_not_waited_for(system, relay):
    held, released = threading.Event(), threading.Event()

    def hold(reply):
        held.set()
        released.wait(120)
        return []

    # The last page takes long enough for the window after it, with ROWSKIPS 100, to be asked for.
    system._configure(profile="wan", time_scale=10)
    relay.marker, relay.change = b"\x02\x03\x00\x04" + struct.pack("<i", 100), hold
    with system.connect(gwserv=relay.port, timeout=60, retries=0) as sap:
        scan = sap.scan_table("SFLIGHT", paging="offsets", package_size=50, partitions=2)
        assert erpl.compare(scan, system.rows("SFLIGHT")).equal
    assert held.is_set()
    assert scan.stats["finished"]
    released.set()
