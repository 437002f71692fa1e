"""A read leaves Python free: other threads run, Ctrl-C ends it, and so does dropping it."""

import os
import signal
import threading
import time

import pytest
from waiting import eventually

import erpl


def when_stalled(system, calls, action):
    """Runs `action` on another thread once so many calls hang. That it runs at all shows that the GIL is free."""
    system.inject("stall", after=1)
    thread = threading.Thread(
        target=lambda: eventually(lambda: system.counters["read_calls"] > calls) and action()
    )
    thread.start()
    return thread


def test_ctrl_c_ends_a_read_within_a_second(system, connection):
    pressed = []
    thread = when_stalled(
        system, 4, lambda: (pressed.append(time.monotonic()), os.kill(os.getpid(), signal.SIGINT))
    )
    with pytest.raises(KeyboardInterrupt):
        connection.read_table("D010TAB", partitions=4, paging="offsets")
    assert time.monotonic() - pressed[0] < 1
    thread.join()
    assert eventually(lambda: system.counters["calls_in_flight"] == 0)
    system.clear_faults()
    assert connection.read_table("T000").num_rows == 3


def test_closing_the_connection_from_another_thread_ends_its_reads(system, connection):
    thread = when_stalled(system, 1, connection.close)
    with pytest.raises(erpl.ConfigError, match="closed"):
        connection.read_table("D010TAB", partitions=4)
    thread.join()
    assert eventually(lambda: system.counters["open_connections"] == 0)


def test_a_call_that_takes_too_long_times_out(system, connect):
    system.inject("stall")
    with pytest.raises(erpl.CommunicationError, match=r"MARA.*timed out"):
        connect(timeout=1, connect_timeout=20, retries=0).read_table("MARA")


def test_a_dropped_stream_ends_its_calls(system, connection):
    system.inject("stall", after=2)
    scan = connection.scan_table("D010TAB", partitions=4, paging="offsets")
    batches = scan.batches()
    next(batches)
    del batches
    assert eventually(lambda: system.counters["calls_in_flight"] == 0)
    assert (scan.stats["finished"], scan.stats["calls_in_flight"]) == (False, 0)
