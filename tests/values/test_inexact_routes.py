"""A value that its route rounds or converts is exact all the same, or an error."""

import datetime
from decimal import Decimal

import pytest
from calls import calls_on

import erpl
from erpl.testing import assert_same_rows

EXITS = {
    name: {"type": sap_type, "conversion_exit": "ZEXIT"}
    for name, sap_type in [("I", "INT4"), ("F", "FLTP"), ("U", "UTCLONG")]
}
MOMENT = datetime.datetime(2026, 1, 2, 3, 4, 5, 123456, datetime.UTC)


@pytest.mark.parametrize("keywords", [{}, {"package_size": 3}, {"max_rows": 8}])
def test_floats_that_classic_shows_whole_are_exact(classic, read_column, keywords):
    floats = [0.0, 1.5, -0.1, 1e22, 1234.56789, 1.5, 5e-324, 0.0]
    assert read_column("FLTP", floats, **keywords).to_pylist() == floats
    decimals = ["0", "1.25", "-1234567.891", "100.00"]
    assert read_column("DECFLOAT16", decimals, **keywords).to_pylist() == decimals


def test_floats_cost_one_more_call_and_zeros_none(system, classic, read_column):
    for values, calls in (([0.0, None], 1), ([0.5, 2.25, 0.0], 2)):
        system.reset_counters()
        assert read_column("FLTP", values, filter={"ID": range(9)}).to_pylist() == [it or 0 for it in values]
        assert calls_on(system, "ZT") == calls


@pytest.mark.parametrize(
    ("sap_type", "value", "exact"),
    [("FLTP", 1 / 3, 0.5), ("FLTP", 0.1 + 0.2, 0.3), ("DECFLOAT16", "1.000000000000001", "1")],
)
def test_a_float_that_classic_has_rounded_is_invalid(classic, read_column, sap_type, value, exact):
    with pytest.raises(erpl.DataError, match="ZT-V in the row with ID = '02' was rounded") as raised:
        read_column(sap_type, [exact, value])
    assert float(raised.value.raw) == pytest.approx(float(value), 1e-9)
    with pytest.warns(UserWarning, match="ZT-V: 1 value rounded by SAP, and read as null"):
        assert read_column(sap_type, [exact, value], on_invalid="null").to_pylist() == [exact, None]


def test_the_error_lists_all_such_columns_and_its_way_out_works(system, classic, connection):
    system.add_table("ZF", {"ID": ["1"], "F": [1 / 3], "N": [7], "G": [2 / 3], "H": [0.5]}, key="ID")
    with pytest.raises(erpl.DataError, match=r'F, G, H\..*2246160.*as_text=\["F", "G", "H"\].*on_invalid'):
        connection.read_table("ZF")
    assert connection.read_table("ZF", as_text=["F", "G", "H"])["F"].to_pylist() == ["3.3333333333E-01"]
    with pytest.warns(UserWarning, match="rounded"):
        row = connection.read_table("ZF", on_invalid="null").to_pylist()[0]
    assert (row["F"], row["G"], row["H"]) == (None, None, 0.5)


def test_equal_looking_rows_of_a_view_do_not_vouch_for_each_other(system, classic, connection):
    system.add_table("ZV", {"F": [0.3, 0.1 + 0.2]}, kind="view")
    with pytest.raises(erpl.DataError, match="rounded"):
        connection.read_table("ZV")
    system.add_table("ZV", {"F": [0.3, 0.3]}, kind="view")
    assert connection.read_table("ZV")["F"].to_pylist() == [0.3, 0.3]


@pytest.mark.parametrize("other", ["CHAR(10)", "CHAR(600)", "STRING"])
@pytest.mark.parametrize("package_size", [None, 2])
def test_no_conversion_exit_changes_a_value(system, modern, connection, other, package_size):
    columns = {"I": [3600, -(2**31), 59, 0, 1], "F": [1.23456, 0.0, 0.0001, 7.0, 2.5], "U": [MOMENT] * 5}
    rows = {"ID": list("12345"), **columns, "S": list("abcde")}
    system.add_table("ZE", rows, key="ID", types={**EXITS, "S": other})
    assert connection.read_table("ZE", package_size=package_size).to_pydict() == rows


def test_a_float_with_an_exit_that_data_rounds_is_invalid(modern, read_column):
    with pytest.raises(
        erpl.DataError, match=r"rounded by SAP, because ET_DATA would run its conversion exit"
    ):
        read_column(EXITS["F"], [1 / 3])


def test_a_key_with_an_exit_pages_exactly_or_is_refused(system, modern, connection):
    rows = {"I": list(range(0, 500, 7)), "T": ["x"] * 72, "S": ["y"] * 72}
    system.add_table("ZE", rows, key="I", types={"I": EXITS["I"], "S": "STRING"})
    for columns in (["I", "T"], ["S"]):
        assert_same_rows(
            connection.read_table("ZE", columns=columns, package_size=5), system.rows("ZE", columns)
        )
    with pytest.raises(erpl.DataError, match="change I by a conversion exit"):
        connection.read_table("ZE")


def test_a_long_raw_gets_no_advice_that_cannot_work(system, generation, connection):
    for length in (300, 1000):
        row = {"ID": "1", "LEN": str(length), "V": bytes(length)}
        system.add_table("ZL", [row], key="ID", types={"LEN": "INT2", "V": f"LRAW({length})"})
        with pytest.raises(erpl.DataError, match="more than 127 bytes") as raised:
            connection.read_table("ZL")
        assert "SAPDS" not in str(raised.value)
        assert "2246160" not in str(raised.value)


def test_the_databases_own_dates_and_times_read_like_the_others(system, generation, connection):
    rows = {
        "D": ["00000000", "20240229", "99991231"],
        "T": ["000000", "120001", "235959"],
        "N": ["1", "2", "3"],
    }
    system.add_table("ZN", rows, key=["D", "T"], types={"D": "DATN", "T": "TIMN", "N": "DEC(3,0)"})
    assert connection.read_table("ZN", package_size=1).sort_by("N").to_pydict() == {
        "D": [None, datetime.date(2024, 2, 29), datetime.date.max],
        "T": [datetime.time(), datetime.time(12, 0, 1), datetime.time(23, 59, 59)],
        "N": [Decimal(1), Decimal(2), Decimal(3)],
    }
