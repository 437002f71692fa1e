"""A run that stops goes on from where it was, and ends with every row once."""

import signal
from datetime import UTC, datetime, timedelta

import pyarrow.parquet as pq
import pytest
from jobs import start
from lake import add_items, half_finished, rows_of, survive_kills
from platforms import signal_this_process
from waiting import eventually

import erpl
from erpl.testing import assert_same_rows


@pytest.mark.parametrize("kills", [15, pytest.param(100, marks=pytest.mark.heavy)])
def test_kills_at_random_moments_lose_and_repeat_no_row(system, tmp_path, kills):
    def read(run):
        assert (tmp_path / "ZITEMS" / run / "_SUCCESS").exists()
        return pq.read_table(tmp_path / "ZITEMS" / run)

    survive_kills(system, tmp_path, kills, read)


def test_a_resumed_run_reads_only_the_rest_at_any_partitions(system, generation, connection, tmp_path):
    stored = add_items(system)
    first = half_finished(system, tmp_path)
    report = connection.extract("ZITEMS", tmp_path, partitions=4)["ZITEMS"]
    assert report["run"] == first["run"]
    assert_same_rows(rows_of(report), stored)
    assert system.counters["rows_delivered"] <= 1000 - first["rows"] + 10
    assert first["rows"] > 0 or generation == "classic"


def test_a_finished_run_is_not_read_again_even_after_the_deadline(system, tmp_path):
    first = system.connect().extract("SFLIGHT", tmp_path, run="a")
    system.reset_counters()
    assert system.connect().extract("SFLIGHT", tmp_path, run="a", deadline=timedelta(0)) == first
    assert system.counters["logons"] == 0
    assert system.connect().extract("SFLIGHT", tmp_path)["SFLIGHT"]["run"] != "a"


def test_a_long_filter_resumes_in_whatever_order_its_values_come(system, connection, tmp_path):
    stored = add_items(system)
    documents = [f"D{number:05}" for number in range(900)]
    assert half_finished(system, tmp_path, filter={"DOC": documents, "POS": range(7)})["rows"]
    report = connection.extract("ZITEMS", tmp_path, filter={"pos": range(7), "doc": documents[::-1]})
    assert_same_rows(rows_of(report["ZITEMS"]), stored)


def test_max_rows_counts_over_all_attempts(system, connection, tmp_path):
    stored = add_items(system)
    assert half_finished(system, tmp_path, max_rows=750)["rows"]
    assert_same_rows(rows_of(connection.extract("ZITEMS", tmp_path, max_rows=750)["ZITEMS"]), stored[:750])


@pytest.mark.parametrize("other", [{"columns": ["DOC"]}, {"filter": "POS = '001'"}, {"as_text": True}])
def test_another_selection_is_refused(system, connection, tmp_path, other):
    add_items(system)
    half_finished(system, tmp_path, run="a")
    for _unfinished_then_finished in range(2):
        with pytest.raises(erpl.ExtractError, match=f"another value for {next(iter(other))}"):
            connection.extract("ZITEMS", tmp_path, run="a", **other)
        connection.extract("ZITEMS", tmp_path, run="a")


def test_an_attempt_that_stored_nothing_can_be_corrected(system, connection, tmp_path):
    system.add_table("ZD", {"ID": ["A"], "DAY": ["20260231"]}, key="ID", types={"DAY": "DATS"})
    with pytest.raises(erpl.ExtractError, match="as_text"):
        connection.extract("ZD", tmp_path, run="a")
    report = connection.extract("ZD", tmp_path, run="a", as_text=["DAY"])
    assert rows_of(report["ZD"])["DAY"].to_pylist() == ["20260231"]


def test_another_system_or_a_changed_table_is_refused(system, connect, tmp_path):
    stored = add_items(system)
    run = half_finished(system, tmp_path)["run"]
    system.add_user("OTHER", "secret", client="002")
    with pytest.raises(erpl.ExtractError, match="on another system"):
        connect(client="002", user="OTHER", passwd="secret").extract("ZITEMS", tmp_path)
    system.add_table("ZITEMS", stored.drop_columns("AMOUNT"), key=["DOC", "POS"])
    with pytest.raises(erpl.ExtractError, match="have changed in SAP"):
        connect().extract("ZITEMS", tmp_path, run=run)
    with pytest.warns(UserWarning, match="starts again from its first row: its columns have changed"):
        assert_same_rows(
            rows_of(connect().extract("ZITEMS", tmp_path)["ZITEMS"]), stored.drop_columns("AMOUNT")
        )


def test_an_unfinished_trial_does_not_block_a_job_without_run_names(system, connection, tmp_path):
    stored = add_items(system)
    half_finished(system, tmp_path, run="trial", columns=["DOC"])
    with pytest.warns(UserWarning, match='run "trial" of ZITEMS is unfinished'):
        assert_same_rows(rows_of(connection.extract("ZITEMS", tmp_path)["ZITEMS"]), stored)


@pytest.mark.parametrize(
    ("paging", "kind", "why"), [("offsets", "table", "by offsets"), ("auto", "view", "do not fit")]
)
def test_a_run_that_cannot_go_on_by_key_says_so_and_starts_again(system, tmp_path, paging, kind, why):
    stored = add_items(system)
    half_finished(system, tmp_path, paging=paging)
    add_items(system, kind=kind)
    with pytest.warns(UserWarning, match=f"starts again from its first row: .*{why}"):
        report = system.connect().extract("ZITEMS", tmp_path, paging=paging)
    assert_same_rows(rows_of(report["ZITEMS"]), stored)


def test_a_new_run_names_the_unfinished_one(system, connection, tmp_path):
    add_items(system)
    half_finished(system, tmp_path, run="mon:day")
    with pytest.warns(UserWarning, match='run "mon:day" of ZITEMS is unfinished'):
        connection.extract("ZITEMS", tmp_path, run="tuesday")


def test_a_second_process_on_the_same_run_is_refused(system, connection, tmp_path):
    stored = add_items(system)
    system.inject("stall", table="ZITEMS", times=1)
    process, pipe = start("extract", system.url, "ZITEMS", tmp_path)
    with pipe:
        eventually(lambda: system.counters["read_calls"] and system.counters["calls_in_flight"])
        eventually(lambda: any(tmp_path.rglob("state.json")))
        with pytest.raises(erpl.ExtractError, match="Another process is working on"):
            connection.extract("ZITEMS", tmp_path)
        process.kill()
        process.join()
    system.clear_faults()
    assert_same_rows(rows_of(connection.extract("ZITEMS", tmp_path)["ZITEMS"]), stored)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, None)])
def test_a_signal_ends_a_stalled_call_and_keeps_every_page(system, connection, tmp_path, number, status):
    stored = add_items(system)
    system.inject("stall", table="ZITEMS", after=3)

    def interrupt(stats):
        if stats["rows"] and stats["calls"] > 3:
            signal_this_process(number)

    with pytest.raises(SystemExit if status else KeyboardInterrupt) as end:
        connection.extract("ZITEMS", tmp_path, package_size=100, progress=interrupt)
    assert getattr(end.value, "code", None) == status
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    read = system.counters["rows_delivered"]
    system.clear_faults()
    assert_same_rows(rows_of(connection.extract("ZITEMS", tmp_path)["ZITEMS"]), stored)
    assert 100 <= read <= system.counters["rows_delivered"] < 1010


@pytest.mark.parametrize("span", ["0.5s", " 0h 0.5 SEC", timedelta(seconds=0.5)])
def test_spans_are_spelled_the_same_for_every_keyword(system, connect, tmp_path, span):
    system.inject("stall", table="T000")
    with pytest.raises(erpl.ExtractError, match="deadline"):
        connect().extract("T000", tmp_path, deadline=span, watermark="CHANGEDATE", overlap=span)
    with pytest.raises(erpl.CommunicationError, match=r"0\.5 s"):
        connect(timeout=span, retries=0, retry_for="0s").read_table("T000")


def test_a_deadline_raises_and_the_same_call_resumes(system, connection, tmp_path):
    stored = add_items(system)
    system.inject("stall", table="ZITEMS", after=3)
    with pytest.raises(erpl.ExtractError, match="ZITEMS: The deadline came first") as late:
        connection.extract("ZITEMS", tmp_path, package_size=100, deadline=timedelta(seconds=0.5))
    assert not late.value.report["ZITEMS"]["finished"]
    system.clear_faults()
    system.reset_counters()
    report = connection.extract("ZITEMS", tmp_path, deadline=datetime.now(UTC) + timedelta(hours=1))
    assert_same_rows(rows_of(report["ZITEMS"]), stored)
    assert system.counters["rows_delivered"] == 1000 - late.value.report["ZITEMS"]["rows"]
