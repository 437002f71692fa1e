"""A copy without hints: its rows, its types, its schema, and what it refuses."""

import json
import re
from datetime import UTC, date, datetime
from decimal import Decimal

import deltalake
import polars as pl
import pyarrow as pa
import pytest
from copies import STAMPS, Sales, changes, data_files, read_copy

import erpl
from erpl.testing import assert_same_rows


@pytest.mark.parametrize("package_size", [None, 97])
def test_each_run_makes_the_copy_equal_and_reports_the_changes(generation, sales, package_size):
    first = sales.sync_heads(package_size=package_size, partitions=3)
    assert (changes(first), first["rows"], first["version"], first["full"]) == ((2000, 0, 0), 2000, 0, True)
    sales.assert_equal("ZHEAD")
    for number in (1, 1001, 9000):
        sales.write(number, seen=False)
    sales.write(500, seen=False, TEXT="new")
    sales.delete(0, 2, 3998, *range(1000, 1400, 2))
    second = sales.sync_heads(package_size=package_size, partitions=3)
    assert (changes(second), second["rows"], second["version"]) == ((3, 1, 203), 1800, 1)
    assert json.loads(json.dumps(second)) == second
    assert (second["finished"], second["error"], second["missed"]) == (True, None, 0)
    sales.assert_equal("ZHEAD")
    assert read_copy(sales.path, "ZHEAD", version=0).num_rows == 2000


@pytest.mark.parametrize("hints", [{}, STAMPS])
def test_a_run_without_changes_writes_no_data_file(sales, hints):
    sales.sync_heads(**hints)
    before = data_files(sales.path, "ZHEAD")
    assert changes(sales.sync_heads(**hints)) == (0, 0, 0)
    assert data_files(sales.path, "ZHEAD") == before


def test_other_readers_get_awkward_names_and_extreme_values(system, connection, tmp_path):
    types = {
        "ID": "RAW(4)",
        "/BIC/ZAMT": "DEC(23,2)",
        "DAY": "DATS",
        "AT": "TIMS",
        "STAMP": "UTCLONG",
        "SMALL": "INT1",
    }
    types |= {"BIG": "INT8", "RATIO": "FLTP", "NOTE": "STRING"}
    last = datetime(9999, 12, 31, 23, 59, 59, 999999, UTC)
    largest = Decimal("9" * 21 + ".99")
    rows = [
        [b"\0\0\0\1", largest, date(9999, 12, 31), "235959", last, 255, 2**63 - 1, 0.1, "ä\n😀"],
        [b"\xff\0\0\0", -largest, date(1, 1, 1), "000000", None, 0, -(2**63), -1e300, ""],
    ]
    rows = [dict(zip(types, row, strict=True)) for row in rows]
    system.add_table("/BIC/AZ00", rows, key="ID", types=types)
    path = connection.sync("/bic/az00", tmp_path)["/BIC/AZ00"]["path"]
    system.upsert("/BIC/AZ00", [rows[1] | {"NOTE": "new"}])
    assert changes(connection.sync("/BIC/AZ00", tmp_path)["/BIC/AZ00"]) == (0, 1, 0)
    expected = [rows[0] | {"AT": "23:59:59"}, rows[1] | {"AT": "00:00:00", "NOTE": "new"}]
    assert deltalake.DeltaTable(path).to_pyarrow_dataset().to_table().sort_by("ID").to_pylist() == expected
    assert pl.read_delta(path).sort("ID").to_dicts() == expected
    assert pl.scan_delta(path).filter(pl.col("/BIC/ZAMT") > 0).collect().height == 1
    assert deltalake.DeltaTable(path).protocol().min_reader_version == 1


def test_an_empty_table_has_its_columns_and_can_fill(system, connection, tmp_path):
    system.add_table("ZEMPTY", pa.table({"ID": pa.array([], pa.string())}), key="ID", types={"ID": "CHAR(2)"})
    assert connection.sync("ZEMPTY", tmp_path)["ZEMPTY"]["rows"] == 0
    assert read_copy(tmp_path, "ZEMPTY").column_names == ["ID"]
    system.upsert("ZEMPTY", {"ID": ["A"]})
    connection.sync("ZEMPTY", tmp_path)
    assert read_copy(tmp_path, "ZEMPTY").to_pydict() == {"ID": ["A"]}


@pytest.mark.parametrize("key", [None, "A"])
def test_rows_that_repeat_are_kept_as_often_as_sap_has_them(generation, system, connection, tmp_path, key):
    for texts in ("xxxyyz", "xxyyyyw", "xw", "xxxxxw"):
        rows = {"A": [text for text in texts for _ in range(2)], "B": ["1", "2"] * len(texts)}
        system.add_table("ZVIEW", rows, key=key, kind="view")
        connection.sync("ZVIEW", tmp_path)
        assert_same_rows(read_copy(tmp_path, "ZVIEW"), pa.table(rows))


def test_missing_key_columns_are_added_in_front(sales):
    sales.sync({"ZITEM": {"columns": ["TEXT", "POS"]}})
    sales.assert_equal("ZITEM", columns=["ID", "TEXT", "POS"])


@pytest.mark.parametrize(
    ("column", "sap_type"),
    [("ZZNEW", "CHAR(2)"), ("TEXT", None), ("AMOUNT", "DEC(17,4)"), ("TEXT", "CHAR(40)")],
)
def test_a_change_in_the_dictionary_gives_a_copy_with_the_new_schema(sales, column, sap_type):
    sales.sync_heads(**STAMPS)
    sales.retype(column, sap_type, "X")
    sales.delete(4)
    with pytest.warns(UserWarning, match="made anew, because its columns have changed in SAP"):
        report = sales.sync_heads(**STAMPS)
    assert (report["full"], report["version"], changes(report)) == (True, 1, (0, 1999, 1))
    assert read_copy(sales.path, "ZHEAD").schema.types == sales.system.rows("ZHEAD").schema.types
    sales.assert_equal("ZHEAD")
    assert not sales.sync_heads(**STAMPS)["full"]


@pytest.mark.parametrize(
    "keywords", [{"columns": ["ID", "TEXT"]}, {"filter": "ID < '00003000'"}, {"as_text": ["AMOUNT"]}]
)
def test_other_keywords_give_a_copy_of_what_they_select(sales, keywords):
    sales.sync_heads(**STAMPS)
    with pytest.warns(UserWarning, match=f"because {next(iter(keywords))} has another value"):
        assert sales.sync_heads(**STAMPS, **keywords)["full"]
    with sales.system.connect() as sap:
        assert_same_rows(read_copy(sales.path, "ZHEAD"), sap.read_table("ZHEAD", **keywords))


def test_another_hint_reads_everything_once(sales):
    sales.sync_heads(**STAMPS)
    assert [sales.sync_heads(watermark="CREATED")["full"] for _ in range(2)] == [True, False]


def test_another_client_may_replace_a_copy_only_if_asked(system, tmp_path):
    system.add_user("OTHER", "secret", client="200")
    system.add_table(
        "ZT", {"MANDT": ["001", "200"], "ID": ["A", "B"]}, key=["MANDT", "ID"], types={"MANDT": "CLNT"}
    )
    with system.connect() as sap:
        sap.sync("ZT", tmp_path)
    with system.connect(client="200", user="OTHER", passwd="secret") as sap:
        with pytest.raises(
            erpl.ExtractError, match=r"is a copy of \w+ client 001, and this is \w+ client 200"
        ):
            sap.sync("ZT", tmp_path)
        assert read_copy(tmp_path, "ZT")["ID"].to_pylist() == ["A"]
        sap.sync("ZT", tmp_path, full=True)
    assert read_copy(tmp_path, "ZT")["ID"].to_pylist() == ["B"]


def test_an_empty_table_that_s4hana_has_retired_says_so(system, connection, tmp_path):
    system.add_table(
        "VBUK", pa.table({"VBELN": pa.array([], pa.string())}), key="VBELN", types={"VBELN": "CHAR(10)"}
    )
    with pytest.warns(UserWarning, match="S/4HANA no longer fills that table.*VBAK"):
        connection.sync("VBUK", tmp_path)


def test_one_tables_failure_leaves_the_others_done(sales):
    with pytest.raises(erpl.ExtractError, match="The sync has finished 1 of 2 tables") as failure:
        sales.sync(["ZNONE", "ZHEAD"])
    assert [table["finished"] for table in failure.value.report.values()] == [False, True]
    assert not failure.value.retryable
    sales.assert_equal("ZHEAD")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"max_rows": 5}, "Use filter, not max_rows"),
        ({"paging": "offsets"}, "compared by key ranges"),
        ({"time_as": "time"}, "no type for a time of day"),
        ({"since": "2026-01-01"}, "no keyword since=.*use filter"),
        ({"folows": "VBAK"}, "Use follows= instead"),
        ({"follows": "ZHEAD"}, "lead in a circle"),
        ({"follows": "VBAK"}, "follows VBAK, which is not among the tables"),
        ({"follows": ["A", "B"]}, "follows is one name"),
        ({"recheck": -1}, "recheck"),
        ({"on_missed": "ignore"}, "'reread' or 'mend'"),
        ({"deletes": True}, "'remove' or 'mark'"),
        ({"max_deletes": 50}, "a share from 0 to 1"),
        ({"max_deletes": float("nan")}, "a share from 0 to 1"),
        ({"timezone": "Berlin"}, "IANA"),
    ],
)
def test_a_wrong_keyword_is_refused_before_the_logon(sales, keywords, message):
    with pytest.raises(erpl.ConfigError, match=message):
        sales.sync({"ZHEAD": keywords})
    assert sales.system.counters["logons"] == 0


def test_a_key_range_that_has_outgrown_its_page_is_finished_before_far_ones_begin(sales):
    """Its old entries stay in memory until then."""
    sales.sync_heads(package_size=50)
    for number in range(1, 4000, 20):
        sales.write(number)
    sales.sync_heads(package_size=50, partitions=2)
    starts = [
        re.search(r"ID >=? '(\d+)'", " ".join(call["where"]))
        for call in sales.system.calls
        if call["table"] == "ZHEAD"
    ]
    starts = [int(start[1]) for start in starts if start]
    assert len(starts) > 60
    assert all(start > max(starts[: index + 1]) - 2000 for index, start in enumerate(starts))


def test_a_full_run_reads_the_known_ranges_and_their_remainders_with_no_other_call(system, tmp_path):
    sales, pace = Sales(system, tmp_path), {"partitions": 8, "package_size": 100}
    sales.sync_heads(**pace)
    for number in range(1, 3600, 100):
        sales.write(number)
    sales.sync_heads(**pace)
    sales.assert_equal("ZHEAD")
    counts = [call["count"] for call in system.calls if call["table"] == "ZHEAD" and not call["no_data"]]
    assert len(counts) <= 42
    assert counts.count(1) <= 1, "only the table's end is worth a scout"
