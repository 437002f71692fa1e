"""Many tables in one call."""

import pickle

import pyarrow as pa
import pytest
from lake import add_items, rows_of

import erpl
from erpl.testing import assert_same_rows

SIZES = {"ZSMALL": 10, "ZLARGE": 900, "ZMEDIUM": 300}


@pytest.fixture
def stored(system):
    return {name: add_items(system, rows, name) for name, rows in SIZES.items()}


def order_of_reads(system, connection, path):
    read = []
    system._before_read(lambda call: read.append(call["table"]))
    connection.extract(list(SIZES), path)
    return [table for table in dict.fromkeys(read) if table in SIZES]


def test_all_tables_share_one_cap(system, connection, stored, tmp_path):
    system._configure(profile="trial")
    report = connection.extract(list(SIZES), tmp_path, partitions=3, package_size=50)
    assert list(report) == list(SIZES)
    for name, rows in stored.items():
        assert_same_rows(rows_of(report[name]), rows)
    assert system.counters["peak_calls_in_flight"] == 3


def test_workers_move_on_while_one_table_is_stuck(system, connection, stored, tmp_path):
    system.inject("stall", table="ZLARGE")
    finished = set()

    def watch(stats):
        finished.update([stats["table"]] if stats["finished"] else [])
        if finished == {"ZSMALL", "ZMEDIUM"}:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        connection.extract(list(SIZES), tmp_path, partitions=2, progress=watch)
    assert {path.parts[-3] for path in tmp_path.rglob("_SUCCESS")} == {"ZSMALL", "ZMEDIUM"}


def test_a_budget_smaller_than_a_page_still_brings_every_table(connection, stored, tmp_path):
    report = connection.extract(list(SIZES), tmp_path, partitions=4, fetch_size="16KiB")
    for name, rows in stored.items():
        assert_same_rows(rows_of(report[name]), rows)


def test_the_largest_goes_first(system, connection, stored, tmp_path):
    assert order_of_reads(system, connection, tmp_path) == ["ZLARGE", "ZMEDIUM", "ZSMALL"]


def test_without_counts_the_last_run_decides_and_else_the_order_given(system, connection, stored, tmp_path):
    system.deny(functions="EM_GET_NUMBER_OF_ENTRIES")
    assert order_of_reads(system, connection, tmp_path) == list(SIZES)
    assert order_of_reads(system, connection, tmp_path) == ["ZLARGE", "ZMEDIUM", "ZSMALL"]


@pytest.mark.traces
def test_tables_that_have_run_before_are_not_counted(system, connection, stored, tmp_path):
    system.deny(functions="RFC_SIMULATE_AUTH_CHECK")
    connection.extract(list(SIZES), tmp_path)
    system.reset_counters()
    assert order_of_reads(system, connection, tmp_path) == ["ZLARGE", "ZMEDIUM", "ZSMALL"]
    assert system.counters["dumps"] == 0


@pytest.mark.parametrize("form", ["stream", "generator"])
def test_a_filter_that_can_be_read_once_holds_for_every_table(connection, stored, tmp_path, form):
    keys = pa.table({"DOC": ["D00000"]}).to_reader() if form == "stream" else {"DOC": iter(["D00000"])}
    report = connection.extract(list(SIZES), tmp_path, filter=keys, columns=iter(["DOC", "POS"]))
    for name, rows in stored.items():
        assert_same_rows(rows_of(report[name]), rows.select(["DOC", "POS"])[:7])


def test_an_overloaded_database_slows_all_tables_and_fails_none(system, connection, stored, tmp_path):
    system._configure(profile="trial")
    system.inject("db_error", above_calls=2)
    report = connection.extract(list(SIZES), tmp_path, partitions=8, package_size=50)
    assert sum(table["retries"] for table in report.values()) > 0
    for name, rows in stored.items():
        assert_same_rows(rows_of(report[name]), rows)


def test_one_failure_does_not_lose_the_others(system, connection, stored, tmp_path):
    system.deny(tables="ZLARGE")
    tables = {"ZNONE": {}, "ZLARGE": None, "ZSMALL": {"columns": ["POS"]}, "ZMEDIUM": {}}
    with pytest.raises(erpl.ExtractError, match="finished 2 of 4 tables") as failure:
        connection.extract(tables, tmp_path, columns=["DOC"], partitions=2)
    report = pickle.loads(pickle.dumps(failure.value)).report
    assert isinstance(failure.value.__cause__, erpl.TableNotFoundError)
    assert [name for name in report if report[name]["error"]] == ["ZNONE", "ZLARGE"]
    assert_same_rows(rows_of(report["ZSMALL"]), stored["ZSMALL"].select(["POS"]))
    assert_same_rows(rows_of(report["ZMEDIUM"]), stored["ZMEDIUM"].select(["DOC"]))


@pytest.mark.traces
def test_a_wrong_password_is_tried_once(system, connect, stored, tmp_path):
    with pytest.raises(erpl.LogonError):
        connect(passwd="wrong").extract(list(SIZES), tmp_path, partitions=3)
    assert system.counters["failed_logons"] == 1
