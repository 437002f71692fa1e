"""Rows compare as multisets."""

import math
from datetime import time
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pytest

import erpl
from erpl.testing import assert_same_rows


def test_one_window_dropped_and_another_repeated_is_caught(system):
    stored = system.rows("BKPF", max_rows=400)
    first, second, third, fourth = (stored.slice(start, 100) for start in range(0, 400, 100))
    comparison = erpl.compare(pa.concat_tables([fourth, first, third, third]), stored)
    assert not comparison.equal
    assert comparison.only_left.equals(third)
    assert comparison.only_right.equals(second)
    assert erpl.compare(pa.concat_tables([fourth, second, first, third]), stored).equal


def test_repeats_nulls_and_nans_count():
    left = pa.table({"A": [None, "", "", "x"], "F": [math.nan, 1.0, 1.0, None]})
    assert erpl.compare(left, left.take([3, 2, 1, 0])).equal
    comparison = erpl.compare(left, left.take([0, 0, 1, 3]))
    assert (comparison.only_left["A"].to_pylist(), comparison.only_right["A"].to_pylist()) == ([""], [None])


def test_frames_scans_and_other_column_orders_compare_by_value(system, connection):
    stored = system.rows("BKPF", max_rows=50)
    scan = connection.scan_table("BKPF", max_rows=50)
    for other in (pl.DataFrame(stored), stored.select(stored.column_names[::-1]), stored.to_reader()):
        assert_same_rows(scan, other)


@pytest.mark.parametrize(
    ("right", "words"),
    [({"B": [Decimal(1)]}, "columns differ"), ({"A": ["1"]}, "Column A is"), ({"A": [1.0]}, "Column A is")],
)
def test_other_columns_match_no_row(right, words):
    left = pa.table({"A": [Decimal(1)]})
    with pytest.raises(AssertionError, match=words):
        assert_same_rows(left, pa.table(right))
    assert not erpl.compare(left.slice(0, 0), pa.table(right).slice(0, 0)).equal


def test_a_failed_assertion_shows_the_rows():
    with pytest.raises(AssertionError) as raised:
        assert_same_rows(pa.table({"ID": ["a", "b\x1b"], "N": [1, 2]}), pa.table({"ID": ["a"], "N": [1]}))
    assert str(raised.value) == "The rows differ.\n1 only on the left:\n  ID       N\n  'b\\x1b'  2"


def test_what_is_no_table_is_refused():
    with pytest.raises(erpl.ConfigError, match="not int"):
        erpl.compare(1, 2)


def test_with_a_key_the_report_names_each_key_and_the_columns_that_differ():
    left = pa.table({"A": [1.5, 2.0, float("nan"), 4.0], "B": list("wxyz"), "ID": [4, 3, 2, None]})
    right = pa.table({"ID": [5, 4, 3, 2], "B": list("vwXY"), "A": [0.0, 1.5, 2.5, float("nan")]})
    with pytest.raises(AssertionError) as failure:
        assert_same_rows(left, right, key="id")
    assert str(failure.value).splitlines()[2:] == [
        "  ID = None: 1 row only on the left",
        "  ID = 2: B is 'y' on the left and 'Y' on the right",
        "  ID = 3: A is 2.0 on the left and 2.5 on the right; B is 'x' on the left and 'X' on the right",
        "  ID = 5: 1 row only on the right",
    ]
    assert erpl.compare(left, right, key=["ID"]).only_left.column_names == left.column_names


def test_ignored_columns_do_not_count_on_either_side():
    left, right = pa.table({"ID": [1], "AT": [1], "LOADED": [1]}), pa.table({"ID": [1], "AT": [2]})
    assert_same_rows(left, right, ignore=["at", "LOADED"])
    assert not erpl.compare(left, right, ignore="LOADED")
    for keyword in ("key", "ignore"):
        with pytest.raises(erpl.ConfigError, match=f"{keyword} names 'NOPE'"):
            erpl.compare(left, right, **{keyword: "NOPE"})


def test_a_time_equals_its_text():
    times = pa.table({"AT": [time(0), time(9, 5, 10), time.max, None, time(1, 0, 0, 500_000)]})
    texts = pa.table({"AT": ["00:00:00", "09:05:10", "24:00:00", None, "01:00:00"]})
    for left, right in [(times, texts), (texts, times)]:
        assert_same_rows(left[:4], right[:4])
        comparison = erpl.compare(left[:4], right[:2])
        assert comparison.only_left.equals(left.take([3, 2]))
        assert erpl.compare(left, right).only_right.equals(right[4:])
