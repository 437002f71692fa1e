"""Dates, times and time stamps, which SAP stores without looking at them."""

from datetime import UTC, date, datetime, time

import pyarrow as pa
import pytest

import erpl


def test_empty_dates_are_null_and_extreme_ones_stay(generation, read_column):
    column = read_column("DATS", ["20240229", "00000000", " " * 8, None, "99991231", "00010101"])
    assert column.type == pa.date32()
    assert column.to_pylist() == [date(2024, 2, 29), None, None, None, date.max, date.min]


@pytest.mark.parametrize(
    ("sap_type", "text"),
    [("DATS", "20230231"), ("DATS", "00000101"), ("DATS", "2023"), ("TIMS", "240001"), ("TIMS", "12:30")],
)
def test_an_impossible_value_raises_or_is_null_or_text(generation, read_column, sap_type, text):
    values = ["", text, text]
    with pytest.raises(erpl.DataError, match="as_text") as caught:
        read_column(sap_type, values[:2])
    error = caught.value
    assert (error.table, error.column, error.key, error.raw) == ("ZT", "V", {"ID": "02"}, text)
    with pytest.warns(UserWarning, match="ZT-V: 2 values invalid"):
        assert read_column(sap_type, values, on_invalid="null", package_size=1).null_count == 3
    assert read_column(sap_type, values, as_text=["v"]).to_pylist() == values


def test_the_end_of_the_day_warns_unless_times_are_strings(generation, read_column):
    values = ["000000", "235959", "240000", ""]
    with pytest.warns(UserWarning, match="1 value of 240000"):
        column = read_column("TIMS", values)
    assert (column.type, column.to_pylist()) == (pa.time64("us"), [time(), time(23, 59, 59), time.max, None])
    assert read_column("TIMS", values, time_as="string").to_pylist() == [
        "00:00:00",
        "23:59:59",
        "24:00:00",
        None,
    ]


def test_a_time_stamp_has_microseconds_and_an_empty_one_is_null(generation, read_column):
    values = ["", "2026-01-02 03:04:05.1234567"]
    column = read_column("UTCLONG", values)
    assert column.type == pa.timestamp("us", "UTC")
    assert column.to_pylist() == [None, datetime(2026, 1, 2, 3, 4, 5, 123456, UTC)]
    assert read_column("UTCLONG", values, as_text=True).to_pylist() == values
