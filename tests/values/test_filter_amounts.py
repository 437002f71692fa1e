"""With `currency="actual"`, a filter on amounts selects by what the read returns."""

import itertools
import operator
from decimal import Decimal

import pyarrow as pa
import pytest

import erpl

# What a stored 1.00 is worth. The simulator's TCURX lists the first three.
FACTORS = {"JPY": 100, "KWD": Decimal("0.1"), "USDN": Decimal("0.001"), "EUR": 1, "": 1, None: 1}
AMOUNTS = ["-999.99", "-6.00", "0", "0.01", "5.99", "6.00", "6.01", "600.00", "999.99", None]
ROWS = list(itertools.product(AMOUNTS, FACTORS))
ACTUAL = [Decimal(amount or 0) * FACTORS[currency] for amount, currency in ROWS]
COMPARISONS = {"=": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


@pytest.fixture
def found(system, connection):
    amounts, currencies = zip(*ROWS, strict=True)
    types = {"AMT": {"type": "CURR(7,2)", "reference": "WAERS"}, "WAERS": "CUKY"}
    system.add_table(
        "ZA", {"ID": range(len(ROWS)), "AMT": amounts, "WAERS": currencies}, key="ID", types=types
    )

    def found(filter, **keywords):
        table = connection.read_table("ZA", columns=["ID"], filter=filter, currency="actual", **keywords)
        return sorted(table["ID"].to_pylist())

    return found


def where(is_wanted):
    return [at for at, amount in enumerate(ACTUAL) if is_wanted(amount)]


def test_every_comparison_is_with_the_actual_amount(generation, found):
    bounds = ["600", "599.5", "-600", "-599.5", "0.6", "0.00001", "0", "99999", "9999999", "-9999999"]
    for (symbol, name), bound in itertools.product(COMPARISONS.items(), bounds):
        expected = [at for at, amount in enumerate(ACTUAL) if getattr(operator, name)(amount, Decimal(bound))]
        assert found([("AMT", symbol, Decimal(bound))]) == found(f"AMT {symbol} {bound}") == expected, bound


def test_lists_and_tables_of_keys_hold_actual_amounts(generation, found):
    assert found({"AMT": [600, 0]}) == where(lambda amount: amount in (600, 0))
    assert found([("AMT", "not in", [600, 0])]) == where(lambda amount: amount not in (600, 0))
    assert found(pa.table({"AMT": [600, 600], "WAERS": ["JPY", "KWD"]})) == [ROWS.index(("6.00", "JPY"))]


def test_a_list_of_actual_amounts_may_be_longer_than_a_call(modern, found):
    many = range(-600, 8000, 3)
    assert found({"AMT": many}) == where(lambda amount: amount in many)


def test_an_amount_that_is_read_as_text_is_compared_as_stored(found):
    assert found({"AMT": 6}, as_text=["amt"]) == [at for at, row in enumerate(ROWS) if row[0] == "6.00"]


@pytest.mark.parametrize(
    ("sap_type", "words"),
    [
        ({"type": "CURR(13,2)", "reference": "T001.WAERS"}, "T001-WAERS"),
        ({"type": "CURR(13,3)", "reference": "WAERS"}, "3 decimals"),
        ({"type": "CURR(13,0)", "reference": "WAERS"}, "0 decimals"),
    ],
)
def test_an_amount_that_cannot_be_scaled_is_refused_in_the_columns_and_in_the_filter(
    system, connection, sap_type, words
):
    rows = {"ID": [1, 2], "AMT": ["1", "0"], "WAERS": ["JPY", "JPY"]}
    system.add_table("ZA", rows, key="ID", types={"AMT": sap_type, "WAERS": "CUKY"})
    for keywords in ({}, {"columns": ["ID"], "filter": "AMT > 50"}):
        with pytest.raises(erpl.ConfigError, match=words):
            connection.read_table("ZA", currency="actual", **keywords)
    assert connection.read_table("ZA", columns=["ID"], filter="AMT > 0", currency="actual").num_rows == 1
