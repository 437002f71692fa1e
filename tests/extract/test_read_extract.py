"""`erpl.read_extract` gives a table's current rows."""

import shutil
from pathlib import Path

import duckdb
import polars
import pyarrow as pa
import pytest
from lake import add_items
from orders import Orders

import erpl
from erpl.testing import assert_same_rows


def test_runs_count_in_the_order_in_which_they_started_whatever_their_names(system, tmp_path):
    orders, lake = Orders(system), tmp_path / "it's a [lake] *"
    for run in ["scheduled__2026-12-24T01:00:00+00:00", "manual__2026-12-24", "_a/../*", "0"]:
        orders.change(5, run[:10])
        orders.extract(lake, run=run)
        orders.assert_current(lake)


def test_it_is_an_arrow_stream_with_the_sap_metadata(system, connection, tmp_path):
    stored = add_items(system, name="/DMO/ITEMS")
    connection.extract("/DMO/ITEMS", tmp_path)
    reader = erpl.read_extract(tmp_path, " /dmo/items")
    assert isinstance(reader, pa.RecordBatchReader)
    assert reader.schema.equals(connection.scan_table("/DMO/ITEMS").schema, check_metadata=True)
    assert_same_rows(duckdb.sql("SELECT * FROM reader"), stored)
    assert_same_rows(polars.DataFrame(erpl.read_extract(tmp_path, "/DMO/ITEMS")), stored)


def test_an_empty_table_keeps_its_columns(system, connection, tmp_path):
    add_items(system)
    connection.extract("ZITEMS", tmp_path, filter={"DOC": []})
    assert erpl.read_extract(tmp_path, "ZITEMS").read_all().shape == (0, 3)


def test_a_sample_is_never_taken_for_the_table(system, connection, tmp_path):
    stored = add_items(system)
    assert not connection.extract("ZITEMS", tmp_path, max_rows=5)["ZITEMS"]["full"]
    with pytest.raises(erpl.ExtractError, match="max_rows has cut short"):
        erpl.read_extract(tmp_path, "ZITEMS")
    connection.extract("ZITEMS", tmp_path)
    connection.extract("ZITEMS", tmp_path, max_rows=5)
    assert_same_rows(erpl.read_extract(tmp_path, "ZITEMS"), stored)


def test_runs_without_the_key_are_refused(system, tmp_path, caplog):
    orders = Orders(system)
    for _ in range(2):
        orders.extract(tmp_path, columns=["TEXT"])
    assert "lack the key columns ID" in caplog.text
    with pytest.raises(erpl.ExtractError, match="lack the key columns ID"):
        erpl.read_extract(tmp_path, "ZORDERS")


def test_a_wrong_name_is_an_error_that_creates_nothing(tmp_path):
    with pytest.raises(erpl.ExtractError, match="no finished run of MARA"):
        erpl.read_extract(tmp_path, "MARA")
    with pytest.raises(erpl.ExtractError, match="Check the path"):
        erpl.read_extract(tmp_path / "nowhere", "MARA")
    assert not list(tmp_path.iterdir())


def test_a_stray_file_is_left_out_and_a_lost_one_is_an_error(system, tmp_path):
    orders = Orders(system)
    file = Path(orders.extract(tmp_path)["files"][0])
    stray = shutil.copy(file, file.with_name("copy.parquet"))
    with pytest.warns(UserWarning, match="copy.parquet is no file of its run"):
        orders.assert_current(tmp_path)
    stray.unlink()
    reader = erpl.read_extract(tmp_path, "ZORDERS")
    file.unlink()
    for read in (reader.read_all, lambda: erpl.read_extract(tmp_path, "ZORDERS")):
        with pytest.raises(erpl.ExtractError, match=file.name):
            read()


def test_a_flipped_bit_is_an_error(system, tmp_path):
    file = Path(Orders(system).extract(tmp_path)["files"][0])
    content = file.read_bytes()
    for place in range(0, len(content), 97):
        file.write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        with pytest.raises(erpl.ExtractError, match="checksum does not match"):
            erpl.read_extract(tmp_path, "ZORDERS")


def test_two_keys_that_read_as_one_are_not_merged(system, connection, tmp_path):
    for day in ("20240201", "20240301"):
        rows = {"FROM_DAY": ["00000000", "", "20240101"], "DAY": ["20240101", day, "20240201"]}
        system.add_table("ZT", rows, key="FROM_DAY", types=dict.fromkeys(rows, "DATS"))
        connection.extract("ZT", tmp_path, watermark="DAY")
    with pytest.raises(erpl.ExtractError, match="a key that several rows have"):
        erpl.read_extract(tmp_path, "ZT")
