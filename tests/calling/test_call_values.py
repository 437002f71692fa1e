"""Values of every type reach SAP and come back exactly. One that does not fit is refused before it is sent."""

import datetime as dt
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from random_functions import RandomCall, exactly

import erpl

DAY = dt.date(2026, 12, 31)
NOON = dt.datetime(2026, 12, 31, 12, tzinfo=dt.UTC)


def random_calls(seeds, transport):
    """The SDK transport refuses a CHANGING string that is not empty."""
    for call in map(RandomCall.of_seed, seeds):
        for name in call.changing_strings if transport["transport"] == "sdk" else ():
            call.inputs[name] = call.outputs[name] = call.inputs[name][:0]
        yield call


@pytest.mark.parametrize(
    "route", [{}, {"metadata_get": False}, {"metadata_get": False, "bare_field_info": True}]
)
def test_random_values_arrive_and_return_on_each_route_of_description(system, connection, transport, route):
    system._configure(**route)
    for call in random_calls(range(25), transport):
        seen = call.add_to(system)
        assert exactly(connection.call(call.name, **call.inputs)) == exactly(call.outputs), call.name
        assert exactly(seen) == exactly([call.inputs]), call.name
    assert any(call["function"] == "RFC_METADATA_GET" for call in system.calls) == (not route)


def from_arrow(type_, value):
    """What `arrow=True` returned, in the form of the other way."""
    if isinstance(value, pa.Table):
        value = value.to_pylist() if isinstance(type_[0], dict) else value["TABLE_LINE"].to_pylist()
    if isinstance(type_, dict):
        return {name: from_arrow(type_[name], item) for name, item in value.items()}
    if isinstance(type_, list):
        return [from_arrow(type_[0], row) for row in value]
    return Decimal(value) if type_.startswith("DECFLOAT") else value


def test_arrow_tables_hold_the_same_values_and_go_in_again(system, connection, transport):
    for call in random_calls(range(100, 125), transport):
        seen = call.add_to(system)
        result = connection.call(call.name, arrow=True, **call.inputs)
        assert all(isinstance(result[name], pa.Table) for name in call.types["tables"])
        assert from_arrow(call.output_types, result) == call.outputs, call.name
        both_ways = [*call.types["changing"], *call.types["tables"]]
        connection.call(call.name, **call.inputs | {name: result[name] for name in both_ways})
        assert exactly(seen[1]) == exactly(call.inputs | {name: call.outputs[name] for name in both_ways})


def test_arrow_columns_have_the_types_of_a_read(system, connection):
    types = [
        "CHAR(3)",
        "NUMC(3)",
        "DATS",
        "TIMS",
        "RAW(2)",
        "DEC(13,2)",
        "INT1",
        "INT2",
        "INT4",
        "INT8",
        "FLTP",
    ]
    row = {f"F{index}": type_ for index, type_ in enumerate([*types, "DECFLOAT34", "UTCLONG"])}
    system.add_function("Z_ROWS", lambda T: None, tables={"T": row})
    system.add_table("ZROWS", {name: [] for name in row}, key="F0", types=row)
    returned = connection.call("Z_ROWS", arrow=True)["T"]
    assert returned.schema.types == connection.scan_table("ZROWS").schema.types


def test_values_are_taken_as_people_and_libraries_give_them(echo):
    cases = [
        ("CHAR(1)", True, "X"),
        ("CHAR(2)", "ab    ", "ab"),
        ("NUMC(6)", 10, "000010"),
        ("NUMC(6)", " 10", "000010"),
        ("NUMC(6)", 10.0, "000010"),
        ("NUMC(2)", "", "00"),
        *(("DATS", it, DAY) for it in ["20261231", "2026-12-31", "31.12.2026", "12/31/2026", 20261231]),
        *(("DATS", it, DAY) for it in [pd.Timestamp(DAY), np.datetime64(DAY), pa.scalar(DAY)]),
        *(("DATS", it, None) for it in ["", "00000000", pd.NaT]),
        *(("TIMS", it, dt.time(8, 5)) for it in ["080500", "08:05", "8:05 AM"]),
        *(("UTCLONG", it, NOON) for it in ["2026-12-31T12:00:00,0000000", "2026-12-31 13:00:00+01:00"]),
        ("UTCLONG", pd.Timestamp(NOON).tz_convert("Asia/Tokyo"), NOON),
        ("DEC(15,0)", NOON, Decimal(20261231120000)),
        *(
            ("DEC(7,2)", it, Decimal("-1234.50"))
            for it in ["-1234.5", "1.234,50-", -1234.5, Decimal("-1234.5000")]
        ),
        ("DEC(3,1)", np.float32(0.5), Decimal("0.5")),
        (["INT8"], pa.table({"N": pa.array([2.0**40], pa.float32())}), [2**40]),
        (
            [{"A": "DATS"}],
            pd.DataFrame({"A": [DAY, 0, float("nan")]}),
            [{"A": DAY}, {"A": None}, {"A": None}],
        ),
        ({"A": "INT4"}, pd.DataFrame({"A": [4]}).iloc[0], {"A": 4}),
        ("INT4", np.int64(7), 7),
        ("INT4", Decimal("7E+2"), 700),
        ("FLTP", 3, 3.0),
        ("DECFLOAT16", 10**20, Decimal("1.000000000000000E+20")),
        ("RAW(3)", b"a", b"a\0\0"),
        ("RAW(2)", "cAfE", b"\xca\xfe"),
        ("RAW(16)", uuid.UUID(int=1), bytes(15) + b"\1"),
        (["RAWSTRING"], [bytearray(b"ab")], [b"ab"]),
        (["STRING"], [" a\0b "], [" a\0b "]),
        ({"A": "INT4", "B": "CHAR(1)"}, {"a": 1, "B": None}, {"A": 1, "B": ""}),
        (["INT4"], (number for number in [1, {"": 2}, {"TABLE_LINE": 3}]), [1, 2, 3]),
        (["INT4"], pd.Series([1, 2]), [1, 2]),
        ([{"A": "NUMC(2)"}], pd.DataFrame({"A": [1, None, 3]})[1:], [{"A": "00"}, {"A": "03"}]),
        ([{"A": "CHAR(1)"}], pl.DataFrame({"a": ["x"]}, schema={"a": pl.Categorical}), [{"A": "x"}]),
    ]
    for type_, given, expected in cases:
        assert exactly(echo(type_, given)) == exactly(expected), (type_, given)


def test_a_value_that_does_not_fit_is_refused_by_its_path_and_nothing_is_sent(system, echo):
    cases = [
        ("CHAR(3)", "abcd", r"P is CHAR\(3\).*a text of 4 characters"),
        ("CHAR(1)", "😀", "a text of 2 characters"),
        ("CHAR(10)", 4711, "The value is a number"),
        ("CHAR(3)", "\ud83d", "not valid Unicode"),
        *(("NUMC(2)", it, "at most 2 digits") for it in [100, -1, "1a", 1.5, True]),
        *(("INT1", it, "from 0 to 255") for it in [256, -1, 0.5, 10**5000]),
        ("INT2", 2**15, "to 32767"),
        ("INT8", 2**63, "to 9223372036854775807"),
        ("INT8", 2.0**60, "a float"),
        *(
            ("DEC(5,2)", it, "3 digits before the point and 2 after")
            for it in [1000, Decimal("0.001"), 0.1 + 0.2]
        ),
        *(("DEC(5,2)", it, "a number of") for it in [Decimal("NaN"), float("nan"), Decimal("1E+999999")]),
        ("DEC(9,3)", "1.000", "could mean 1.0000 or 1000"),
        ("FLTP", float("inf"), "a finite number"),
        *(("DECFLOAT16", it, "16 digits") for it in [10**16 + 1, Decimal("1E+385"), Decimal("1E-399")]),
        *(("DATS", it, "a real date") for it in ["20260231", "2026131", dt.datetime(2026, 1, 1, 8), NOON]),
        ("DATS", "01/02/2026", "could mean 20260201 or 20260102"),
        *(
            ("TIMS", it, "whole seconds")
            for it in [dt.time(1, 2, 3, 4), "250000", "235960", dt.time(tzinfo=dt.UTC)]
        ),
        ("UTCLONG", dt.datetime(2026, 1, 1), "without a time zone"),
        ("UTCLONG", dt.datetime(1582, 10, 10, tzinfo=dt.UTC), "UTCLONG"),
        *(("RAW(2)", it, "at most 2 bytes") for it in [b"abc", "ab", "wxyz"]),
        ("RAWSTRING", "cafe", "takes bytes"),
        ({"MATERIAL": "INT4"}, {"MATERAIL": 1}, "P has no field MATERAIL. Did you mean MATERIAL"),
        ({"A": "INT4"}, {"A": 1, "a": 2}, "field A twice"),
        ({"A": "INT4"}, [{"A": 1}], "takes a dict"),
        ([{"A": "INT4"}], {"A": 1}, "takes a list of rows"),
        (["INT4"], {1, 2}, "of type set"),
        ([{"S": {"T": ["INT1"]}}], [{}, {"S": {"T": [1, 2, 300]}}], r"P\[1\]\.S\.T\[2\] is INT1"),
        (
            [{"A": "INT1"}],
            pa.concat_tables([pa.table({"A": [1]}), pa.table({"A": [300]})]),
            r"P\[1\]\.A is INT1",
        ),
        ([{"A": "INT1"}], pa.table({"B": pa.array([], pa.int8())}), "no field B"),
        ([{"A": "INT1"}], pd.DataFrame({"A": [1, "x"]}), r"P\[1\]\.A is INT1"),
        ([{"A": "DATS"}], pd.DataFrame({"A": [DAY, dt.datetime(2026, 1, 2, 13)]}), r"P\[1\]\.A is DATS"),
        ([{"A": "DEC(5,2)"}], pd.DataFrame({"A": [0.0]}) / 0, "NaN"),
        ("DEC(15,2)", np.float32(1234567.89), "2 after"),
        *(("FLTP", it, "a float can hold") for it in [2**53 + 1, Decimal("1E-400")]),
        ("DECFLOAT34", "1.000", "could mean"),
        ("DATS", np.datetime64("2026-03"), "a real date"),
    ]
    for type_, given, words in cases:
        with pytest.raises(erpl.ConfigError, match=words) as raised:
            echo(type_, given)
        assert raised.value.ran is False
    assert not [call for call in system.calls if call["function"].startswith("Z_")]


def test_a_changing_string_that_is_emptied_never_comes_back_as_it_was_sent(system, connection, transport):
    system.add_function(
        "Z_CLEAR", lambda S: {"S": "", "WAS": S}, changing={"S": "STRING"}, exports={"WAS": "STRING"}
    )
    assert connection.call("Z_CLEAR", S="old", skip="S") == {"WAS": "old"}
    if transport["transport"] == "native":
        assert connection.call("Z_CLEAR", S="old")["S"] == ""
    else:
        with pytest.raises(erpl.ConfigError, match='transport="native"') as raised:
            connection.call("Z_CLEAR", S="old")
        assert raised.value.ran is False


def test_a_table_of_tables_of_tables_comes_back_exactly_or_is_refused(echo, transport):
    if transport["transport"] == "native":
        assert echo([[["STRING"]]], [[[]], []]) == [[[]], []]
    else:
        with pytest.raises(erpl.ConfigError, match="table of tables of tables"):
            echo([[["STRING"]]], [[[]], []])


def test_a_list_that_holds_itself_is_refused(echo):
    endless = []
    endless += [endless, endless]
    with pytest.raises(erpl.ConfigError, match="nested"):
        echo(["INT4"], endless)


def send_bytes_as(system, connection, type_, text):
    """erpl has the description with `type_`, and the function then returns `text` in its place."""
    system.add_function("Z_ODD", lambda T: None, tables={"T": {"N": "INT4", "F": type_}})
    connection.describe_function("Z_ODD")
    rows = {"T": [{"N": 1, "F": text}]}
    actual = f"CHAR({len(text)})" if isinstance(text, str) else f"RAW({len(text)})"
    system.add_function("Z_ODD", lambda T: rows, tables={"T": {"N": "INT4", "F": actual}})


@pytest.mark.parametrize("arrow", [False, True])
@pytest.mark.parametrize(
    ("type_", "sent", "raw"), [("DATS", "20260231", "20260231"), ("DEC(7,0)", b"\0\0\xa1\x1c", "0000A11C")]
)
def test_an_invalid_value_raises_and_loses_none_of_the_result(system, connection, arrow, type_, sent, raw):
    def rows(result):
        return result["T"].to_pylist() if arrow else result["T"]

    send_bytes_as(system, connection, type_, sent)
    with pytest.raises(erpl.DataError, match=rf"has run, but the value '{raw}' of T\[0\]\.F") as raised:
        connection.call("Z_ODD", arrow=arrow)
    assert (raised.value.ran, raised.value.raw, rows(raised.value.result)) == (
        True,
        raw,
        [{"N": 1, "F": None}],
    )
    with pytest.warns(UserWarning, match="T.F has 1 value invalid"):
        assert rows(connection.call("Z_ODD", arrow=arrow, on_invalid="null")) == [{"N": 1, "F": None}]


@pytest.mark.parametrize(
    ("type_", "sent", "expected"), [("DATS", " " * 8, None), ("DEC(7,2)", "  ", 0), ("DEC(7,2)", bytes(4), 0)]
)
def test_a_field_that_abap_cleared_with_blanks_or_zero_bytes_is_initial(
    system, connection, type_, sent, expected
):
    send_bytes_as(system, connection, type_, sent)
    assert connection.call("Z_ODD")["T"] == [{"N": 1, "F": expected}]


def test_the_end_of_the_day_warns_and_goes_back_as_it_came(system, connection):
    send_bytes_as(system, connection, "TIMS", "240000")
    with pytest.warns(UserWarning, match="240000"):
        rows = connection.call("Z_ODD")["T"]
    seen = []
    system.add_function(
        "Z_ODD", lambda T: seen.extend(T) or {"T": []}, tables={"T": {"N": "INT4", "F": "CHAR(6)"}}
    )
    connection.call("Z_ODD", T=rows)
    assert (rows[0]["F"], seen[0]["F"]) == (dt.time.max, "240000")
