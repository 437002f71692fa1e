"""Rows compare as multisets."""

import math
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
