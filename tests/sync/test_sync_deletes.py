"""`deletes="mark"` and `max_deletes`."""

import shutil
from datetime import UTC, datetime

import deltalake
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from copies import STAMPS, changes, data_files, order_id, read_copy

import erpl
from erpl.testing import assert_same_rows

MARK = {"deletes": "mark"}
either_way = pytest.mark.parametrize("hints", [{}, STAMPS], ids=["whole", "hinted"])


def marked(sales):
    """The marked rows by their number, after checking that the others are those of SAP."""
    rows = read_copy(sales.path, "ZHEAD")
    is_marked = pc.field("_erpl_deleted_at").is_valid()
    assert_same_rows(rows.filter(~is_marked).drop_columns("_erpl_deleted_at"), sales.system.rows("ZHEAD"))
    assert len(set(rows["ID"].to_pylist())) == rows.num_rows
    return {int(row["ID"]): row for row in rows.filter(is_marked).to_pylist()}


@either_way
def test_a_marked_row_keeps_its_values_and_its_time_until_it_comes_back(sales, hints):
    sales.write(10, TEXT="last")
    sales.sync_heads(**hints, **MARK)
    sales.delete(10, 20)
    before = datetime.now(UTC)
    report = sales.sync_heads(**hints, **MARK)
    first = marked(sales)
    assert (changes(report), report["rows"], first.keys(), first[10]["TEXT"]) == (
        (0, 0, 2),
        1998,
        {10, 20},
        "last",
    )
    assert before <= first[10]["_erpl_deleted_at"] <= datetime.now(UTC)
    deltalake.DeltaTable(sales.path / "ZHEAD").optimize.compact()
    sales.write(20, TEXT="back")
    sales.delete(30)
    assert changes(sales.sync_heads(**hints, **MARK)) == (1, 0, 1)
    assert (marked(sales).keys(), marked(sales)[10]) == ({10, 30}, first[10])


def test_marked_rows_survive_a_new_schema(sales):
    sales.sync_heads(**MARK)
    sales.delete(10, 20)
    sales.sync_heads(**MARK)
    first = marked(sales)
    sales.write(20)
    sales.delete(30)
    sales.retype("ZZNEW", "CHAR(2)", "X")
    sales.retype("AMOUNT", "DEC(17,4)")
    with pytest.warns(UserWarning, match="made anew"):
        assert changes(sales.sync_heads(**MARK)) == (1, 1997, 1)
    assert (marked(sales).keys(), marked(sales)[10]) == ({10, 30}, first[10] | {"ZZNEW": None})


@pytest.mark.filterwarnings("ignore:.*made anew")
@pytest.mark.parametrize(
    ("column", "value", "sap_type"), [("TEXT", "old", "INT4"), ("AMOUNT", "1.55", "DEC(13,1)")]
)
def test_a_marked_value_that_the_new_type_cannot_hold_stops_the_run(sales, column, value, sap_type):
    sales.write(10, **{column: value})
    sales.sync_heads(**MARK)
    sales.delete(10)
    sales.retype(column, None)
    sales.retype(column, sap_type, "1")
    with pytest.raises(erpl.ExtractError, match=f"deleted rows of ZHEAD cannot be kept: {column}.*new path"):
        sales.sync_heads(**MARK)
    assert read_copy(sales.path, "ZHEAD").num_rows == 2000


def test_users_may_purge_marked_rows(sales):
    sales.sync_heads(**STAMPS, **MARK)
    sales.delete(10, 20)
    sales.sync_heads(**STAMPS, **MARK)
    deltalake.DeltaTable(sales.path / "ZHEAD").delete(f"\"ID\" = '{order_id(10)}'")
    assert not sales.sync_heads(**STAMPS, **MARK)["full"]
    assert marked(sales).keys() == {20}


def test_leaving_mark_out_says_that_the_marked_rows_go(sales):
    sales.sync_heads(**MARK)
    sales.delete(10)
    sales.sync_heads(**MARK)
    with pytest.warns(
        UserWarning, match="deletes has another value|loses 1 rows that were marked"
    ) as warnings:
        sales.sync_heads()
    assert len(warnings) == 2
    sales.assert_equal("ZHEAD")


@either_way
@pytest.mark.parametrize("deletes", ["remove", "mark"])
def test_too_many_deletes_change_nothing_until_they_are_allowed(sales, hints, deletes):
    sales.sync_heads(**hints, deletes=deletes)
    files = data_files(sales.path, "ZHEAD")
    sales.write(3000, TEXT="new")
    sales.delete(*range(0, 2002, 2))
    with pytest.raises(erpl.ExtractError, match=r"delete 1001 of the 2000 rows.*max_deletes=0\.5") as failure:
        sales.sync_heads(**hints, deletes=deletes)
    assert (failure.value.retryable, failure.value.report["ZHEAD"]["deleted"]) == (False, 0)
    assert (data_files(sales.path, "ZHEAD"), deltalake.DeltaTable(sales.path / "ZHEAD").version()) == (
        files,
        0,
    )
    assert changes(sales.sync_heads(**hints, deletes=deletes, max_deletes=0.6)) == (0, 1, 1001)


def test_exactly_the_share_and_any_share_of_a_small_copy_may_go(sales):
    sales.sync_heads()
    sales.delete(*range(0, 2000, 2))
    assert sales.sync_heads()["deleted"] == 1000
    sales.delete(2000)
    sales.sync_heads()
    sales.delete(*range(2002, 3998, 2))
    assert sales.sync_heads()["rows"] == 1


@pytest.mark.filterwarnings("ignore:.*made anew")
def test_a_filter_for_as_many_other_rows_is_stopped_too(sales):
    sales.sync_heads(filter=f"ID < '{order_id(2000)}'")
    with pytest.raises(erpl.ExtractError, match="delete 1000 of the 1000 rows"):
        sales.sync_heads(filter=f"ID >= '{order_id(2000)}'")


def numbered(system, numbers, sap_type="NUMC(6)", added=(), **details):
    rows = {"ID": [str(number) for number in numbers]}
    rows |= {name: ["x"] * len(numbers) for name in ("TEXT", *added)}
    system.add_table("ZT", rows, types={"ID": sap_type}, **{"key": "ID", **details})


def marked_ids(path):
    return sorted(
        map(int, read_copy(path, "ZT").filter(pc.field("_erpl_deleted_at").is_valid())["ID"].to_pylist())
    )


def test_without_a_key_an_insert_does_not_take_the_place_of_a_deleted_row(system, connection, tmp_path):
    for numbers in ([1, 2, 3], [1, 2, 4]):
        numbered(system, numbers, key=None, kind="view")
        report = connection.sync("ZT", tmp_path, **MARK)["ZT"]
    assert (changes(report), marked_ids(tmp_path)) == ((1, 0, 1), [3])


@pytest.mark.filterwarnings("ignore:.*made anew")
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"kind": "view"}, {"kind": "view", "added": ["NEW"]}),
        ({}, {"sap_type": "NUMC(8)"}),
        ({}, {"sap_type": "INT4"}),
    ],
)
def test_a_new_form_of_the_same_rows_deletes_none_but_cannot_hide_a_mass_delete(
    system, connection, tmp_path, before, after
):
    numbered(system, range(1200), **before)
    connection.sync("ZT", tmp_path, **MARK)
    numbered(system, range(1), **after)
    with pytest.raises(erpl.ExtractError, match="delete 1199 of the 1200 rows"):
        connection.sync("ZT", tmp_path, **MARK)
    numbered(system, range(1200), **after)
    assert changes(connection.sync("ZT", tmp_path, **MARK)["ZT"]) == (0, 1200, 0)
    assert marked_ids(tmp_path) == []


@pytest.mark.filterwarnings("ignore:.*made anew")
def test_appended_rows_are_neither_marked_nor_a_cover_for_a_mass_delete(system, connection, tmp_path):
    numbered(system, range(1200))
    connection.sync("ZT", tmp_path, **MARK)
    deltalake.write_deltalake(
        tmp_path / "ZT",
        pa.Table.from_pylist([{"ID": "999999"}], read_copy(tmp_path, "ZT").schema),
        mode="append",
    )
    numbered(system, range(2000, 3200))
    with pytest.raises(erpl.ExtractError, match="delete 1200 of the 1200 rows"):
        connection.sync("ZT", tmp_path, **MARK)
    numbered(system, range(1, 1200))
    connection.sync("ZT", tmp_path, **MARK)
    assert marked_ids(tmp_path) == [0]


def test_marked_rows_outlive_the_log_and_their_loss_is_told(system, connection, tmp_path):
    for first in range(2):
        numbered(system, range(first, 10))
        connection.sync("ZT", tmp_path, **MARK)
    shutil.rmtree(tmp_path / "ZT" / "_delta_log")
    connection.sync("ZT", tmp_path, **MARK)
    assert marked_ids(tmp_path) == [0]
    for file in (tmp_path / "ZT").glob("*.parquet"):
        file.unlink()
    with pytest.warns(UserWarning, match="made anew|Some deleted rows of ZT are lost") as warnings:
        connection.sync("ZT", tmp_path, **MARK)
    assert len(warnings) == 2
