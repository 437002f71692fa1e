"""`call_many`: order, load on SAP, memory, and interruption."""

import _thread
import itertools
import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pyarrow as pa
import pytest
from waiting import eventually

import erpl


def numbered(count):
    return ({"N": number} for number in range(count))


def done(outcomes):
    return [outcome["DONE"] for outcome in outcomes]


def test_outcomes_come_in_the_order_given_with_no_more_calls_at_once_than_partitions(
    system, connection, ledger
):
    together = threading.Barrier(4, timeout=30)
    ledger.during = lambda number: (number < 4 and together.wait(), time.sleep(0.02 * (number % 5 == 0)))
    assert done(connection.call_many("Z_POST", numbered(40), partitions=4)) == list(range(40))
    assert (system.counters["peak_calls_in_flight"], ledger.saved) == (4, [])


def test_the_heaviest_call_starts_first(connection, ledger):
    numbers = [3, 9, 1, 7, 5]
    calls = connection.call_many("Z_POST", pd.DataFrame({"N": numbers}), weight=lambda call: call["N"])
    assert isinstance(calls, erpl.Calls)
    assert (done(calls), ledger.ran) == (numbers, [9, 7, 5, 3, 1])


@pytest.mark.traces
def test_one_calls_failure_stops_no_other_and_is_not_committed(connection, ledger):
    ledger.during = lambda number: 1 / number
    calls = connection.call_many(
        "Z_POST", [{"N": 1}, {"N": -1}, {"M": 2}, "N", {"N": 0}, {"N": 3}], commit=True
    )
    kinds = [dict, erpl.FunctionError, erpl.ConfigError, erpl.ConfigError, erpl.ServerError, dict]
    assert [type(outcome) for outcome in calls] == kinds
    assert (calls.ran, ledger.saved) == ([True, True, False, False, True, True], [1, 3])


def test_idempotent_calls_are_repeated_as_often_as_retries_allows(system, connect, ledger):
    system.inject("drop_reply", function="Z_POST", times=3)
    lost, *others = connect(retries=1).call_many("Z_POST", numbered(3), idempotent=True)
    assert (lost.ran, done(others), ledger.ran) == (None, [1, 2], [0, 0, 1, 1, 2])


@pytest.mark.parametrize(("weight", "most_ahead"), [(None, 128), (lambda call: 1, 10_000)])
def test_an_endless_generator_is_read_only_a_little_ahead(system, ledger, weight, most_ahead):
    numbers = itertools.count()
    with (
        system.connect() as sap,
        sap.call_many("Z_POST", ({"N": n} for n in numbers), partitions=2, weight=weight) as calls,
    ):
        assert done(itertools.islice(calls, 300)) == list(range(300))
    assert next(numbers) <= 300 + most_ahead
    assert sorted(ledger.ran) == [number for number, ran in enumerate(calls.ran) if ran]
    assert None not in calls.ran


def test_results_that_wait_for_a_slow_call_stay_within_fetch_size(system):
    ran, seen_by_first = [], []

    def large(N):
        ran.append(N)
        if N == 0:
            eventually(lambda: len(ran) >= 5)
            time.sleep(0.2)
            seen_by_first.extend(ran)
        return {"S": "x" * 2**20}

    system.add_function("Z_LARGE", large, imports={"N": "INT4"}, exports={"S": "STRING"})
    with system.connect(fetch_size="4MiB") as sap:
        assert (
            sum(len(result["S"]) for result in sap.call_many("Z_LARGE", numbered(30), partitions=2))
            == 30 * 2**20
        )
    assert len(seen_by_first) <= 6


def test_after_ctrl_c_each_call_is_known_to_have_run_or_not_or_perhaps(connection, ledger):
    release = threading.Event()

    def hang(number):
        if number == 5:
            _thread.interrupt_main()
            release.wait(30)

    ledger.during, outcomes = hang, []
    calls = connection.call_many("Z_POST", list(numbered(100)), commit=True, weight=lambda call: 1)
    with pytest.raises(
        KeyboardInterrupt, match=r"5 calls ran \(0-4\), 1 call may have run \(5\), and no other"
    ):
        outcomes.extend(calls)
    release.set()
    outcomes.extend(calls)
    assert calls.ran == [True] * 5 + [None] + [False] * 94
    assert done(outcomes[:5]) == ledger.saved == [0, 1, 2, 3, 4]
    assert [outcome.ran for outcome in outcomes[5:]] == calls.ran[5:]


def test_no_call_starts_after_the_caller_has_left_its_loop(connection, ledger):
    ledger.during = lambda number: time.sleep(0.01)
    calls = connection.call_many("Z_POST", list(numbered(100)), partitions=4, weight=lambda call: 1)
    next(calls)
    not_run = [number for number, ran in enumerate(calls.ran) if ran is False]
    eventually(lambda: None not in calls.ran)
    connection.call("RFC_PING")
    assert len(not_run) > 0
    assert not set(not_run) & set(ledger.ran)


def test_threads_that_share_the_calls_get_each_outcome_once(connection, ledger):
    calls = connection.call_many("Z_POST", numbered(200), partitions=4)
    with ThreadPoolExecutor(3) as threads:
        assert sorted(number for share in threads.map(done, [calls] * 3) for number in share) == list(
            range(200)
        )


def test_an_arrow_stream_of_calls_is_read_as_it_is_needed(connection, ledger):
    numbers = itertools.count()
    batches = (pa.record_batch({"N": [number]}) for number in numbers)
    with connection.call_many(
        "Z_POST", pa.RecordBatchReader.from_batches(pa.schema({"N": pa.int64()}), batches)
    ) as calls:
        assert done(itertools.islice(calls, 3)) == [0, 1, 2]


def test_a_session_that_holds_the_only_connection_fails_the_wait_at_once(connect, ledger):
    sap = connect(max_connections=1)
    with sap.call_many("Z_POST", numbered(5)) as calls, sap.session() as session:
        session.call("RFC_PING")
        with pytest.raises(erpl.ConfigError, match="sessions of this thread"):
            next(calls)


@pytest.mark.traces
def test_a_function_that_always_crashes_is_given_up(system, connection):
    calls = connection.call_many("STFC_SAPGUI", [{}] * 30)
    assert "20 calls in a row crashed" in str(list(calls)[-1])
    assert (calls.ran, system.counters["dumps"]) == ([True] * 20 + [False] * 10, 20)


@pytest.mark.traces
def test_after_a_commit_that_crashed_the_work_may_be_saved(system, connection, ledger):
    system.inject("dump", function="BAPI_TRANSACTION_COMMIT", times=1)
    crashed, fine = connection.call_many("Z_POST", numbered(2), commit=True)
    assert (crashed.ran, crashed.result["DONE"], fine["DONE"]) == (None, 0, 1)


def test_an_error_in_the_generator_comes_after_the_outcomes_before_it(connection, ledger):
    outcomes = []
    with pytest.raises(ZeroDivisionError):
        outcomes.extend(
            connection.call_many("Z_POST", ({"N": 6 // number} for number in (3, 2, 0, 1)), partitions=2)
        )
    assert done(outcomes) == sorted(ledger.ran) == [2, 3]


def test_calls_that_nobody_iterates_over_warn(connection, ledger):
    with pytest.warns(UserWarning, match="has made no call"):
        connection.call_many("Z_POST", numbered(1), commit=True)
    assert ledger.ran == []


@pytest.mark.parametrize(
    ("calls", "keywords", "words"),
    [
        ({"N": 1}, {}, "a dict for each call, not dict"),
        ([], {"commit": True, "check": False}, "would save the work of calls that failed"),
        ([], {"skip": "NOPE"}, "no output NOPE"),
        (pa.table([[1], [2]], names=["N", "N"]), {}, "column N twice"),
        ([{"N": 1}], {"weight": lambda call: call}, "has returned a dict"),
        ([], {"partitions": 0}, "partitions"),
        ([{"N": 1}], {"weight": lambda call: -1}, "weight must return a number from 0"),
    ],
)
def test_a_mistake_that_concerns_all_calls_raises(connection, ledger, calls, keywords, words):
    with pytest.raises(erpl.ConfigError, match=words):
        list(connection.call_many("Z_POST", calls, **keywords))
    assert ledger.ran == []


@pytest.mark.traces
def test_a_forbidden_function_leaves_no_dump_for_each_call(system, connection, ledger):
    system.deny(functions="Z_POST")
    outcomes = list(connection.call_many("Z_POST", numbered(50), partitions=2))
    assert [(type(outcome), outcome.ran) for outcome in outcomes] == [(erpl.AuthorizationError, False)] * 50
    assert system.counters["dumps"] <= 2


def test_a_gateway_with_few_connections_slows_the_calls_and_fails_none(system, connection, ledger):
    system._configure(max_connections=2)
    assert done(connection.call_many("Z_POST", numbered(40), partitions=6)) == list(range(40))
    assert sorted(ledger.ran) == list(range(40))


def test_an_outage_longer_than_retry_for_ends_all_calls_as_not_run(system, connect, ledger):
    system.inject("drop", function="Z_POST", after=1)
    ledger.during = lambda number: system._configure(max_connections=0)
    calls = connect(retry_for=0.3).call_many("Z_POST", numbered(30))
    assert isinstance(list(calls)[-1], erpl.CommunicationError)
    assert calls.ran == [True, None] + [False] * 28


def test_calls_spread_over_a_server_group_within_each_quota(system, connect, ledger):
    system._add_server(work_processes=4)
    ledger.during = lambda number: time.sleep(0.01)
    sap = connect(server_group="parallel_generators")
    assert done(sap.call_many("Z_POST", numbered(100), partitions=12)) == list(range(100))
    first, second = (server["counters"]["peak_calls_in_flight"] for server in system._servers)
    assert 0 < first <= 4
    assert 0 < second <= 2


def test_progress_counts_calls_and_failures(connection, ledger, caplog):
    reports, calls = [], [{"N": 1}, {"N": -1}, {"N": 2}]
    list(connection.call_many("Z_POST", calls, partitions="auto", progress=reports.append))
    expected = {"function": "Z_POST", "finished": True, "calls": 3, "failed": 1, "total_calls": 3}
    assert {name: reports[-1][name] for name in expected} == expected
    with caplog.at_level(logging.INFO, "erpl"):
        list(connection.call_many("Z_POST", calls))
    assert [message for message in caplog.messages if "3 calls in" in message and "1 failed" in message]
