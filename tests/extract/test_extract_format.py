"""The stored format: what earlier releases wrote, and what can happen to it."""

import functools
import os
import resource
import shutil
import tempfile
from pathlib import Path

import pytest
from lake import add_items, half_finished, rows_of, snapshot, start

import erpl
from erpl.testing import assert_same_rows

# Written by the first release. Never write it again: add a folder for each new format.
FORMAT_1 = Path(__file__).parent / "format1"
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


def test_a_finished_run_of_format_1_opens_and_its_mark_holds(system, connection, stored, tmp_path):
    report = connection.extract("ZDAYS", tmp_path, run="whole", watermark="DAY")["ZDAYS"]
    assert (report["watermark"], system.counters["calls"]) == ("2024-03-30", 0)
    assert_same_rows(rows_of(report), system.rows("ZDAYS"))
    assert rows_of(connection.extract("ZDAYS", tmp_path, watermark="DAY")["ZDAYS"])["ID"].to_pylist() == ["3"]


@pytest.mark.parametrize(
    ("pattern", "harm", "message"),
    [
        ("state.json", lambda old: old.replace(b'"format":1', b'"format":2'), "from a newer erpl"),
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
    moved = min((tmp_path / "ZITEMS" / "half").iterdir())
    staging = only(tmp_path, "state.json").with_name("files")
    staging.mkdir(exist_ok=True)
    shutil.copy(moved, staging / "part-stray.parquet")
    moved.rename(staging / moved.name)
    system.reset_counters()
    assert_same_rows(rows_of(resume(system, tmp_path)), stored)
    assert system.counters["read_calls"] == 0


def failure_in_a_process(system, before, *arguments, **keywords):
    process, pipe = start(system.url, *arguments, before=before, **keywords)
    with pipe:
        error = pipe.recv()
    process.join()
    assert isinstance(error, erpl.ExtractError)
    return str(error)


def test_a_full_disk_loses_nothing(system, connection, tmp_path):
    kept = half_finished(system, tmp_path, "MARA", time_as="time")["rows"]
    no_room = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (4096, 4096))
    assert "Make room" in failure_in_a_process(system, no_room, "MARA", tmp_path, time_as="time")
    system.reset_counters()
    report = connection.extract("MARA", tmp_path, time_as="time")
    assert_same_rows(rows_of(report["MARA"]), system.rows("MARA"))
    assert system.counters["rows_delivered"] <= report["MARA"]["rows"] - kept + 100


def test_a_folder_without_write_permission_is_named_before_any_row_is_read(system):
    # Permissions do not bind root.
    as_a_user = functools.partial(os.setuid, NOBODY) if os.getuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o555)
        message = failure_in_a_process(system, as_a_user, "T000", folder)
    assert folder in message
    assert "Give this user permission" in message
    assert system.counters["read_calls"] == 0
