"""A read that has begun waits for a system that cannot be reached."""

import pyarrow as pa
import pytest
from calls import before_each_call
from carriers import carrier_keywords

import erpl
from erpl.testing import Simulator, assert_same_rows

READ = {"columns": ["BELNR", "BKTXT"], "package_size": 2048}


def go_down(system, table, call):
    """From this call on a table, the gateway drops every connection and refuses new ones."""

    def fail(number):
        if number == call:
            system._configure(max_connections=0)
            system.inject("drop")

    before_each_call(system, table, fail)


def come_back_after(system, refusals):
    """A progress callback. The tests allow fewer `retries` than this takes refusals."""

    def look(stats):
        seen.append(stats["waiting"])
        if system.counters["refused_connections"] >= refusals:
            system.clear_faults()
            system._configure(max_connections=None)

    look.seen = seen = []
    return look


@pytest.mark.parametrize("partitions", [1, 3])
def test_a_read_waits_and_says_so(system, generation, connect, caplog, partitions):
    go_down(system, "BKPF", 4)
    progress = come_back_after(system, 2 + 2 * partitions)
    table = connect(retries=partitions).read_table("BKPF", partitions=partitions, progress=progress, **READ)
    assert_same_rows(table, system.rows("BKPF", READ["columns"]))
    assert (progress.seen[0], progress.seen[-1]) == (None, None)
    assert any(progress.seen)
    assert "Waiting for SAP" in caplog.text


def test_idle_sessions_that_the_outage_has_broken_use_up_no_retries(system, connect):
    sap = connect(retries=1)
    system._configure(profile="trial")
    sap.read_table("BKPF", columns=["BELNR"], package_size=500, partitions=4)
    assert system.counters["open_connections"] > 2
    go_down(system, "BKPF", 3)
    assert sap.read_table("BKPF", progress=come_back_after(system, 2), **READ).num_rows == 25_000


def test_a_read_outlasts_a_restart_of_the_system(system, connect, transport, request):
    def restart(stats):
        if stats["waiting"] and not restarted:
            restarted.append(Simulator(port=system.port))
            if (carrier := request.node.callspec.params["transport"]) in ("websocket", "snc"):
                carrier_keywords(carrier, request, restarted[0], transport.get("wsport", 0))
        elif stats["rows"]:
            system.close()

    restarted = []
    table = connect(retries=1).read_table("BKPF", fetch_size="256KiB", progress=restart, **READ)
    restarted[0].close()
    assert table.equals(system.rows("BKPF", READ["columns"]))


def test_an_extract_waits_too(system, connect, tmp_path):
    go_down(system, "BKPF", 4)
    report = connect(retries=1).extract("BKPF", tmp_path, progress=come_back_after(system, 4), **READ)
    assert report["BKPF"]["rows"] == 25_000


def test_the_look_ups_before_the_first_page_wait_too(system, connect, caplog):
    def come_back(record):
        if system.counters["refused_connections"] >= 3:
            system._configure(max_connections=None)
        return True

    sap = connect(retries=1)
    sap.describe("BKPF")
    system._configure(max_connections=0)
    system.inject("drop", table="DD02L", times=1)
    caplog.handler.addFilter(come_back)
    try:
        assert pa.table(sap.scan_table("BKPF", **READ)).num_rows == 25_000
    finally:
        caplog.handler.removeFilter(come_back)


def test_the_wait_ends_with_retry_for(system, connect):
    go_down(system, "BKPF", 2)
    with pytest.raises(erpl.CommunicationError, match=r"BKPF.*unreachable for 0.5 s, which is retry_for"):
        connect(retry_for=0.5).read_table("BKPF", **READ)


def test_without_retries_there_is_no_wait(system, connect):
    go_down(system, "BKPF", 2)
    with pytest.raises(erpl.CommunicationError):
        connect(retries=0).read_table("BKPF", **READ)
    assert system.counters["refused_connections"] == 0


def test_the_first_logon_does_not_wait(system, connection):
    system._configure(max_connections=0)
    with pytest.raises(erpl.CommunicationError):
        connection.read_table("BKPF")
    assert system.counters["refused_connections"] == 1
