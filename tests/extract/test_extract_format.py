"""The stored format: what earlier releases wrote, and what can happen to it."""

import functools
import json
import os
import shutil
import tempfile
import zlib
from pathlib import Path

import pytest
from calls import calls_on
from jobs import start
from lake import add_items, half_finished, rows_of, snapshot
from orders import Orders
from platforms import posix_only

import erpl
from erpl.testing import assert_same_rows

# Each was written by the first release of its format. Never write one again: add a folder for each new format.
FORMAT_1 = Path(__file__).parent / "format1"
FORMAT_2 = Path(__file__).parent / "format2"
SELECTION = {"filter": [("DOC", ">=", "D00000")], "columns": ["DOC", "POS", "AMOUNT"]}
NOBODY = 65534


def add_days(system):
    days = {"ID": ["1", "2", "3"], "DAY": ["20240110", "20240220", "20240330"]}
    system.add_table("ZDAYS", days, key="ID", types={"DAY": "DATS"})


@pytest.fixture
def stored(system, tmp_path):
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    add_days(system)
    return add_items(system)


def resume(system, path):
    with system.connect() as sap:
        return sap.extract("ZITEMS", path, run="half", **SELECTION)["ZITEMS"]


def only(folder, pattern):
    (path,) = folder.rglob(pattern)
    return path


def test_a_half_finished_run_of_format_1_resumes(system, stored, tmp_path):
    assert_same_rows(rows_of(resume(system, tmp_path)), stored)
    assert system.counters["rows_delivered"] < 1000


def test_a_finished_run_of_format_1_opens_and_its_mark_leads_to_a_full_run(
    system, connection, stored, tmp_path
):
    report = connection.extract("ZDAYS", tmp_path, run="whole", watermark="DAY")["ZDAYS"]
    assert (report["watermark"], report["full"], system.counters["calls"]) == ("2024-03-30", True, 0)
    assert_same_rows(rows_of(report), system.rows("ZDAYS"))
    assert_same_rows(erpl.read_extract(tmp_path, "ZDAYS"), system.rows("ZDAYS"))
    with pytest.warns(UserWarning, match="reads all rows, because a mark of format 1"):
        assert (
            connection.extract("ZDAYS", tmp_path, watermark="DAY", since="2024-03-01")["ZDAYS"]["rows"] == 3
        )
    assert connection.extract("ZDAYS", tmp_path, watermark="DAY")["ZDAYS"]["rows"] == 1


def copy_in_format_1(path, run, target, **changes):
    """The finished run of ZDAYS under another name, as format 1 would have stored it with these changes."""
    file = json.loads((path / "_erpl/ZDAYS/finished/whole.json").read_text())
    state = file["state"] | {"run": run, "started": "2026-12-26T00:00:00Z"}
    state |= {
        name: state[name] | change if isinstance(change, dict) else change for name, change in changes.items()
    }
    crc32 = zlib.crc32(json.dumps(state, sort_keys=True, separators=(",", ":")).encode())
    record = path / "_erpl/ZDAYS" / target
    record.parent.mkdir(parents=True, exist_ok=True)
    record.write_text(json.dumps({"format": 1, "crc32": crc32, "state": state}))
    shutil.copytree(
        path / "ZDAYS/whole",
        path / "ZDAYS" / run if state["complete"] else record.with_name("files"),
        ignore=shutil.ignore_patterns("_SUCCESS"),
    )


INCREMENT = {"previous": "2024-03-30T00:00:00", "from": "2024-03-29T23:45:00"}


def test_an_incremental_run_of_format_1_adds_to_the_run_whose_mark_it_took(system, stored, tmp_path):
    copy_in_format_1(tmp_path, "next", "finished/next.json", window=INCREMENT)
    with pytest.warns(UserWarning, match="lacks the rows whose stamp was empty"):
        assert_same_rows(erpl.read_extract(tmp_path, "ZDAYS"), system.rows("ZDAYS"))
    copy_in_format_1(
        tmp_path, "then", "finished/then.json", window=INCREMENT | {"previous": "2024-04-30T00:00:00"}
    )
    with pytest.raises(erpl.ExtractError, match="the run that holds its earlier rows is missing"):
        erpl.read_extract(tmp_path, "ZDAYS")


def test_a_half_finished_incremental_run_of_format_1_becomes_a_full_one(system, connection, stored, tmp_path):
    copy_in_format_1(tmp_path, "next", "unfinished/next/state.json", window=INCREMENT, complete=False)
    with pytest.warns(UserWarning, match="format 1"):
        report = connection.extract("ZDAYS", tmp_path, watermark="DAY")["ZDAYS"]
    assert (report["run"], report["full"]) == ("next", True)
    assert_same_rows(erpl.read_extract(tmp_path, "ZDAYS"), system.rows("ZDAYS"))


def test_the_filter_in_a_record_of_format_1_is_recognised_and_verifies(
    system, connection, stored, tmp_path, command
):
    filter = {"keys": {"columns": ["ID"], "rows": [[{"text": key}] for key in "123"]}}
    copy_in_format_1(tmp_path, "keys", "finished/keys.json", selection={"filter": filter})
    keys = connection.read_table("ZDAYS", columns="ID").take([2, 0, 1])
    assert connection.extract("ZDAYS", tmp_path, run="keys", watermark="DAY", filter=keys)["ZDAYS"][
        "finished"
    ]
    assert command("verify", "ZDAYS")[0] == 0


def test_a_half_finished_run_of_format_2_resumes(system, tmp_path):
    shutil.copytree(FORMAT_2, tmp_path, dirs_exist_ok=True)
    stored = add_items(system)
    assert_same_rows(rows_of(resume(system, tmp_path)), stored)
    assert system.counters["rows_delivered"] < 1000


def test_finished_runs_of_format_2_add_up_verify_and_keep_their_marks(system, tmp_path, command):
    shutil.copytree(FORMAT_2, tmp_path, dirs_exist_ok=True)
    orders = Orders(system)
    orders.change(1)
    orders.change(2, "gone")
    assert command("verify", "ZORDERS")[:1] == (0,)
    orders.change(2)
    assert not orders.extract(tmp_path, filter=[("TEXT", "!=", "gone")])["full"]
    orders.assert_current(tmp_path)


@pytest.mark.parametrize(
    ("pattern", "harm", "message"),
    [
        ("state.json", lambda old: old.replace(b'"format":1', b'"format":3'), "from a newer erpl"),
        ("state.json", lambda old: old[:100], "state.json is damaged"),
        ("state.json", lambda old: b"", "state.json is damaged"),
        (
            "state.json",
            lambda old: old.replace(b'"values":["D0', b'"values":["D1'),
            "checksum does not match",
        ),
        ("files/*.parquet", lambda old: old[:-1], "parquet is missing, or no longer has"),
        ("files/*.parquet", None, "parquet is missing"),
    ],
)
def test_harmed_state_is_named_and_left_alone(system, stored, tmp_path, pattern, harm, message):
    path = only(tmp_path, pattern)
    content = path.read_bytes()
    path.write_bytes(harm(content)) if harm else path.unlink()
    before = snapshot(tmp_path)
    with pytest.raises(erpl.ExtractError, match=message):
        resume(system, tmp_path)
    assert before.items() <= snapshot(tmp_path).items()
    path.write_bytes(content)
    assert_same_rows(rows_of(resume(system, tmp_path)), stored)


def test_a_finished_run_that_has_lost_a_file_or_its_state_is_refused(connection, stored, tmp_path):
    only(tmp_path / "ZDAYS", "*.parquet").unlink()
    with pytest.raises(erpl.ExtractError, match="parquet is missing"):
        connection.extract("ZDAYS", tmp_path, run="whole", watermark="DAY")
    shutil.rmtree(tmp_path / "_erpl")
    with pytest.raises(erpl.ExtractError, match="holds files, but no state tells of them"):
        connection.extract("ZDAYS", tmp_path, run="whole")


def test_publishing_that_was_cut_short_is_finished_without_reading(system, stored, tmp_path):
    (tmp_path / "ZITEMS" / "half" / "_SUCCESS").mkdir(parents=True)
    with pytest.raises(erpl.ExtractError, match=r"Cannot write .*_SUCCESS"):
        resume(system, tmp_path)
    (tmp_path / "ZITEMS" / "half" / "_SUCCESS").rmdir()
    moved = max((tmp_path / "ZITEMS" / "half").iterdir())
    staging = only(tmp_path, "state.json").with_name("files")
    staging.mkdir(exist_ok=True)
    shutil.copy(moved, staging / f"part-00007{moved.name[10:]}")
    moved.rename(staging / moved.name)
    system.reset_counters()
    assert_same_rows(rows_of(resume(system, tmp_path)), stored)
    assert calls_on(system, "ZITEMS") == 0


def failure_in_a_process(system, before, *arguments, **keywords):
    process, pipe = start("extract", system.url, *arguments, before=before, **keywords)
    with pipe:
        error = pipe.recv()
    process.join()
    assert isinstance(error, erpl.ExtractError)
    return str(error)


@posix_only("limit on the size of a file")
def test_a_full_disk_loses_nothing(system, connection, tmp_path):
    import resource

    kept = half_finished(system, tmp_path, "MARA", time_as="time")["rows"]
    no_room = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (4096, 4096))
    assert "Make room" in failure_in_a_process(system, no_room, "MARA", tmp_path, time_as="time")
    system.reset_counters()
    report = connection.extract("MARA", tmp_path, time_as="time")
    assert_same_rows(rows_of(report["MARA"]), system.rows("MARA"))
    assert system.counters["rows_delivered"] <= report["MARA"]["rows"] - kept + 100


@posix_only("mode bits for folders")
def test_a_folder_without_write_permission_is_named_before_any_row_is_read(system):
    # Permissions do not bind root.
    as_a_user = functools.partial(os.setuid, NOBODY) if os.getuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o555)
        message = failure_in_a_process(system, as_a_user, "T000", folder)
    assert folder in message
    assert "Give this user permission" in message
    assert calls_on(system, "T000") == 0
