"""Amounts, integers and floats, whatever SAP does to their text."""

from decimal import Decimal

import pyarrow as pa
import pytest
from calls import calls_on

import erpl

AMOUNTS = ["4184374221.00", "12291847608.00", "-4184374221.00", "-12291847608.00", "-99999999999.99", "1.50"]
FORMATS = ["1.234,5", "1,234.5", "1 234,5"]


@pytest.mark.parametrize(
    ("sap_type", "arrow_type", "values"),
    [
        ("DEC(9,5)", pa.decimal128(9, 5), ["-1.24140", "1.24140", "0", "-9999.99999"]),
        ("CURR(13,2)", pa.decimal128(13, 2), AMOUNTS),
        ("QUAN(3,3)", pa.decimal128(3, 3), ["0.999", "-0.001", "0"]),
        ("DEC(31,14)", pa.decimal128(31, 14), ["-" + "9" * 17 + "." + "9" * 14]),
        (
            {"type": "DEC(15,0)", "data_element": "TIMESTAMP"},
            pa.decimal128(15),
            ["20260102030405", "-" + "9" * 15],
        ),
        (
            {"type": "DEC(21,7)", "data_element": "TIMESTAMPL"},
            pa.decimal128(21, 7),
            ["20260102030405.1234567", "0"],
        ),
        ("INT1", pa.int16(), ["0", "255"]),
        ("INT2", pa.int16(), ["-32768", "32767"]),
        ("INT4", pa.int32(), ["-2147483648", "2147483647", "-1"]),
        ("INT8", pa.int64(), [str(-(2**63)), str(2**63 - 1)]),
    ],
)
def test_numbers_keep_every_digit_and_their_sign(generation, read_column, sap_type, arrow_type, values):
    column = read_column(sap_type, values)
    assert (column.type, column.to_pylist()) == (arrow_type, [Decimal(value) for value in values])


def test_the_databases_null_is_zero_even_where_zero_is_cut(generation, read_column):
    assert read_column("DEC(3,3)", [None, "0.5"]).to_pylist() == [0, Decimal("0.5")]


def test_cut_amounts_are_found_under_a_limit_too(classic, read_column):
    assert set(read_column("CURR(13,2)", AMOUNTS, max_rows=5).to_pylist()) < set(map(Decimal, AMOUNTS))


def test_a_page_of_cut_time_stamps_costs_one_more_call(system, classic, read_column):
    stamps = [Decimal(f"202601020304{second:02}.1234567") for second in range(60)]
    assert read_column("DEC(21,7)", stamps, filter={"ID": range(99)}).to_pylist() == stamps
    assert calls_on(system, "ZT") == 2


def test_a_cut_amount_that_cannot_be_found_is_refused_with_its_key(system, classic, connection):
    rows = {"ID": ["1", "1"], "V": ["12291847608.00", "13291847608.00"]}
    system.add_table("ZT", rows, key="ID", types={"V": "CURR(13,2)"}, kind="view")
    with pytest.raises(erpl.DataError, match="ZT-V in the row with ID = '1'") as caught:
        connection.read_table("ZT")
    assert (caught.value.key, caught.value.raw) == ({"ID": "1"}, "*291847608.00")


def test_an_amount_does_not_run_into_the_next_column(system, generation, connection):
    row = {"ID": "01", "DMBTR": "-1234567890.12", "SHKZG": "H"}
    system.add_table("ZA", [row], key="ID", types={"DMBTR": "CURR(13,2)"})
    table = connection.read_table("ZA", columns=["SHKZG", "DMBTR"])
    assert list(table.to_pylist()[0].items()) == [("SHKZG", "H"), ("DMBTR", Decimal("-1234567890.12"))]


@pytest.mark.parametrize("number_format", FORMATS)
def test_the_users_number_format_changes_nothing(system, modern, connection, number_format):
    system.add_user("DEMO", "demo", number_format=number_format)
    columns = {
        "I": [1409196102, 22201, -2147483648],
        "P": [Decimal("1.234"), Decimal("1234.000"), Decimal("-1234567.891")],
        "F": [0.1 + 0.2, -1.7976931348623157e308, 5e-324],
        "D": ["1.234", "1234", "-1234567.1234567890123456789012345"],
        "S": ["", "x", "y"],
    }
    types = {"I": "INT4", "P": "QUAN(13,3)", "D": "DECFLOAT34", "S": "STRING"}
    system.add_table("ZI", {"ID": ["1", "2", "3"], **columns}, key="ID", types=types)
    assert connection.read_table("ZI", columns=list(columns)).to_pydict() == columns


def test_a_decfloat_is_not_guessed_without_the_users_decimal_mark(system, read_column):
    system.deny(tables="USR01")
    assert read_column("DECFLOAT16", ["1.25", "1234567"]).to_pylist() == ["1.25", "1234567"]
    with pytest.raises(erpl.DataError, match="USR01"):
        read_column("DECFLOAT16", ["1.234"])


def test_amounts_are_stored_ones_unless_scaled_by_currency(system, generation, connection):
    stored = [Decimal(amount) for amount in ("1.00", "12.34", "12.34", "-99999999999.99")]
    rows = {"ID": list("1234"), "PRICE": stored, "CURRENCY": ["JPY", "KWD", "EUR", "JPY"]}
    types = {"PRICE": {"type": "CURR(13,2)", "reference": "CURRENCY"}, "CURRENCY": "CUKY"}
    system.add_table("ZP", rows, key="ID", types=types)
    assert connection.read_table("ZP").sort_by("ID")["PRICE"].to_pylist() == stored
    actual = connection.read_table("ZP", columns=["ID", "PRICE"], currency="actual").sort_by("ID")
    actual.validate(full=True)
    assert actual.to_pydict() == {
        "ID": list("1234"),
        "PRICE": [100, Decimal("1.234"), stored[2], -9999999999999],
    }


def test_a_currency_in_another_table_is_refused(read_column):
    with pytest.raises(erpl.ConfigError, match="T001-WAERS"):
        read_column({"type": "CURR(13,2)", "reference": "T001.WAERS"}, ["1"], currency="actual")
