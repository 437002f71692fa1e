"""Filters of Python values, and ABAP text."""

import uuid
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from calls import calls_on

import erpl
from erpl.testing import assert_same_rows

ALPHA = {"type": "CHAR(10)", "conversion_exit": "ALPHA"}
NOON = datetime(2026, 1, 2, 12, tzinfo=UTC)
STAMPS = ["2026-01-02 11:59:59.9999999", "2026-01-02 12:00:00.0000007", "2026-01-02 12:00:00.0000010", ""]
TIMES = ["000000", "235959", "240000", "", None]
DATES = ["20260905", "00000000", "", None, "20260906"]
NAMES = ["O'BRIEN", "A  B", "' OR V <> '", " A", ""]


def test_values_find_the_rows_that_read_as_them(generation, found):
    cases = {
        ("DATS", *DATES): [
            *[
                ("=", day, [0])
                for day in (date(2026, 9, 5), "2026-09-05", "20260905", pd.Timestamp("2026-09-05"))
            ],
            ("in", [None, pd.NaT], [1, 2, 3]),
            ("!=", None, [0, 4]),
            ("<", date(2026, 9, 6), [0]),
            ("in", [np.datetime64("2026-09-05"), np.datetime64("2026-09-06T00:00:00")], [0, 4]),
        ],
        ("TIMS", *TIMES): [
            ("=", time(), [0, 4]),
            ("in", ["24:00:00", time.max, "235959"], [1, 2]),
            ("<", "240000", [0, 1, 4]),
            ("<=", "240000", [0, 1, 2, 4]),
            (">=", "240000", [2]),
            (">", "240000", []),
        ],
        ("UTCLONG", *STAMPS): [
            ("=", NOON.astimezone(timezone(timedelta(hours=2))), [1]),
            ("!=", NOON, [0, 2]),
            ("<=", NOON, [0, 1]),
            (">", NOON, [2]),
            (">", "2026-01-02 12:00:00.0000006", [1, 2]),
        ],
        ("CHAR(40)", *NAMES): [
            *[("=", name, [at]) for at, name in enumerate(NAMES)],
            ("!=", "A  B", [0, 2, 3, 4]),
        ],
        ("CHAR(4)", "1000", "X", None): [
            ("=", 1000, [0]),
            ("=", 1000.0, [0]),
            ("=", True, [1]),
            ("=", False, [2]),
        ],
        ("NUMC(4)", "0400", "4000", None): [
            ("=", 400, [0]),
            (">", "400", [1]),
            ("in", {0}, [2]),
            ("in", [], []),
        ],
        ("CURR(13,2)", "-1.10", "0.30", None): [
            ("=", -1.1, [0]),
            ("=", np.float32(-1.1), [0]),
            (">=", 0, [1, 2]),
            ("<", Decimal("0.3"), [0, 2]),
        ],
        ("DEC(15,0)", "20260102120000", "0"): [(">=", NOON, [0])],
        ("INT4", "5", "6"): [
            ("in", np.array([5]), [0]),
            ("=", np.array(5), [0]),
            ("in", pa.array([6]), [1]),
        ],
        ("RAW(16)", bytes(16), bytes(15) + b"\xab"): [("=", uuid.UUID(int=0xAB), [1])],
    }
    for (sap_type, *values), terms in cases.items():
        for symbol, operand, expected in terms:
            assert found(sap_type, values, [("v", symbol, operand)]) == expected, (sap_type, symbol, operand)


def test_a_value_longer_than_its_column_never_finds_its_start(generation, found):
    for filter in ({"V": "10000"}, "V = '10000'", [("V", ">=", 10000)]):
        with pytest.raises(erpl.FilterError, match=r"V \(CHAR\).*at most 4 characters"):
            found("CHAR(4)", ["1000"], filter)


@pytest.mark.parametrize(
    "filter",
    [5, {"A": 10**5000}, [("A", "~", 1)], pa.table({"A": pa.array([2**30], pa.date32())})],
    ids=range(4),
)
def test_what_is_no_filter_is_refused_before_the_logon(system, filter):
    with pytest.raises(erpl.FilterError):
        system.connect().read_table("T000", filter=filter)
    assert system.counters["logons"] == 0


@pytest.mark.parametrize(
    ("sap_type", "operand", "words"),
    [
        ("NUMC(4)", -1, "at most 4 digits"),
        ("DATS", "20260231", "a real date"),
        ("DATS", datetime(2026, 1, 1, 12), "no time zone"),
        ("CURR(13,2)", 0.001, "2 of them decimals"),
        ("INT2", 2**15, "32767"),
        ("FLTP", float("inf"), "finite"),
        ("UTCLONG", STAMPS[1], "seventh decimal"),
        ("CHAR(90)", "x" * 70, "69 characters"),
        ("CHAR(20)", "a\nb", "line break"),
        ("CHAR(20)", "TURN LEFT NOW", "SQL keyword"),
        ("CHAR(20)", "\ud83d", "surrogate"),
        ("STRING", "a", "cannot compare"),
    ],
)
def test_a_value_that_cannot_be_sent_is_refused_before_any_row_is_asked_for(
    system, found, sap_type, operand, words
):
    with pytest.raises(erpl.FilterError, match=words) as caught:
        found(sap_type, [None], {"V": operand})
    assert " V" in str(caught.value)
    assert calls_on(system, "ZT") == 0


@pytest.mark.parametrize(
    "text",
    [
        "CARRID = 'LH",
        "( CARRID = 'LH'",
        "CARRID = 'LH' ) OR ( CARRID = 'AA'",
        'CARRID = "LH"',
        "CARRID = PLANETYPE",
        "CARID = 'LH'",
        "CARRID = 'LUFT'",
        "FLDATE <= '20260431'",
        "CARRID LIKE 'L#' ESCAPE '#'",
        "CARRID = 'LH' ORDER BY CONNID",
        "CARRID IN ( SELECT CARRID FROM SCARR )",
        "CARRID LIKE 'L%' ESCAPE ''",
        "PRICE LIKE '1%'",
        "FLDATE = SY-DATUM",
    ],
)
def test_abap_text_that_would_dump_is_refused(system, classic, text):
    with pytest.raises(erpl.FilterError):
        system.connect().read_table("SFLIGHT", filter=text)


def test_abap_text_survives_glued_lines_and_strict_parentheses(system, generation, connection):
    system._configure(glue_lines=True, strict_parentheses=True)
    rows = {"DATUM": ["20260101"] * 2, "UZEIT": ["110000", "130000"]}
    system.add_table("ZL", rows, key=list(rows), types={"DATUM": "DATS", "UZEIT": "TIMS"})
    text = "(DATUM > '20260101' OR (DATUM = '20260101' AND UZEIT > '120000')) AND UZEIT <= '235959'"
    assert connection.read_table("ZL", filter=text)["UZEIT"].to_pylist() == [time(13)]
    assert connection.read_table("ZL", filter="UZEIT <= '240000'").num_rows == 2


def test_abap_text_selects_by_what_a_read_returns(generation, found):
    """Each text also under a NOT, which must select all other rows."""
    cases = {
        ("CHAR(4)", "X", "", None, "A_"): {
            "V <> 'X'": [1, 2, 3],
            "V EQ SPACE": [1, 2],
            "V IS NOT INITIAL": [0, 3],
            "V IS NULL": [2],
            "V = abap_true OR V < 'A'": [0, 1, 2],
            "V LIKE '%'": [0, 1, 2, 3],
            "V NOT LIKE '_!_' ESCAPE '!'": [0, 1, 2],
            "V NOT BETWEEN 'A' AND 'B' AND V NOT IN ('X', 'Y')": [1, 2],
        },
        ("DATS", *DATES): {
            "V = '00000000'": [1, 2, 3],
            "V IS INITIAL": [1, 2, 3],
            "V > '00000000'": [0, 4],
            "V >= '00000000'": [0, 1, 2, 3, 4],
            "V <> '20260905'": [1, 2, 3, 4],
            "V <= 2026-09-05": [0, 1, 2, 3],
            "V LIKE '202609%'": [0, 4],
        },
        ("TIMS", *TIMES): {
            "V = '240000'": [2],
            "V IS INITIAL": [0, 3, 4],
            "V < '240000'": [0, 1, 3, 4],
            "V LIKE '00%'": [0, 4],
        },
        ("UTCLONG", *STAMPS): {
            "V = '2026-01-02 12:00:00'": [1],
            "V = '2026-01-02 12:00:00.0000007'": [1],
            "V > '2026-01-02 12:00:00.0000000'": [1, 2],
            "V = SPACE": [3],
        },
        ("DEC(5,2)", "-1", "0", None, "1"): {"V = 0": [1, 2], "V > -0.5": [1, 2, 3], "V IS INITIAL": [1, 2]},
    }
    for (sap_type, *values), texts in cases.items():
        for text, expected in texts.items():
            assert found(sap_type, values, text) == expected, text
            others = [at for at in range(len(values)) if at not in expected]
            assert found(sap_type, values, f"NOT ( {text} )") == others, text


def test_the_databases_own_dates_and_times_take_every_comparison(generation, found):
    days, times = ["20260905", "00000000", None], ["000000", "235959", None]
    assert found("DATN", days, {"V": [None]}) == found("DATN", days, "V < '20260101'") == [1, 2]
    assert found("DATN", days, [("V", "<=", date(2026, 9, 5))]) == [0]
    assert found("TIMN", times, {"V": [time.max, time()]}) == [0, 2]
    assert found("TIMN", times, [("V", "!=", time.max)]) == found("TIMN", times, "V <= '240000'") == [0, 1, 2]
    assert found("TIMN", times, [("V", ">", time.max)]) == []
    for sap_type, values in (("DATN", days), ("TIMN", times)):
        with pytest.raises(erpl.FilterError, match="BETWEEN"):
            found(sap_type, values, "V LIKE '2%'")


def test_a_pooled_table_gets_no_escape(system, generation, connection):
    system.add_table("ZP", {"K": ["A#1", "A_1", "AB1", "B"]}, key="K", kind="pool")
    for text, count in (("K LIKE 'A%' ESCAPE '#'", 3), ("K LIKE 'A##%' ESCAPE '#'", 1), ("K LIKE 'A_1'", 3)):
        assert connection.read_table("ZP", filter=text).num_rows == count
    with pytest.raises(erpl.FilterError, match="pooled table"):
        connection.read_table("ZP", filter="K LIKE 'A#_%' ESCAPE '#'")


def test_abap_text_keeps_its_literals_wherever_a_line_ends(generation, found):
    for length in range(30, 41):
        assert found("CHAR(40)", NAMES, f"V != '{'x' * length}' and v <> 'yyyy' and\nV = 'A  B'") == [1]
    assert found(
        "CHAR(40)", NAMES, "not (V like 'O''%' or V in ('', ' A')) and V not between 'A' and 'B'"
    ) == [2]


def test_an_or_means_the_same_at_any_number_of_partitions(system, generation, connection):
    stored = system.rows("SFLIGHT")
    expected = stored.filter(pa.array([name in ("AA", "LH") for name in stored["CARRID"].to_pylist()]))
    for filter in (
        "CARRID = 'AA' OR CARRID = 'LH'",
        [[("CARRID", "=", "AA")], [("CARRID", "in", ["AA", "LH"])]],
    ):
        for partitions in (1, 8):
            table = connection.read_table("SFLIGHT", filter=filter, partitions=partitions, package_size=3)
            assert_same_rows(table, expected)


def test_the_logon_selects_the_client(system, generation, connection):
    for own in (
        {"MANDT": 1},
        pa.table({"MANDT": [1.0]}),
        "MANDT = '001'",
        "mandt eq sy-mandt",
        "MANDT IN (1)",
    ):
        assert connection.read_table("SFLIGHT", filter=own).num_rows == 94
    lufthansa = system.rows("SFLIGHT")["CARRID"].to_pylist().count("LH")
    assert (
        connection.read_table("SFLIGHT", filter="MANDT = @sy-mandt AND CARRID = 'LH'").num_rows == lufthansa
    )
    others = [
        "MANDT = '002'",
        "MANDT IN ('001', '002')",
        "NOT MANDT = '001'",
        "MANDT <> '001'",
        "MANDT > '000'",
    ]
    for other in [*others, "NOT ( CARRID = 'LH' AND MANDT = '001' )", {"MANDT": 2}, [("MANDT", "!=", 1)]]:
        with pytest.raises(erpl.FilterError, match="logon selects the client"):
            connection.read_table("SFLIGHT", filter=other)


def test_the_client_is_an_ordinary_column_in_the_table_of_clients(generation, connection):
    def clients(filter):
        return sorted(connection.read_table("T000", filter=filter, package_size=1)["MANDT"].to_pylist())

    assert clients(None) == ["000", "001", "002"]
    assert clients("MANDT = '002'") == clients([("MANDT", ">", 1)]) == ["002"]
    assert clients("MANDT <> SY-MANDT") == ["000", "002"]


@pytest.mark.parametrize("frame", [pa.table, pl.from_arrow, lambda keys: keys.to_pandas().iloc[[2, 0, 1, 1]]])
def test_any_table_of_keys_selects_each_row_once(system, frame):
    rows = system.rows("SFLIGHT").take([0, 40, 93])
    assert_same_rows(system.connect().read_table("SFLIGHT", filter=frame(rows.select(range(4)))), rows)


def test_100_000_keys_are_spread_over_calls_and_repeat_no_row(system, generation, connection):
    system.add_table("ZK", {"K": [f"{n:010}" for n in range(0, 120_000, 3)]}, key="K", types={"K": ALPHA})
    wanted = [f"{n:010}" for n in range(100_000)] + ["3", 99_999]
    keys = connection.read_table("ZK", filter={"K": wanted}, partitions=4)["K"].to_pylist()
    assert sorted(keys) == wanted[:100_000:3]
    assert max(len("".join(call["where"])) for call in system.calls) < 4000


def test_a_long_table_of_composite_keys_respects_a_limit(system, generation, connection):
    stored = system.rows("BKPF", ["BUKRS", "BELNR", "GJAHR"], max_rows=1500)
    keywords = {"columns": stored.column_names, "filter": pa.concat_tables([stored, stored]), "partitions": 3}
    assert_same_rows(connection.read_table("BKPF", **keywords), stored)
    assert (
        len(
            connection.read_table("BKPF", **keywords, max_rows=700)
            .group_by(stored.column_names)
            .aggregate([])
        )
        == 700
    )
