"""A modern read function that has only one of GET_SORTED and ET_DATA."""

from decimal import Decimal

import pytest

import erpl
from erpl.testing import assert_same_rows


@pytest.fixture
def early_without_et_data(system):
    system._configure(generation="early", et_data=False)


@pytest.mark.parametrize("lacking", ["et_data", "get_sorted"])
def test_ordinary_tables_are_exact(system, modern, connection, lacking):
    system._configure(**{lacking: False})
    assert f"without {lacking.upper()}" in connection.scan_table("SFLIGHT").explain()
    assert_same_rows(connection.read_table("SFLIGHT", package_size=20, partitions=3), system.rows("SFLIGHT"))
    stored = system.rows("ZWIDE_BSEG", max_rows=30)
    assert_same_rows(connection.read_table("ZWIDE_BSEG", filter=stored.select(range(5))), stored)


@pytest.mark.parametrize(
    ("sap_type", "values"),
    [
        ("CURR(13,2)", ["1.50", "-1.50", "9999999999.99", "-9999999999.99", "0"]),
        ("DEC(5,0)", ["99999", "-99999"]),
        ("DEC(4,3)", ["0"]),
    ],
)
def test_numbers_that_leave_room_for_a_minus_are_exact(early_without_et_data, read_column, sap_type, values):
    assert read_column(sap_type, values).to_pylist() == list(map(Decimal, values))


@pytest.mark.parametrize(
    ("sap_type", "value"),
    [
        ("CURR(13,2)", "-12291847608.00"),
        ("CURR(13,2)", "12291847608.00"),
        ("DEC(4,3)", "-0.001"),
        ("DEC(3,3)", "0.001"),
        ({"type": "CURR(13,2)", "data_element": ""}, "1.50"),
    ],
)
def test_a_number_that_may_have_lost_a_part_is_refused(early_without_et_data, read_column, sap_type, value):
    with pytest.raises(erpl.DataError, match="ZT-V in the row with ID = '01'"):
        read_column(sap_type, [value])
    with pytest.warns(UserWarning, match="ZT-V: 1 value"):
        assert read_column(sap_type, [value], on_invalid="null").to_pylist() == [None]


def test_a_packed_key_that_loses_its_minus_loses_no_row(system, early_without_et_data, connection):
    rows = {"K": ["-9.9", "-1.5", "0", "1.5", "9.9"], "V": list("abcde")}
    system.add_table("ZT", rows, key="K", types={"K": "DEC(2,1)"})
    assert connection.read_table("ZT", columns="V", package_size=2)["V"].to_pylist() == rows["V"]


def test_a_string_column_is_refused_and_the_others_can_be_read(system, early_without_et_data, connection):
    with pytest.raises(erpl.DataError, match="no ET_DATA on this system: column DATA is a string"):
        connection.read_table("REPOSRC", max_rows=5)
    names = connection.read_table("REPOSRC", columns="PROGNAME", max_rows=5)
    assert_same_rows(names, system.rows("REPOSRC", "PROGNAME", max_rows=5))


def test_half_a_raw_value_and_a_rounded_float_are_refused(early_without_et_data, read_column):
    with pytest.raises(erpl.DataError, match="cut short"):
        read_column("RAW(4)", [b"abcd"])
    with pytest.raises(erpl.DataError, match="rounded"):
        read_column("FLTP", [1 / 3])
    assert read_column("FLTP", [0.5]).to_pylist() == [0.5]
