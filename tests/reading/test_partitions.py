"""Any number of partitions, by either kind of paging, gives the stored rows."""

import time

import pyarrow as pa
import pytest

import erpl
from erpl.testing import assert_same_rows

PARTITIONS = [1, 2, 4, 8, 12]
pagings = pytest.mark.parametrize("paging", ["keys", "offsets"])


@pagings
@pytest.mark.parametrize("partitions", PARTITIONS)
def test_a_stream_holds_the_rows_of_the_serial_read_and_the_stored_ones(
    system, connection, paging, partitions
):
    columns = ["MATNR", "ERSDA", "BRGEW"]
    scan = connection.scan_table(
        "MARA", columns=columns, partitions=partitions, package_size=1500, paging=paging
    )
    streamed = pa.table(scan)
    assert system.counters["peak_calls_in_flight"] <= partitions
    assert system.counters["logons"] <= partitions
    assert_same_rows(streamed, system.rows("MARA", columns))
    assert_same_rows(streamed, connection.read_table("MARA", columns=columns))


@pagings
@pytest.mark.parametrize("partitions", PARTITIONS)
@pytest.mark.parametrize("columns", [None, ["BKTXT", "KURSF"]], ids=["all", "without the key"])
def test_read_table_is_in_key_order(system, connection, paging, partitions, columns):
    # The first pages arrive last.
    system.inject("stall", table="BKPF", after=2, times=1, seconds=0.05)
    table = connection.read_table(
        "BKPF", columns=columns, partitions=partitions, package_size=1000, paging=paging
    )
    assert table.equals(system.rows("BKPF", columns))


@pagings
def test_a_stream_of_one_partition_is_in_key_order(system, connection, paging):
    assert pa.table(connection.scan_table("BKPF", package_size=999, paging=paging)).equals(
        system.rows("BKPF")
    )


@pagings
@pytest.mark.parametrize("partitions", [1, 3, 8])
@pytest.mark.parametrize("max_rows", [0, 1, 999, 1000, 1001, 2300, 24_999, 25_000, 25_001, 10**30])
def test_max_rows_is_exact(system, connection, paging, partitions, max_rows):
    columns = ["BUKRS", "BELNR", "GJAHR"]
    stored = system.rows("BKPF", columns)
    keywords = {"partitions": partitions, "package_size": 1000, "paging": paging}
    table = connection.read_table("BKPF", columns=columns, max_rows=max_rows, **keywords)
    assert table.num_rows == min(max_rows, stored.num_rows)
    assert erpl.compare(table, stored).only_left.num_rows == 0
    if partitions == 1:
        assert table.equals(stored.slice(0, table.num_rows))


@pagings
@pytest.mark.parametrize("partitions", [1, 8])
def test_a_page_of_wide_rows_takes_one_call(system, connection, paging, partitions):
    stored = system.rows("ACDOCA", max_rows=1500)
    system.add_table("ZACDOCA", stored, key=stored.column_names[:6], types={"RCLNT": "CLNT"})
    assert connection.read_table("ZACDOCA", partitions=partitions, package_size=400, paging=paging).equals(
        stored
    )
    pages = [call for call in system.calls if call["rows"] > 1]
    assert {len(call["fields"]) for call in pages} == {511}
    assert sum(call["rows"] for call in pages) <= 1500


@pagings
def test_blobs_come_through_et_data_with_the_other_columns(system, connection, paging):
    stored = system.rows("REPOSRC", max_rows=30_000)
    condition = [("PROGNAME", "<", stored["PROGNAME"][-1])]
    table = connection.read_table("REPOSRC", filter=condition, partitions=8, paging=paging)
    assert table.num_rows >= stored.num_rows - 2
    assert table.equals(stored.slice(0, table.num_rows))
    assert {call["et_data"] for call in system.calls if call["rows"] > 1} == {True}


def test_the_headline_call_returns_all_of_reposrc(system, connection):
    erpl.set_default(connection)
    table = erpl.read_table("REPOSRC", partitions=8)
    assert (table.num_rows, table.num_columns) == (2_870_000, 34)
    assert table.equals(system.rows("REPOSRC"))


def test_no_call_asks_for_more_than_package_size(system, connection):
    connection.read_table("SFLIGHT", package_size=7, partitions=4)
    assert max(call["count"] for call in system.calls) == 7


def test_a_stalled_consumer_stops_the_calls(system, connection):
    batches = connection.scan_table("D010TAB", partitions=8, fetch_size="1MiB").batches()
    first = next(batches)
    settle(system)
    # A row takes at least its two offsets and some letters.
    assert first.num_rows <= system.counters["rows_delivered"] < 2**20 / 20
    batches.close()


def settle(system):
    """Returns once no call has come for a while."""
    before = None
    while before != (now := system.counters["calls"]):
        before = now
        time.sleep(0.5)
