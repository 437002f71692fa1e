"""`deletes="mark"` and `max_deletes`."""

from datetime import UTC, datetime

import deltalake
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
