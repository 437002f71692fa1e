"""A server that stops answering costs the time that the user allowed, and Ctrl-C ends the wait."""

import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
from outside import sdk_directory
from platforms import signal_this_process
from waiting import eventually

import erpl

POINTS = ["firewall", "router", "message_server", "silent_hello", "silent_gateway", "silent_logon", "stall"]
# Far less than any limit of the SDK's own, and enough for a busy machine.
SLACK = 5


@pytest.fixture
def firewalled_port():
    """A listener whose queue is full drops the packets of further attempts."""
    with (
        socket.create_server(("127.0.0.1", 0), backlog=0) as full,
        socket.create_connection(full.getsockname()),
    ):
        yield full.getsockname()[1]


@pytest.fixture(params=POINTS)
def silent(request, system, firewalled_port):
    """Makes the way to `system` fall silent at one point, and gives the keywords that lead there."""
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        port = deaf.getsockname()[1]
        if request.param == "firewall":
            if sys.platform != "linux":
                pytest.skip("only Linux drops packets when a queue of length 0 is full")
            yield {"gwserv": firewalled_port}
        elif request.param == "router":
            yield {"saprouter": f"/H/127.0.0.1/S/{port}"}
        elif request.param == "message_server":
            yield {"mshost": "127.0.0.1", "msserv": port}
        else:
            system.inject(request.param)
            yield {}


def test_silence_ends_in_an_error_on_time(silent, connect):
    sap = connect(timeout=0.5, retries=0, **silent)
    started = time.monotonic()
    with pytest.raises(erpl.CommunicationError, match=r"timed out after 0\.5 s"):
        sap.read_table("T000")
    assert 0.5 <= time.monotonic() - started < 0.5 + SLACK


@pytest.mark.heavy
def test_a_tcp_connect_gets_all_of_a_long_connect_timeout(connect, firewalled_port):
    with pytest.raises(erpl.CommunicationError, match=r"timed out after 11 s \(connect_timeout\)"):
        connect(gwserv=firewalled_port, connect_timeout=11).read_table("T000")


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_native_attempt_that_was_given_up_leaves_no_thread(silent, system):
    def ours():
        names = {}
        for file in Path("/proc/self/task").glob("*/comm"):
            with suppress(OSError):
                names[file] = file.read_text().strip()
        return {file for file, name in names.items() if name == "erpl-connect"}

    before = ours()
    with pytest.raises(erpl.CommunicationError, match="timed out"):
        system.connect(timeout=0.5, retries=0, **silent).read_table("T000")
    eventually(lambda: ours() <= before, seconds=20)


@pytest.mark.heavy
def test_the_sdk_keeps_at_most_64_unanswered_logons_and_frees_them_when_the_peer_closes(system):
    code = """
import socket, sys, time, erpl
def read(**options):
    try:
        return erpl.connect(sys.argv[1], transport="sdk", sdk_path=sys.argv[2], **options).read_table("T000").num_rows
    except erpl.CommunicationError as error:
        return "timed out" if "timed out" in str(error) else "limit" if "64 earlier logons" in str(error) else error
with socket.create_server(("127.0.0.1", 0), backlog=100) as deaf:
    outcomes = [read(gwserv=deaf.getsockname()[1], connect_timeout=0.05) for _ in range(66)]
    assert outcomes == 64 * ["timed out"] + 2 * ["limit"], outcomes
while (rows := read()) == "limit":
    time.sleep(0.1)
assert rows == 3, rows
"""
    subprocess.run([sys.executable, "-c", code, system.url, sdk_directory()], check=True, timeout=120)


def test_ctrl_c_ends_the_wait_and_frees_the_connection(system, silent, connect):
    sap = connect(max_connections=1, connect_timeout=60, **silent)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    ctrl_c = threading.Timer(0.3, signal_this_process)
    started = time.monotonic()
    try:
        ctrl_c.start()
        with pytest.raises(KeyboardInterrupt):
            sap.read_table("T000")
    finally:
        ctrl_c.cancel()
        signal.signal(signal.SIGINT, earlier)
    assert time.monotonic() - started < SLACK
    if not silent:
        system.clear_faults()
        assert sap.read_table("T000").equals(system.rows("T000"))


def test_a_closed_port_is_an_error_that_says_what_to_check(connect, closed_port):
    with pytest.raises(erpl.CommunicationError, match=f"{closed_port}.*refused.*system number or port"):
        connect(gwserv=closed_port).read_table("T000")
