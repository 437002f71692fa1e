"""Logons: few, reused, replaced when dead, and gone after close."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from platforms import posix_only
from waiting import eventually

import erpl
from erpl.testing import Simulator

SOME_NAMES = {"columns": ["PROGNAME", "R3STATE"], "max_rows": 4000, "package_size": 100}


def test_a_wrong_password_is_tried_once_whatever_the_partitions_and_threads(system, connect):
    sap = connect(passwd="wrong")
    with ThreadPoolExecutor(8) as threads:
        reads = [threads.submit(sap.read_table, "REPOSRC", partitions=8) for _ in range(16)]
    assert {type(read.exception()) for read in reads} == {erpl.LogonError}
    assert "Name or password is incorrect" in reads[0].exception().sap_message
    assert system.counters["failed_logons"] == 1
    assert connect().read_table("T000").equals(system.rows("T000"))


def test_five_wrong_passwords_lock_the_user(connect):
    for _ in range(5):
        with pytest.raises(erpl.LogonError, match="incorrect"):
            connect(passwd="wrong").read_table("T000")
    with pytest.raises(erpl.LogonError, match="too many failed attempts"):
        connect().read_table("T000")


def test_max_connections_holds_over_all_reads_and_threads(system, connect):
    sap = connect(max_connections=3)
    system.inject("stall", seconds=0.002)
    # Whole tables, since a read that stops at max_rows may cancel a call, and so end its session.
    request = {"columns": ["BELNR"], "partitions": 8, "package_size": 1000}
    with ThreadPoolExecutor(4) as threads:
        tables = list(threads.map(lambda _: sap.read_table("BKPF", **request), range(4)))
    assert [table.num_rows for table in tables] == [25_000] * 4
    assert (system.counters["peak_connections"], system.counters["logons"]) == (3, 3)


def test_two_streams_take_turns_on_one_connection(system, connect):
    sap = connect(max_connections=1)
    streams = [sap.scan_table("SFLIGHT", package_size=10, partitions=2).batches() for _ in range(2)]
    for stream in streams:
        next(stream)
    assert [bool(list(stream)) for stream in reversed(streams)] == [True, True]
    assert system.counters["logons"] == 1


def test_a_connection_that_broke_is_replaced(system, connect):
    sap = connect(max_connections=1, retries=0)
    system.inject("drop", times=1)
    with pytest.raises(erpl.CommunicationError):
        sap.read_table("T000")
    assert sap.read_table("T000").equals(system.rows("T000"))
    assert system.counters["logons"] == 2


def test_a_connection_that_died_while_idle_costs_no_retry(transport):
    with Simulator() as before:
        sap = before.connect(**transport, retries=0)
        sap.read_table("T000")
    with Simulator(port=before.port) as restarted, sap:
        assert sap.read_table("T000").equals(restarted.rows("T000"))


def test_close_ends_the_reads_and_leaves_nothing_open(system, connection):
    connection.read_table("REPOSRC", partitions=4, **SOME_NAMES)
    system.inject("stall")
    with ThreadPoolExecutor() as threads:
        read = threads.submit(connection.read_table, "T000")
        assert eventually(lambda: system.counters["calls_in_flight"] == 1)
        connection.close()
    assert "closed" in str(read.exception())
    assert eventually(lambda: system.counters["open_connections"] == 0)
    with pytest.raises(erpl.Error, match="closed"):
        connection.read_table("T000")


def test_a_pickle_logs_on_anew_with_the_same_options(system, connect, monkeypatch):
    sap = connect(max_connections=1, client="002")
    sap.read_table("T000")
    monkeypatch.setenv("ERPL_MAX_CONNECTIONS", "8")
    with pickle.loads(pickle.dumps(sap)) as copy:
        assert copy.read_table("SFLIGHT", partitions=4, package_size=5).equals(
            system.rows("SFLIGHT", client="002")
        )
    assert system.counters["logons"] == 2


@posix_only("fork")
def test_a_forked_child_has_its_own_logon_and_leaves_the_parent_s_alone(system, transport, python):
    program = """
        import os, sys, erpl
        sap = erpl.connect(retries=0)
        expected = sap.read_table("SFLIGHT")
        if os.fork() == 0:
            same = sap.read_table("SFLIGHT") == expected
            sap.close()
            sys.exit(0 if same else 1)
        print(os.wait()[1], sap.read_table("SFLIGHT") == expected)
    """
    assert python(program, **{f"ERPL_{name.upper()}": value for name, value in transport.items()}) == "0 True"
    assert system.counters["logons"] == 2
