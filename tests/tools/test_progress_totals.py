"""Where the total of a read's progress comes from, and what it may cost."""

import datetime as dt
import logging
from concurrent.futures import ThreadPoolExecutor

import pytest
from calls import before_each_call

import erpl
from erpl._arguments import read as read_arguments
from erpl._display import progress

COUNT_ROWS = "EM_GET_NUMBER_OF_ENTRIES"
READ = {"package_size": 100}


def add(system, rows=2000, name="ZP", **keywords):
    system.add_table(name, {"ID": [f"{n:05}" for n in range(rows)], "V": ["x"] * rows}, key="ID", **keywords)


@pytest.fixture(autouse=True)
def _table(system):
    add(system)
    # Calls take long enough for a job's progress to be seen.
    system._configure(profile="trial")


@pytest.fixture
def _every_read_is_long(monkeypatch):
    monkeypatch.setattr(read_arguments, "SHORT_READ", dt.timedelta(0))


long_reads = pytest.mark.usefixtures("_every_read_is_long")


def counts(system):
    return sum(call["function"] == COUNT_ROWS for call in system.calls)


def totals(method, *arguments, **keywords):
    """The totals that a progress function sees while rows are missing."""
    seen = []
    method(*arguments, **{**READ, **keywords}, progress=seen.append)
    assert seen[-1]["finished"]
    return {it["total_rows"] for it in seen if it["rows"] < seen[-1]["rows"]} - {None}


def pausing(system, call=10):
    """Lets a job's progress be seen in the middle of its read."""
    system.inject("stall", table="ZP", after=call, times=1, seconds=0.3)


@long_reads
@pytest.mark.parametrize("partitions", [1, 3])
def test_a_long_first_read_is_counted_within_its_partitions(system, generation, connection, partitions):
    assert totals(connection.read_table, "ZP", partitions=partitions, package_size=40) == {2000}
    assert counts(system) == 1
    assert max(system.counters["peak_calls_in_flight"], system.counters["peak_connections"]) <= partitions


def test_a_short_read_asks_for_nothing(system, connection, monkeypatch):
    monkeypatch.setattr(read_arguments, "SHORT_READ", dt.timedelta(hours=1))
    assert totals(connection.read_table, "ZP") == set()
    assert {call["function"] for call in system.calls}.isdisjoint({COUNT_ROWS, "RFC_SIMULATE_AUTH_CHECK"})


@long_reads
@pytest.mark.parametrize(
    ("choice", "level", "is_counted"),
    [(None, logging.WARNING, False), (None, logging.INFO, True), (False, logging.INFO, False)],
)
def test_nothing_is_counted_that_nobody_would_see(
    system, connection, caplog, monkeypatch, choice, level, is_counted
):
    monkeypatch.setattr(progress._Lines, "first_delay", 0)
    with caplog.at_level(level, "erpl"):
        connection.read_table("ZP", progress=choice, **READ)
    assert counts(system) == is_counted


@long_reads
@pytest.mark.parametrize(
    "table",
    [{"kind": "view"}, {"kind": "pool"}, {"_cluster": ("ZCLUSTER", 1)}, {"replacement_object": "ZV"}],
    ids=str,
)
def test_only_a_plain_table_is_counted(system, connection, table):
    add(system, 500, **table)
    assert (totals(connection.read_table, "ZP"), counts(system)) == (set(), 0)


@long_reads
def test_a_part_of_a_table_is_not_counted(system, connection):
    assert totals(connection.read_table, "ZP", filter="ID < '00700'") == set()
    assert totals(connection.read_table, "ZP", max_rows=700) == {700}
    assert counts(system) == 0


@long_reads
def test_the_last_run_or_a_count_gives_the_total(system, connection):
    connection.read_table("ZP", **READ)
    assert totals(connection.read_table, "ZP") == {2000}
    assert connection.count("ZP", filter="ID < '00700'") == 700
    assert totals(connection.read_table, "ZP", filter="ID < '00700'") == {700}
    assert counts(system) == 0


def test_an_estimate_that_proves_too_low_is_dropped(system, connection):
    connection.read_table("ZP", **READ)
    add(system, 3000)
    seen = []
    connection.read_table("ZP", progress=seen.append, **READ)
    assert all(
        it["total_rows"] in ((2000,) if it["rows"] < 2000 else (None,)) for it in seen if it["rows"] < 3000
    )
    assert seen[-1]["total_rows"] == 3000


@long_reads
@pytest.mark.parametrize("obstacle", ["denied", "least rights", "old system", "failed"])
def test_a_read_does_without_a_total_and_leaves_no_trace(system, connection, caplog, obstacle):
    match obstacle:
        case "denied":
            system.deny(functions=COUNT_ROWS)
        case "least rights":
            system.deny(functions=[COUNT_ROWS, "RFC_SIMULATE_AUTH_CHECK"], tables="DD02L")
        case "old system":
            system._configure(auth_check=False)
        case "failed":
            system._configure(count_result=-1)
    assert totals(connection.read_table, "ZP") == set()
    assert caplog.messages == []


@long_reads
@pytest.mark.parametrize("partitions", [pytest.param(1, marks=pytest.mark.heavy), 2])
def test_a_read_does_not_wait_for_a_count_that_hangs(system, connection, partitions):
    system._configure(count_seconds=1000)
    table = connection.read_table("ZP", partitions=partitions, progress=lambda stats: None, **READ)
    assert table.num_rows == 2000
    assert "RFC_SIMULATE_AUTH_CHECK" in {call["function"] for call in system.calls}
    assert system.counters["peak_connections"] <= partitions + 1, (
        "SAP may notice late that the count was given up"
    )


@long_reads
@pytest.mark.heavy
def test_reads_do_not_wait_for_counts_that_hold_all_connections(system):
    add(system, name="ZQ")
    sap = system.connect(max_connections=2)
    sap.count("MARA")
    system._configure(count_seconds=1000)
    with ThreadPoolExecutor() as threads:
        keywords = {"partitions": 2, "progress": lambda stats: None, **READ}
        reads = [threads.submit(sap.read_table, table, **keywords) for table in ("ZP", "ZQ")]
        assert [read.result().num_rows for read in reads] == [2000, 2000]


def test_threads_ask_for_the_right_to_count_only_once():
    with erpl.testing.Simulator(profile="wan") as system, ThreadPoolExecutor() as threads:
        system.deny(functions="RFC_SIMULATE_AUTH_CHECK")
        assert list(threads.map(system.connect().count, ["MARA", "VBAK", "MAKT"])) == [50_000, 50_000, 62_500]
        assert system.counters["dumps"] == 1


def test_a_generous_limit_is_not_taken_for_the_total(system, connection):
    assert connection.count("MARA") == 50_000
    assert totals(connection.read_table, "MARA", columns="MATNR", max_rows=10**6, package_size=20_000) == {
        50_000
    }
    stats = {"rows": 5, "total_rows": 10, "seconds": 1, "waiting": None, "calls_in_flight": 1, "retries": 0}
    assert progress._running(stats, 10).startswith("5 of at most 10 rows (50%), at most 1.0 s left")


@long_reads
@pytest.mark.parametrize("job", ["extract", "sync"])
def test_a_job_counts_at_first_and_later_knows_its_last_rows(system, connect, tmp_path, job):
    for _ in range(2):
        pausing(system)
        assert totals(getattr(connect(), job), "ZP", tmp_path) == {2000}
        assert counts(system) == 1


@long_reads
def test_tables_that_were_counted_for_their_order_are_not_counted_again(system, connection, tmp_path):
    add(system, 500, "ZQ")
    pausing(system)
    seen = []
    connection.extract(["ZP", "ZQ"], tmp_path, progress=seen.append, **READ)
    assert {it["total_rows"] for it in seen if it["table"] == "ZP"} - {None} == {2000}
    assert counts(system) == 1


@long_reads
@pytest.mark.parametrize("job", ["extract", "sync"])
def test_a_resumed_job_expects_the_rows_that_are_left(system, connect, tmp_path, job):
    before_each_call(system, "ZP", lambda call: call == 5 and system.inject("drop", table="ZP", times=1))
    with pytest.raises(erpl.ExtractError):
        getattr(connect(retries=0), job)("ZP", tmp_path, **READ)
    pausing(system, 6)
    seen = []
    getattr(connect(), job)("ZP", tmp_path, progress=seen.append, **READ)
    assert {it["total_rows"] for it in seen} - {None} == {seen[-1]["rows"]}
    assert 0 < seen[-1]["rows"] < 2000
