"""Sessions: nothing runs twice, nothing leaks between callers, and no commit is reported that did not happen."""

import _thread
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from waiting import eventually

import erpl

COMMIT = "BAPI_TRANSACTION_COMMIT"
# Before the function runs, during it or after it, and in the middle of its reply.
CUTS = ["drop", "drop_reply", "drop_mid_reply"]


def test_an_order_is_stored_by_the_commit_alone(system, connection):
    item = {"MATERIAL": system.rows("MARA", "MATNR", max_rows=1)["MATNR"][0], "TARGET_QTY": 2.5}
    order = {"ORDER_HEADER_IN": {"DOC_TYPE": "TA"}, "ORDER_ITEMS_IN": [item]}

    def quantities(number):
        return connection.read_table("VBAP", columns="KWMENG", filter={"VBELN": number})["KWMENG"].to_pylist()

    with connection.session() as session:
        kept = session.call("BAPI_SALESORDER_CREATEFROMDAT2", **order)["SALESDOCUMENT"]
        assert quantities(kept) == []
        session.commit()
        dropped = session.call("BAPI_SALESORDER_CREATEFROMDAT2", **order)["SALESDOCUMENT"]
    assert (quantities(kept), quantities(dropped)) == ([2.5], [])


def test_work_that_was_not_committed_reaches_no_later_caller(system, connect, ledger):
    sap = connect(max_connections=1)
    sap.call("Z_POST", N=1)
    list(sap.call_many("Z_POST", [{"N": 2}]))
    with sap.session() as session:
        session.call("Z_POST", N=3)
    assert system.counters["logons"] == 1
    sap.session().call("Z_POST", N=4)
    with sap.session() as session:
        session.call("Z_POST", N=5)
        session.rollback()
        session.call("Z_POST", N=6)
        session.commit()
    assert (ledger.ran, ledger.saved) == ([1, 2, 3, 4, 5, 6], [6])


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize(("function", "after"), [("Z_POST", 0), ("Z_POST", 1), (COMMIT, 0)])
def test_a_cut_ends_the_session_and_says_that_the_call_may_have_run(
    system, connection, ledger, cut, function, after
):
    system.inject(cut, function=function, after=after, times=1)
    with connection.session() as session:
        steps = [lambda: session.call("Z_POST", N=1), lambda: session.call("Z_POST", N=2), session.commit]
        failing = 2 if function == COMMIT else after
        for step in steps[:failing]:
            step()
        with pytest.raises(erpl.CommunicationError, match="may have run") as raised:
            steps[failing]()
        assert raised.value.ran is None
        for step in steps:
            with pytest.raises(erpl.CommunicationError, match="connection has ended") as raised:
                step()
            assert raised.value.ran is False
        session.rollback()
    assert ledger.ran == [1, 2][: failing + (cut != "drop")]
    assert ledger.saved == ([1, 2] if function == COMMIT and cut != "drop" else [])


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("function", ["Z_POST", COMMIT, "SYSTEM_RESET_RFC_SERVER"])
def test_of_many_calls_none_runs_twice_and_each_success_is_saved(system, connection, ledger, cut, function):
    system.inject(cut, function=function, after=2, times=3)
    calls = connection.call_many("Z_POST", [{"N": number} for number in range(12)], commit=True, partitions=3)
    failed = [number for number, outcome in enumerate(calls) if isinstance(outcome, erpl.Error)]
    assert len(failed) == (0 if function.startswith("SYSTEM") else 3)
    assert calls.ran == [None if number in failed else True for number in range(12)]
    assert len(ledger.ran) == len(set(ledger.ran))
    lost = [] if function == COMMIT and cut != "drop" else failed
    assert sorted(ledger.saved) == [number for number in range(12) if number not in lost]


@pytest.mark.parametrize("cut", CUTS)
def test_a_single_call_is_repeated_only_if_it_is_idempotent(system, connection, ledger, cut):
    system.inject(cut, function="Z_POST", times=2)
    with pytest.raises(erpl.CommunicationError, match="may have run"):
        connection.call("Z_POST", N=1)
    assert connection.call("Z_POST", N=2, idempotent=True)["DONE"] == 2
    assert ledger.ran == ([2] if cut == "drop" else [1, 2, 2])


@pytest.mark.traces
@pytest.mark.parametrize("method", ["0", "3"])
def test_after_a_message_or_a_dump_the_commit_fails(connection, ledger, method):
    with connection.session() as session:
        session.call("Z_POST", N=1)
        with pytest.raises(erpl.ServerError):
            session.call("RFC_RAISE_ERROR", METHOD=method)
        with pytest.raises(erpl.CommunicationError, match="has discarded"):
            session.commit()
    assert ledger.saved == []


def test_an_exception_or_a_mistake_leaves_the_session_whole(connection, ledger):
    with connection.session() as session:
        session.call("Z_POST", N=1)
        for name, kind in [
            ("STFC_EXCEPTION", erpl.FunctionError),
            ("Z_POST", erpl.ConfigError),
            ("Z_NO", erpl.ConfigError),
        ]:
            with pytest.raises(kind):
                session.call(name)
        session.commit()
    assert ledger.saved == [1]
    with pytest.raises(erpl.Error, match="session has ended"):
        session.commit()


def test_an_update_that_fails_fails_the_commit(system, connection):
    system.add_function("Z_BAD", lambda: system.on_commit(lambda: 1 / 0))
    with connection.session() as session:
        session.call("Z_BAD")
        with pytest.raises(erpl.FunctionError, match="Updating was not possible"):
            session.commit()


def test_after_ctrl_c_a_session_cannot_commit(connection, ledger):
    release = threading.Event()
    ledger.during = lambda number: (_thread.interrupt_main(), release.wait(30))
    with connection.session() as session:
        with pytest.raises(KeyboardInterrupt, match="Z_POST was interrupted, and may have run"):
            session.call("Z_POST", N=1)
        release.set()
        with pytest.raises(erpl.Error, match="session has ended"):
            session.commit()
    assert ledger.saved == []


def test_a_read_takes_another_connection_than_the_session(system, connect, ledger):
    sap = connect(max_connections=2)
    with sap.session() as session:
        session.call("Z_POST", N=1)
        system.inject("drop", table="SFLIGHT", times=1)
        assert sap.read_table("SFLIGHT", partitions=4).num_rows == 94
        session.commit()
    assert (ledger.saved, system.counters["peak_connections"]) == ([1], 2)


def test_sessions_of_many_threads_take_turns_within_max_connections(system, connect, ledger):
    sap = connect(max_connections=2)

    def post(number):
        with sap.session() as session:
            session.call("Z_POST", N=number)
            session.commit()

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(post, range(30)))
    assert sorted(ledger.saved) == list(range(30))
    assert system.counters["peak_connections"] <= 2


def test_waiting_for_a_connection_that_only_the_waiter_can_free_raises(connect, ledger):
    sap = connect(max_connections=1, connect_timeout=1)
    with sap.session() as session, ThreadPoolExecutor() as threads:
        session.call("Z_POST", N=1)
        for use in (lambda: sap.read_table("T000"), lambda: sap.call("RFC_PING"), sap.session().commit):
            with pytest.raises(erpl.ConfigError, match="sessions of this thread hold them all"):
                use()
        with pytest.raises(erpl.ConfigError, match="no call for 1 s"):
            threads.submit(sap.read_table, "T000").result()
        session.commit()
    assert ledger.saved == [1]


def test_a_session_cannot_be_pickled(connection):
    session = connection.session()
    assert isinstance(session, erpl.Session)
    with pytest.raises(erpl.ConfigError, match="Pass the connection on"):
        pickle.dumps(session)


def test_closing_the_connection_ends_its_sessions(system, connection, ledger):
    with connection.session() as session:
        session.call("Z_POST", N=1)
        connection.close()
        eventually(lambda: system.counters["open_connections"] == 0)
        with pytest.raises(erpl.Error, match="connection is closed"):
            session.commit()
