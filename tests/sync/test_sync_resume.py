"""A run that stops, at any instant, leaves the old table or the new one, and the next run goes on."""

import random
import threading
from contextlib import suppress
from datetime import timedelta

import deltalake
import pytest
from calls import before_each_call
from clouds import on
from copies import STAMPS, Sales, changes, data_files, read_copy
from jobs import start
from waiting import eventually

import erpl
from erpl.testing import assert_same_rows


def stop_half_way(sales, after=10, **keywords):
    """SAP's connection breaks after some calls for up to 100 rows."""
    sales.system.inject("drop", table="ZHEAD", after=after)
    with pytest.raises(erpl.ExtractError, match="Run it again to resume") as failure:
        sales.sync("ZHEAD", {"retries": 0}, package_size=100, **keywords)
    sales.system.clear_faults()
    return failure.value.report["ZHEAD"]


def resume_all_work():
    erpl._arguments.sync.LEAST_RESUMED_WORK = timedelta(0)


@pytest.fixture
def long_runs(monkeypatch):
    monkeypatch.setattr(erpl._arguments.sync, "LEAST_RESUMED_WORK", timedelta(0))


@pytest.fixture
def long_pauses(monkeypatch):
    monkeypatch.setattr(erpl._arguments.sync, "LONGEST_PAUSE", timedelta(0))


def test_a_first_load_resumes_and_shows_nothing_until_it_is_whole(sales):
    assert stop_half_way(sales)["version"] is None
    assert not deltalake.DeltaTable.is_deltatable(str(sales.path / "ZHEAD"))
    report = sales.sync_heads()
    assert (changes(report), report["version"]) == ((2000, 0, 0), 0)
    assert sales.delivered("ZHEAD") <= 1500
    sales.assert_equal("ZHEAD")


@pytest.mark.parametrize("hints", [{}, STAMPS], ids=["whole", "hinted"])
def test_a_load_that_is_resumed_a_night_later_ends_up_to_date(sales, long_pauses, hints):
    stop_half_way(sales, **hints)
    sales.write(2, TEXT="new")
    sales.delete(4)
    assert sales.sync_heads(**hints)["rows"] == 1999
    sales.assert_equal("ZHEAD")


def test_a_later_run_resumes_inside_a_key_range(generation, sales, long_runs):
    sales.sync_heads()
    whole = sales.delivered("ZHEAD")
    for number in (2, 1, 3002, 3001):
        sales.write(number, TEXT="new")
    sales.delete(4, 3004)
    stop_half_way(sales, after=25 if generation == "classic" else 10)
    assert read_copy(sales.path, "ZHEAD").num_rows == 2000
    assert changes(sales.sync_heads()) == (2, 2, 2)
    assert sales.delivered("ZHEAD") < whole - 50
    sales.assert_equal("ZHEAD")


@pytest.mark.parametrize("why", ["short", "old"])
def test_a_later_run_that_is_short_or_old_starts_again_and_leaves_no_file(sales, request, why):
    if why == "old":
        request.getfixturevalue("long_runs"), request.getfixturevalue("long_pauses")
    sales.sync_heads()
    before = data_files(sales.path, "ZHEAD")
    sales.write(2, TEXT="first")
    stop_half_way(sales)
    (stopped,) = data_files(sales.path, "ZHEAD") - before
    sales.write(2, TEXT="second")
    assert sales.sync_heads()["version"] == 1
    assert stopped not in data_files(sales.path, "ZHEAD")
    sales.assert_equal("ZHEAD")


@pytest.mark.parametrize("hints", [{}, STAMPS], ids=["whole", "hinted"])
def test_full_reads_again_what_an_interrupted_load_had_read(sales, hints):
    stop_half_way(sales, **hints)
    sales.write(2, seen=False, TEXT="new")
    sales.sync_heads(**hints, full=True, recheck=0)
    sales.assert_equal("ZHEAD")


def test_a_later_run_that_never_fits_into_one_attempt_still_gets_through(sales, request):
    sales.sync_heads()
    sales.write(3000, TEXT="new")
    request.getfixturevalue("long_pauses")
    versions = [stop_half_way(sales, after=16)["version"] for _ in range(8)]
    assert versions[-1] > 0
    sales.assert_equal("ZHEAD")


def test_a_later_run_resumes_after_its_deadline(sales):
    sales.sync_heads()
    sales.system.inject("stall", table="ZHEAD", after=10)
    with pytest.raises(erpl.ExtractError, match="The deadline came first"):
        sales.sync_heads(package_size=100, deadline="2s")
    sales.system.clear_faults()
    sales.sync_heads()
    assert sales.delivered("ZHEAD") <= 1600


def test_a_load_starts_again_with_other_columns_or_without_its_files(sales):
    stop_half_way(sales)
    stop_half_way(sales, columns=["ID", "TEXT"])
    (name,) = data_files(sales.path, "ZHEAD")
    (sales.path / "ZHEAD" / name).unlink()
    sales.sync_heads(columns=["ID", "TEXT"])
    sales.assert_equal("ZHEAD", columns=["ID", "TEXT"])


def test_the_deadline_keeps_what_was_read(sales):
    sales.system.inject("stall", table="ZHEAD", after=10)
    with pytest.raises(erpl.ExtractError, match="The deadline came first"):
        sales.sync_heads(package_size=100, deadline="2s")
    sales.system.clear_faults()
    sales.sync_heads()
    assert sales.delivered("ZHEAD") <= 1500


def test_the_deadline_holds_while_the_log_does_not_answer(sales, monkeypatch):
    answer, has_answered = threading.Event(), threading.Event()
    monkeypatch.setattr(erpl._delta.DeltaLog, "snapshot", lambda *_: answer.wait(60) and has_answered.set())
    with pytest.raises(erpl.ExtractError, match="The deadline came first"):
        sales.sync_heads(deadline="1s")
    assert not has_answered.is_set()
    answer.set()


def test_a_second_process_is_refused(sales):
    sales.system.inject("stall", table="ZHEAD", times=1)
    process, pipe = start("sync", sales.system.url, "ZHEAD", sales.path)
    with pipe:
        eventually(
            lambda: (
                (sales.path / "ZHEAD" / "_erpl" / "pending.json").exists()
                and sales.system.counters["calls_in_flight"]
            )
        )
        with pytest.raises(erpl.ExtractError, match="Another process is syncing") as failure:
            sales.sync(["ZHEAD", "ZITEM"])
        process.kill()
        process.join()
    assert (failure.value.retryable, failure.value.report["ZITEM"]["finished"]) == (True, True)
    assert sales.sync_heads()["finished"]


def survive_kills(system, path, kills, storage_options=None):
    """Each night is tried until it is done. Every version that the log ever has must be that of a whole night."""
    sales, chance, called = Sales(system, path), random.Random(kills), threading.Semaphore(0)
    before_each_call(system, "ZHEAD", lambda call: called.release())
    old, checked = None, -1
    while kills:
        new, outcome = system.rows("ZHEAD"), None
        keywords = {**chance.choice([STAMPS, STAMPS, {}]), "storage_options": storage_options, "overlap": "0"}
        while outcome is None:
            while called.acquire(blocking=False):
                pass
            pace = {"partitions": chance.choice([1, 3]), "package_size": chance.choice([100, 400])}
            process, pipe = start(
                "sync", system.url, "ZHEAD", path, before=resume_all_work, **pace, **keywords
            )
            if kills:
                # Once calls have begun, a silence is the time in which files are rewritten and committed.
                eventually(lambda: called.acquire(blocking=False) or pipe.poll())  # noqa: B023
                all(called.acquire(timeout=0.02) for _ in range(chance.randrange(25)))
                pipe.poll(chance.uniform(0, 0.4 if storage_options else 0.04) * chance.randrange(2))
                process.kill()
            with pipe, suppress(EOFError):
                outcome = pipe.recv()
            process.join()
            assert not isinstance(outcome, Exception), outcome
            kills -= outcome is None
            latest = -1
            if deltalake.DeltaTable.is_deltatable(f"{path}/ZHEAD", storage_options):
                latest = deltalake.DeltaTable(f"{path}/ZHEAD", storage_options=storage_options).version()
                rows = read_copy(path, "ZHEAD", storage_options)
                assert_same_rows(rows, new if latest > checked else old)
            old, checked = (new, latest) if latest > checked else (old, checked)
        assert old is new
        for _ in range(10):
            sales.write(chance.randrange(5000), TEXT=f"v{kills}")
        sales.delete(*chance.sample(range(4000), 10))


@pytest.mark.parametrize("kills", [10, pytest.param(100, marks=pytest.mark.heavy)])
def test_after_any_kill_the_table_is_the_old_one_or_the_new_one(system, tmp_path, kills):
    survive_kills(system, tmp_path, kills)


def test_kills_in_a_cloud_leave_the_old_table_or_the_new_one(system, cloud, monkeypatch):
    monkeypatch.setenv("AZURITE_BLOB_STORAGE_URL", cloud.server.endpoint.removesuffix("/erpltests"))
    survive_kills(system, cloud.url, 100, cloud.options | {"allow_http": "true"})


@on("azure")
def test_azurite_at_an_address_of_its_own_must_be_named(system, cloud, monkeypatch):
    def sync():
        with system.connect() as sap:
            return sap.sync("T000", cloud.url, storage_options=cloud.options)["T000"]["version"]

    assert (sync(), sync()) == (0, 1)
    with pytest.raises(erpl.ExtractError, match="set AZURITE_BLOB_STORAGE_URL"):
        sync()
    monkeypatch.setenv("AZURITE_BLOB_STORAGE_URL", cloud.server.endpoint.removesuffix("/erpltests"))
    assert sync() == 2


@on("s3", "azure", "gcs")
def test_a_copy_in_a_cloud_follows_sap(system, cloud):
    sales, keywords = (
        Sales(system, cloud.url),
        {**STAMPS, "storage_options": cloud.options, "deletes": "mark"},
    )
    sales.sync_heads(**keywords)
    sales.write(100, TEXT="new")
    sales.delete(200)
    report = sales.sync_heads(**keywords)
    assert (changes(report), report["path"]) == ((0, 1, 1), f"{cloud.url}/ZHEAD")
    uri, options = erpl._arguments.storage.parse(cloud.url, cloud.options).for_deltalake("")
    rows = read_copy(uri, "ZHEAD", options)
    assert_same_rows(
        rows.filter(rows["_erpl_deleted_at"].is_null()).drop_columns("_erpl_deleted_at"), system.rows("ZHEAD")
    )


@pytest.mark.parametrize("moment", ["read", "commit"])
def test_a_run_whose_server_goes_away_fails_and_is_made_good(system, cloud, monkeypatch, moment):
    sales, options = Sales(system, cloud.url), cloud.options | {"max_retries": "1", "allow_http": "true"}
    sales.sync_heads(storage_options=options)
    old = system.rows("ZHEAD")
    sales.write(100, TEXT="new")
    with monkeypatch.context() as patch:
        commit = erpl._delta.DeltaLog.commit
        if moment == "commit":
            patch.setattr(
                erpl._delta.DeltaLog, "commit", lambda *arguments: cloud.stop() or commit(*arguments)
            )
        else:
            before_each_call(system, "ZHEAD", lambda call: cloud.stop())
        with pytest.raises(erpl.ExtractError) as failure:
            sales.sync_heads(storage_options=options)
    system._before_read(None)
    cloud.start()
    assert failure.value.retryable
    assert_same_rows(read_copy(cloud.url, "ZHEAD", options), old)
    assert changes(sales.sync_heads(storage_options=options)) == (0, 1, 0)
    assert_same_rows(read_copy(cloud.url, "ZHEAD", options), system.rows("ZHEAD"))


@pytest.mark.parametrize("has_landed", [False, True])
def test_a_commit_whose_outcome_is_unknown_loses_no_file(sales, long_runs, monkeypatch, has_landed):
    commit = erpl._delta.DeltaLog.commit

    def lose_the_reply(*arguments):
        if has_landed:
            commit(*arguments)
        raise erpl.ExtractError("No reply.")

    for night in range(2):
        sales.write(100, TEXT=f"v{night}")
        with monkeypatch.context() as patch:
            patch.setattr(erpl._delta.DeltaLog, "commit", lose_the_reply)
            with pytest.raises(erpl.ExtractError, match="No reply"):
                sales.sync_heads()
        sales.sync_heads()
        sales.assert_equal("ZHEAD")
    for version in range(deltalake.DeltaTable(sales.path / "ZHEAD").version() + 1):
        assert read_copy(sales.path, "ZHEAD", version=version).num_rows == 2000
