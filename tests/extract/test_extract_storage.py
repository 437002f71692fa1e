"""Only the files that a run's state names are published, and the state does not grow with the filter."""

import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from calls import before_each_call
from lake import add_items, half_finished, rows_of
from orders import Orders

import erpl
from erpl.testing import assert_same_rows


@pytest.mark.parametrize(
    "name",
    ["files/copy.parquet", "files/more/a.parquet", "files/part-00000-0000000a.parquet", "notes.parquet"],
)
def test_a_stray_file_among_an_unfinished_run_is_set_aside(system, connection, tmp_path, name):
    stored = add_items(system)
    half_finished(system, tmp_path, run="a")
    own = next(tmp_path.rglob("*.parquet"))
    (own.parents[1] / name).parent.mkdir(exist_ok=True)
    shutil.copy(own, own.parents[1] / name)
    shutil.copy(own, own.with_name(own.name.replace("00000", "00009", 1)))
    with pytest.warns(UserWarning, match=f"moved to .*strays/a/{name}"):
        assert_same_rows(rows_of(connection.extract("ZITEMS", tmp_path, run="a")["ZITEMS"]), stored)
    assert (tmp_path / "_erpl" / "ZITEMS" / "strays" / "a" / name).exists()


def test_a_run_is_not_finished_while_its_folder_holds_a_stray_file(system, connection, tmp_path):
    stored = add_items(system)
    half_finished(system, tmp_path, run="a")
    stray = tmp_path / "ZITEMS" / "a" / "copy.parquet"
    stray.parent.mkdir(parents=True)
    for _unfinished_then_finished in range(2):
        pq.write_table(stored, stray)
        with pytest.raises(erpl.ExtractError, match=f"{stray} is no file of run"):
            connection.extract("ZITEMS", tmp_path, run="a")
        stray.unlink()
        assert_same_rows(rows_of(connection.extract("ZITEMS", tmp_path, run="a")["ZITEMS"]), stored)


def test_state_that_another_process_has_written_is_not_overwritten(system, connection, tmp_path):
    add_items(system)
    half_finished(system, tmp_path, run="a")
    state = next(tmp_path.rglob("state.json"))
    theirs = state.read_bytes()
    before_each_call(system, "ZITEMS", lambda call: state.write_bytes(theirs))
    with pytest.raises(erpl.ExtractError, match="taken over this run"):
        connection.extract("ZITEMS", tmp_path, run="a")
    assert state.read_bytes() == theirs


def test_state_holds_a_digest_and_a_filter_is_stored_once_while_a_run_needs_it(system, tmp_path):
    orders = Orders(system)
    keys = pa.table({"ID": [f"{number:04}" for number in range(10_000)]})
    for night in range(3):
        orders.extract(tmp_path, filter=keys, run=str(night))
    assert all(file.stat().st_size < 1500 for file in tmp_path.rglob("*.json"))
    (filter,) = tmp_path.rglob("*.json.gz")
    shutil.rmtree(tmp_path / "ZORDERS")
    orders.extract(tmp_path, watermark=None)
    assert not filter.exists()


def test_a_checkpoint_does_not_grow_with_the_filter(system, connection, tmp_path):
    stored = add_items(system)
    keys = {"DOC": [f"D{number:05}" for number in range(50_000)]}
    assert half_finished(system, tmp_path, filter=keys)["rows"]
    assert next(tmp_path.rglob("state.json")).stat().st_size < 2000
    assert_same_rows(rows_of(connection.extract("ZITEMS", tmp_path, filter=keys)["ZITEMS"]), stored)


def test_nulled_values_count_over_all_attempts(system, connection, tmp_path):
    days = ["20260231"] * 20 + ["20260101"] * 980
    system.add_table("ZD", {"ID": range(1000), "DAY": days}, key="ID", types={"DAY": "DATS"})
    with pytest.warns(UserWarning, match="read as null"):
        assert half_finished(system, tmp_path, "ZD", on_invalid="null")["nulled"] == {"DAY": 20}
    report = connection.extract("ZD", tmp_path)["ZD"]
    assert (report["nulled"], rows_of(report)["DAY"].null_count) == ({"DAY": 20}, 20)
    assert json.loads(json.dumps(report)) == report


def test_rows_that_vanish_between_their_calls_are_counted(system, connection, tmp_path):
    system._configure(generation="classic")
    texts = {f"T{number}": ["x"] * 10 for number in range(4)}
    system.add_table("ZW", {"ID": range(10), **texts}, key="ID", types=dict.fromkeys(texts, "CHAR(200)"))
    before_each_call(system, "ZW", lambda call: call == 1 and system.delete("ZW", "ID < 3"))
    report = connection.extract("ZW", tmp_path, filter="T0 = 'x'")["ZW"]
    assert (report["rows"], report["vanished"]) == (7, 3)


def test_the_footer_tells_spark_3_the_calendar(connection, tmp_path):
    (file,) = connection.extract("T000", tmp_path)["T000"]["files"]
    assert pq.read_metadata(file).metadata[b"org.apache.spark.version"] == b"3.0.0"


def test_a_run_that_was_moved_away_for_a_while_can_be_restored(system, tmp_path):
    orders, read = Orders(system), {"filter": "TEXT <> 'x'"}
    for run in "ab":
        orders.extract(tmp_path, run=run, **read)
    (tmp_path / "ZORDERS" / "b").rename(tmp_path / "away")
    orders.extract(tmp_path, watermark=None, max_rows=1)
    (tmp_path / "away").rename(tmp_path / "ZORDERS" / "b")
    orders.assert_current(tmp_path)


def test_a_kill_just_after_the_record_leaves_no_unfinished_run(system, tmp_path):
    orders = Orders(system)
    orders.extract(tmp_path, run="a")
    state = tmp_path / "_erpl/ZORDERS/unfinished/a/state.json"
    state.parent.mkdir()
    shutil.copy(tmp_path / "_erpl/ZORDERS/finished/a.json", state)
    (tmp_path / "_erpl/ZORDERS/latest.json").unlink()
    assert (orders.extract(tmp_path)["full"], state.exists()) == (False, False)
