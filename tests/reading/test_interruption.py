"""A read leaves Python free: other threads run, Ctrl-C ends it, and so does dropping it."""

import contextlib
import threading
import time

import pyarrow as pa
import pytest
from platforms import signal_this_process
from waiting import eventually

import erpl


def when_stalled(system, calls, action):
    """Runs `action` on another thread once so many calls hang. That it runs at all shows that the GIL is free."""
    system.inject("stall", table="D010TAB", after=1)
    # Besides those, one call looks up the table and one succeeds.
    thread = threading.Thread(
        target=lambda: eventually(lambda: system.counters["read_calls"] > calls + 1) and action()
    )
    thread.start()
    return thread


def test_ctrl_c_ends_a_read_within_a_second(system, connection):
    pressed = []
    thread = when_stalled(system, 4, lambda: (pressed.append(time.monotonic()), signal_this_process()))
    with pytest.raises(KeyboardInterrupt):
        connection.read_table("D010TAB", partitions=4, paging="offsets")
    assert time.monotonic() - pressed[0] < 1
    thread.join()
    assert eventually(lambda: system.counters["calls_in_flight"] == 0)
    system.clear_faults()
    assert connection.read_table("T000").num_rows == 3


def test_closing_the_connection_from_another_thread_ends_its_reads(system, connection):
    thread = when_stalled(system, 1, connection.close)
    with pytest.raises(erpl.Error, match="closed"):
        connection.read_table("D010TAB", partitions=4)
    thread.join()
    assert eventually(lambda: system.counters["open_connections"] == 0)


def test_a_call_that_takes_too_long_times_out(system, connect):
    system.inject("stall", table="MARA")
    with pytest.raises(erpl.CommunicationError, match=r"MARA.*timed out"):
        connect(timeout=1, connect_timeout=20, retries=0).read_table("MARA")


def test_a_dropped_stream_ends_its_calls(system, connection):
    system.inject("stall", table="D010TAB", after=2)
    scan = connection.scan_table("D010TAB", partitions=4, paging="offsets")
    batches = scan.batches()
    next(batches)
    del batches
    assert eventually(lambda: system.counters["calls_in_flight"] == 0)
    assert (scan.stats["finished"], scan.stats["calls_in_flight"]) == (False, 0)


def test_ctrl_c_is_not_lost_in_the_arrow_c_stream(system, connection):
    thread = when_stalled(system, 1, signal_this_process)

    def swallow_errors():
        with contextlib.suppress(Exception):
            pa.table(connection.scan_table("D010TAB"))
        time.sleep(1)

    with pytest.raises(KeyboardInterrupt):
        swallow_errors()
    thread.join()


def test_a_stream_that_is_left_early_still_warns_of_its_nulls(system, connection):
    system.add_table("ZD", {"K": range(50), "D": ["20230231"] * 50}, key="K", types={"D": "DATS"})
    batches = connection.scan_table("ZD", on_invalid="null", package_size=10).batches()
    assert next(batches)["D"].null_count == 10
    with pytest.warns(UserWarning, match="ZD-D"):
        batches.close()
