"""`between`, `like`, and a table of keys among other conditions."""

from datetime import date

import pandas as pd
import pyarrow as pa
import pytest

import erpl

JUNE = date(2026, 6, 1), date(2026, 6, 30)
KEYS = pa.table({"CARRID": ["LH", "AA"], "CONNID": [400, 17]})


def in_keys(row):
    return (row["CARRID"], row["CONNID"]) in {("LH", "0400"), ("AA", "0017")}


@pytest.mark.parametrize(
    ("filter", "keeps"),
    [
        ([("FLDATE", "between", JUNE)], lambda row: row["FLDATE"].month == 6),
        (("FLDATE", "BETWEEN", "2026-06-05", "05.07.2026"), lambda row: row["FLDATE"].month in (6, 7)),
        ([("PLANETYPE", "like", "a3_0%")], lambda row: row["PLANETYPE"][:4] in ("A340", "A380")),
        (
            [[("CONNID", "between", [2, 17])], [("CARRID", "like", "%F")]],
            lambda row: int(row["CONNID"]) <= 17 or row["CARRID"] == "QF",
        ),
        ([KEYS, ("FLDATE", "between", JUNE)], lambda row: in_keys(row) and row["FLDATE"].month == 6),
        ([("PRICE", ">", 500), KEYS.to_pandas()], lambda row: in_keys(row) and row["PRICE"] > 500),
        (
            [[KEYS, pd.DataFrame({"CARRID": ["LH", "QF"]})]],
            lambda row: in_keys(row) and row["CARRID"] == "LH",
        ),
    ],
)
def test_they_select_the_stored_rows(system, connection, filter, keeps):
    expected = [row for row in system.rows("SFLIGHT").to_pylist() if keeps(row)]
    assert connection.read_table("SFLIGHT", filter=filter).to_pylist() == expected != []


def test_a_pattern_stays_text(system, connection):
    system.add_table("ZT", {"A": ["10%", "100", "O'N", "#1"]}, key="A", types={"A": "CHAR(20)"})
    for pattern, found in [("%#%", ["10%"]), ("O'%", ["O'N"]), ("%' OR A <> '", []), ("##%", ["#1"])]:
        assert connection.read_table("ZT", filter=[("A", "like", pattern)])["A"].to_pylist() == found


@pytest.mark.parametrize(
    ("filter", "message"),
    [
        ([("FLDATE", "between", JUNE[::-1])], "lower value first"),
        ([("FLDATE", "between", set(JUNE))], "a pair"),
        ([("FLDATE", "between", JUNE[0])], "a pair"),
        ([("FLDATE", "between", (None, JUNE[1]))], "no order"),
        ({"FLDATE": ("between", *JUNE)}, "only for equality"),
        ([("CARRID", "like", ["A%", "L%"])], "one pattern"),
        ([("CARRID", "like", "L*")], "wildcard"),
        ([[KEYS], [("CARRID", "=", "QF")]], "several alternatives"),
    ],
)
def test_mistakes_are_named(connection, filter, message):
    with pytest.raises(erpl.FilterError, match=message):
        connection.read_table("SFLIGHT", filter=filter)
