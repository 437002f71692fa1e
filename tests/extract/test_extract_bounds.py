"""An extract keeps where its pages ended, so that the next run needs no scouts. The file can never do harm."""

import json
import shutil
import zlib

import duckdb
import pyarrow.dataset as ds
import pytest
from calls import calls_on
from lake import add_items, half_finished, rows_of

from erpl.testing import assert_same_rows


@pytest.fixture
def extract(system, tmp_path):
    """Extracts on a new connection, and returns the rows that SAP has skipped."""

    def extract(table="ZITEMS", expected=None, **keywords):
        system.reset_counters()
        with system.connect() as sap:
            report = sap.extract(table, tmp_path, **{"partitions": 4, "package_size": 100, **keywords})
        assert_same_rows(rows_of(report[table]), system.rows(table) if expected is None else expected)
        return system.counters["rows_skipped"]

    return extract


def files(path):
    return sorted(path.glob("_erpl/*/bounds/*"))


def rewrite(file, change):
    """Keeps the checksum right."""
    content = json.loads(file.read_text())
    change(content["state"])
    text = json.dumps(content["state"], sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    file.write_text(json.dumps({**content, "crc32": zlib.crc32(text.encode())}))


def test_the_next_night_needs_no_scouts(system, generation, extract, tmp_path):
    add_items(system, 4000)
    first = extract()
    assert first > 1000
    for night in range(3):
        new = [{"DOC": f"D{doc:05}", "POS": f"{100 + night}", "AMOUNT": "1"} for doc in range(night, 600, 20)]
        system.upsert("ZITEMS", new)
        system.delete("ZITEMS", f"DOC = 'D0020{night}'")
        assert extract() <= first / 4
    (file,) = files(tmp_path)
    assert json.loads(file.read_text())["state"]["rows"] == system.rows("ZITEMS").num_rows


def test_the_file_names_real_keys_and_the_rows_up_to_each(system, extract, tmp_path):
    stored = add_items(system).select(["DOC", "POS"]).to_pylist()
    extract()
    (piece,) = json.loads(files(tmp_path)[0].read_text())["state"]["pieces"]
    assert (piece["index"], piece["rows"]) == (0, 1000)
    assert len(piece["keys"]) >= 9
    assert all(key == list(stored[rows - 1].values()) for rows, key in piece["keys"])


def test_readers_of_the_folder_do_not_see_the_file(system, extract, tmp_path):
    add_items(system)
    extract()
    assert files(tmp_path)
    assert ds.dataset(tmp_path).count_rows() == 1000
    assert duckdb.sql(f"SELECT count(*) FROM '{tmp_path}/**/*.parquet'").fetchall() == [(1000,)]


def test_a_small_table_has_no_file(system, extract, tmp_path):
    add_items(system)
    extract()
    add_items(system, 99)
    extract()
    assert not files(tmp_path)
    extract()
    assert calls_on(system, "ZITEMS") == 2


@pytest.mark.parametrize(
    "content", [b"", b"\xff{", b"[]", b'{"format": 99}', b'{"format": 2, "state": {}}', None]
)
def test_a_file_that_cannot_be_read_is_ignored(system, extract, tmp_path, content):
    add_items(system)
    extract()
    (file,) = files(tmp_path)
    if content is None:
        file.unlink()
        (file / "in the way").mkdir(parents=True)
        assert extract() > 500
        shutil.rmtree(file)
    else:
        file.write_bytes(content)
    assert extract() > 500
    assert extract() <= 100


@pytest.mark.parametrize(
    "key",
    [
        ["D" * 11, "001"],
        ["D00050", "0001"],
        ["D00050", "abc"],
        ["D00050"],
        ["D00050", "001", "X"],
        [],
        ["A|B", "001"],
        ["' OR '1'='", "001"],
        ["D00050", "001"],
    ],
)
def test_an_edited_key_leaves_no_trace_and_changes_no_row(system, generation, extract, tmp_path, key):
    add_items(system)
    extract()

    def change(state):
        state["pieces"][0]["keys"] = [[rows, key] for rows, _ in state["pieces"][0]["keys"]]

    rewrite(files(tmp_path)[0], change)
    extract()


def test_bounds_in_the_wrong_order_change_no_row(system, generation, extract, tmp_path):
    add_items(system)
    extract()

    def change(state):
        rows, keys = zip(*state["pieces"][0]["keys"], strict=True)
        state["pieces"][0]["keys"] = list(zip(rows, reversed(keys), strict=True))

    rewrite(files(tmp_path)[0], change)
    extract()
    assert any(call["rows"] == 1 and not call["skip"] for call in system.calls if call["table"] == "ZITEMS")


def test_a_filter_that_changes_each_night_leaves_few_files(system, extract, tmp_path):
    stored = add_items(system, 300)
    for night in range(40):
        extract(filter=f"DOC <> 'X{night}'", expected=stored)
    assert 1 < len(files(tmp_path)) <= 32


def test_a_resumed_run_leaves_the_bounds_as_they_were(system, extract, tmp_path):
    add_items(system)
    extract()
    before = [file.read_bytes() for file in files(tmp_path)]
    assert 0 < half_finished(system, tmp_path, partitions=1)["rows"] < 1000
    extract()
    assert [file.read_bytes() for file in files(tmp_path)] == before


def test_incremental_runs_leave_the_bounds_to_the_next_full_one(system, extract, tmp_path):
    rows = {"ID": range(2000), "AEDAT": ["20200101"] * 2000}
    system.add_table("ZD", rows, key="ID", types={"ID": "INT4", "AEDAT": "DATS"})
    extract("ZD", watermark="AEDAT")
    before = {file: file.read_bytes() for file in files(tmp_path)}
    extract("ZD", watermark="AEDAT")
    assert {file: file.read_bytes() for file in files(tmp_path)} == before
    assert extract("ZD", watermark="AEDAT", full=True) <= 100


def test_each_of_several_filters_keeps_its_bounds(system, extract):
    stored = add_items(system)
    nights = [[extract(filter=f"DOC <> 'X{code}'", expected=stored) for code in range(12)] for _ in range(2)]
    assert max(nights[1]) <= 100 < min(nights[0])


@pytest.mark.parametrize("columns", [["V"], ["ID", "V"]])
def test_a_key_column_that_is_left_out_is_not_stored(system, extract, tmp_path, columns):
    rows = {"ID": [f"{row:04}" for row in range(1000)], "IBAN": ["SECRET"] * 1000, "V": ["x"] * 1000}
    system.add_table("ZP", rows, key=["ID", "IBAN"])
    skipped = [extract("ZP", system.rows("ZP", columns), columns=columns) for _ in range(2)]
    (text,) = (file.read_text() for file in files(tmp_path))
    assert ("SECRET" in text, '"0' in text.partition("pieces")[2].partition('"read"')[0]) == (
        False,
        "ID" in columns,
    )
    assert (skipped[1] <= 100) == ("ID" in columns)


def test_one_user_never_sends_the_keys_that_another_has_read(system, extract, tmp_path):
    add_items(system)
    first = extract()
    system.add_user("OTHER", "secret")
    system.reset_counters()
    with system.connect(user="OTHER", passwd="secret") as sap:
        sap.extract("ZITEMS", tmp_path, partitions=4, package_size=100)
    assert system.counters["rows_skipped"] > first / 2
