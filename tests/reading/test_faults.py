"""Faults that pass are retried without repeating a row. The others end the read at once, with nothing returned."""

import logging

import pyarrow as pa
import pytest
from calls import calls_on
from waiting import eventually

import erpl
from erpl.testing import assert_same_rows

READ = {"columns": ["BELNR", "BKTXT"], "package_size": 2048}
pagings = pytest.mark.parametrize("paging", ["keys", "offsets"])


@pagings
@pytest.mark.parametrize("partitions", [1, 4])
@pytest.mark.parametrize("fault", ["drop", "drop_mid_reply"])
def test_a_dropped_connection_is_retried_logged_and_counted(
    system, connection, caplog, paging, partitions, fault
):
    system.inject(fault, table="BKPF", after=3, times=2)
    scan = connection.scan_table("BKPF", partitions=partitions, paging=paging, **READ)
    assert_same_rows(scan, system.rows("BKPF", READ["columns"]))
    assert scan.stats["retries"] == 2
    assert [record.levelno for record in caplog.records if "Retrying" in record.message] == [
        logging.WARNING
    ] * 2


def test_a_fault_in_a_later_column_group_repeats_no_row(system, connection):
    system._configure(generation="classic")
    stored = system.rows("ACDOCA", max_rows=30)
    for after in (2, 12):
        system.inject("drop_mid_reply", table="ACDOCA", after=after, times=1)
        scan = connection.scan_table("ACDOCA", filter=stored.select(range(6)))
        assert_same_rows(scan, stored)
        assert scan.stats["retries"] == 1


def test_retries_come_to_an_end(system, connect):
    system.inject("drop", table="BKPF", after=2)
    with pytest.raises(erpl.CommunicationError, match="BKPF"):
        connect(retries=1).read_table("BKPF", **READ)
    assert calls_on(system, "BKPF") == 4


@pytest.mark.traces
@pagings
@pytest.mark.parametrize("fault", ["out_of_memory", "time_limit", "stall"])
def test_a_page_that_is_too_much_for_sap_is_read_in_smaller_ones(system, connect, paging, fault):
    system.inject(fault, above_rows=1000)
    scan = connect(timeout=2, connect_timeout=20).scan_table("BKPF", paging=paging, **READ)
    assert pa.table(scan).equals(system.rows("BKPF", READ["columns"]))
    assert system.counters["dumps"] == (fault != "stall")


@pytest.mark.traces
@pytest.mark.parametrize(("fault", "key"), [("dump", "SQL_CAUGHT_RABAX"), ("message", None)])
def test_what_waiting_cannot_cure_is_not_retried(system, connection, fault, key):
    system.inject(fault, table="BKPF", after=2)
    with pytest.raises(erpl.ServerError, match="BKPF") as raised:
        connection.read_table("BKPF", **READ)
    assert (raised.value.sap_key, raised.value.table) == (key, "BKPF")
    assert raised.value.sap_message in str(raised.value)
    assert calls_on(system, "BKPF") == 3
    system.clear_faults()
    assert connection.read_table("T000").num_rows == 3


@pytest.mark.traces
def test_a_stream_that_fails_ends_in_an_error(system, connection):
    system.inject("dump", table="BKPF", after=3)
    scan = connection.scan_table("BKPF", paging="offsets", **READ)
    with pytest.raises(erpl.ServerError):
        list(scan.batches())
    assert (scan.stats["finished"], scan.stats["rows"]) == (False, 3 * 2048)
    with pytest.raises(Exception, match="SQL_CAUGHT_RABAX"):
        pa.table(scan)


@pytest.mark.parametrize(
    ("condition", "error"), [("GJAHR > '2000'", erpl.FilterError), (None, erpl.ServerError)]
)
def test_db_error_on_the_first_call_is_not_taken_for_overload(system, connection, condition, error):
    system.inject("db_error", table="BKPF")
    with pytest.raises(error, match="DB_Error"):
        connection.read_table("BKPF", filter=condition, partitions=8, **READ)
    assert calls_on(system, "BKPF") == 1


def test_a_database_that_declines_a_fifth_call_gets_fewer(system, connect):
    system._configure(profile="trial", time_scale=0.2)
    system.inject("db_error", above_calls=4)
    scan = connect().scan_table("D010TAB", max_rows=10_000_000, partitions=8)
    table = pa.table(scan)
    assert table.num_rows == table.group_by(table.column_names).aggregate([]).num_rows == 10_000_000
    assert 1 <= scan.stats["retries"] < 20
    assert scan.stats["partitions"] < 8

    system.reset_counters()
    with pytest.raises(erpl.ServerError, match=r"D010TAB.*DB_Error"):
        connect(retries=0).read_table("D010TAB", max_rows=10_000_000, partitions=8)
    assert sum(call["outcome"] == "OPTION_NOT_VALID" for call in system.calls) <= 4


@pytest.mark.parametrize("allowed", [None, 3])
def test_a_wide_table_needs_few_connections_and_makes_do_with_fewer(system, connect, allowed):
    system._configure(generation="classic", max_connections=allowed, profile="trial", time_scale=0.2)
    stored = system.rows("ACDOCA", max_rows=10)
    with connect() as connection:
        for _ in range(30):
            table = connection.read_table("ACDOCA", filter=stored.select(range(6)), partitions=8)
            assert_same_rows(table, stored)
    assert 2 <= system.counters["peak_connections"] <= (allowed or 8)
    assert bool(system.counters["refused_connections"]) == bool(allowed)
    assert eventually(lambda: system.counters["open_connections"] == 0)


def test_two_scans_consumed_in_turn_end_on_one_connection(system, connect):
    connection = connect(max_connections=1, fetch_size="256KiB")
    streams = [connection.scan_table("BKPF", partitions=4, **READ).batches() for _ in range(2)]
    batches = [[], []]
    while any(taken := [next(stream, None) for stream in streams]):
        for side, batch in zip(batches, taken, strict=True):
            side += [] if batch is None else [batch]
    for side in batches:
        assert_same_rows(pa.Table.from_batches(side), system.rows("BKPF", READ["columns"]))
    assert system.counters["peak_connections"] == 1


@pytest.mark.parametrize(("max_connections", "ceiling"), [(None, 8), (3, 3)])
def test_auto_climbs_but_stays_under_its_ceiling(system, connect, max_connections, ceiling):
    system._configure(profile="wan", time_scale=0.5)
    scan = connect(max_connections=max_connections).scan_table(
        "MARA", columns=["MATNR"], partitions="auto", package_size=256
    )
    assert f"at most {ceiling} calls" in scan.explain()
    assert_same_rows(scan, system.rows("MARA", ["MATNR"]))
    assert 2 < system.counters["peak_calls_in_flight"] <= ceiling
    assert 1 <= scan.stats["knee"] <= ceiling


@pytest.mark.traces
@pytest.mark.parametrize("fault", ["time_limit", "out_of_memory"])
def test_a_look_up_that_a_read_needs_is_retried_like_its_pages(system, connect, fault):
    system.inject(fault, table="TCURX", times=2)
    assert connect().read_table("SFLIGHT", currency="actual").num_rows == system.rows("SFLIGHT").num_rows
    system.inject(fault, table="TCURX")
    with pytest.raises(erpl.ServerError, match="Cannot read table TCURX") as caught:
        connect(retries=1).read_table("SFLIGHT", currency="actual")
    assert "package_size" not in str(caught.value)
