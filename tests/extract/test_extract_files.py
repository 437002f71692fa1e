"""What a finished extract looks like, and what is refused before it begins."""

import json
from datetime import datetime, timedelta
from pathlib import Path

import duckdb
import polars
import pyarrow.parquet as pq
import pytest
from lake import add_items, half_finished, rows_of

import erpl
from erpl.testing import assert_same_rows


def test_pyarrow_polars_and_duckdb_read_the_folder_as_it_is(system, connection, tmp_path):
    report = connection.extract("mara", tmp_path, run="night", partitions=3, time_as="time")
    folder, stored = tmp_path / "MARA" / "night", system.rows("MARA")
    assert_same_rows(pq.read_table(folder), stored)
    assert_same_rows(polars.read_parquet(folder), stored)
    assert_same_rows(duckdb.read_parquet(str(folder)), stored)
    assert json.loads(json.dumps(report)) == report
    assert (report["MARA"]["rows"], report["MARA"]["key"]) == (stored.num_rows, ["MANDT", "MATNR"])
    assert sorted(map(str, folder.iterdir())) == [str(folder / "_SUCCESS"), *report["MARA"]["files"]]
    assert (folder / "_SUCCESS").read_bytes() == b""


def test_files_are_zstd_keep_the_sap_metadata_and_hold_times_as_text(system, tmp_path):
    system.add_table("ZT", {"ID": ["A"], "AT": ["240000"]}, key="ID", types={"AT": "TIMS"})
    erpl.set_default(system.connect())
    (file,) = erpl.extract("ZT", tmp_path)["ZT"]["files"]
    assert pq.read_metadata(file).row_group(0).column(0).compression == "ZSTD"
    assert pq.read_schema(file).field("AT").metadata[b"sap.type"] == b"TIMS"
    assert pq.read_table(file).to_pylist() == [{"ID": "A", "AT": "24:00:00"}]


def test_a_result_without_rows_keeps_its_columns(system, connection, tmp_path):
    add_items(system)
    rows = rows_of(connection.extract("ZITEMS", tmp_path, filter={"DOC": []})["ZITEMS"])
    assert (rows.num_rows, rows.column_names) == (0, ["DOC", "POS", "AMOUNT"])


def test_half_a_table_lies_only_under_the_state_folder(system, tmp_path):
    add_items(system)
    report = half_finished(system, tmp_path)
    assert (report["finished"], report["files"], report["path"]) == (False, [], None)
    assert [path.name for path in tmp_path.iterdir()] == ["_erpl"]


def test_odd_names_stay_inside_the_folder_and_apart(system, connection, tmp_path):
    stored = add_items(system, 10, "/DMO/FLIGHT")
    runs = ["..", "../../up", "/etc", "manual__2026-12-24T00:00:00+00:00", "a/b", "a~2Fb", "_x", "a=b"]
    for run in runs:
        report = connection.extract("/dmo/flight", tmp_path / "lake", run=run)["/DMO/FLIGHT"]
        assert Path(report["path"]).resolve().parent == tmp_path.resolve() / "lake" / "~2FDMO~2FFLIGHT"
        assert_same_rows(rows_of(report), stored)
    with pytest.raises(erpl.ExtractError, match="is not a table"):
        connection.extract(["..", "../../A:B+C"], tmp_path / "lake")
    assert len(list(tmp_path.rglob("_SUCCESS"))) == len(runs)
    assert [path.name for path in tmp_path.iterdir()] == ["lake"]


def test_an_invalid_value_read_as_null_warns(system, connection, tmp_path):
    system.add_table("ZD", {"ID": ["A"], "DAY": ["20260231"]}, key="ID", types={"DAY": "DATS"})
    with pytest.raises(erpl.ExtractError, match="20260231"):
        connection.extract("ZD", tmp_path)
    with pytest.warns(UserWarning, match="ZD-DAY: 1 value invalid"):
        report = connection.extract("ZD", tmp_path, on_invalid="null")
    assert rows_of(report["ZD"])["DAY"].to_pylist() == [None]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tables": []}, "at least one table"),
        ({"tables": ["T000", "t000"]}, "twice"),
        ({"tables": {"T000": ["MANDT"]}}, "dict of keywords"),
        ({"tables": {"T000": {"deadline": timedelta(1)}}}, "whole extract"),
        ({"tables": {"T000": {"water_mark": "X"}}}, "Use watermark="),
        ({"where": "X = 1"}, "Use filter="),
        ({"path": "ftp://bucket"}, "local folder, s3://"),
        ({"path": Path("s3://bucket")}, "lost a slash"),
        ({"run": ""}, "cannot name a folder"),
        ({"run": 5}, "run is a text"),
        ({"deadline": datetime(2030, 1, 1)}, "with a time zone"),
        ({"since": "2026-01-01"}, "needs a watermark"),
        ({"watermark": "X", "since": "01/02/2026"}, "since is a moment"),
        ({"watermark": "X", "overlap": 15}, "overlap is a timedelta"),
        ({"watermark": "X", "timezone": "Berlin"}, "IANA name"),
        ({"watermark": "X", "max_rows": 5}, "max_rows cannot"),
    ],
)
def test_a_wrong_argument_is_refused_before_any_logon(system, tmp_path, arguments, message):
    with pytest.raises(erpl.ConfigError, match=message):
        system.connect().extract(**{"tables": "T000", "path": tmp_path, **arguments})
    assert (system.counters["logons"], list(tmp_path.iterdir())) == (0, [])
