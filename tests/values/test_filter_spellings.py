"""Values as people type or load them give the rows that were meant, or an error that names the cause."""

import io
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import erpl

ALPHA = {"type": "CHAR(10)", "conversion_exit": "ALPHA"}
MATERIAL = {"type": "CHAR(40)", "conversion_exit": "MATN1"}
CODE = {"type": "CHAR(6)", "lowercase": False}
NAME = {"type": "CHAR(20)", "lowercase": True}
STAMP = {"type": "DEC(15,0)", "data_element": "TIMESTAMP"}
DOCUMENTS = ["0000004711", "4711", "0000047110", "A4711", "4711000000", "0000000002"]
MATERIALS = ["4711".zfill(18), "47110".zfill(18), "M-01", "2".zfill(18)]
NAN = float("nan")

# The type, what is stored, and the positions that each of some values must find.
EQUAL = [
    (ALPHA, DOCUMENTS, [0, 1], ["4711", 4711, 4711.0, "4711.0", "4711,00", "4.711", "'4711", ' ="4711"']),
    (ALPHA, DOCUMENTS, [0], ["0000004711", "04711", "'0000004711", "0000004711\r\n"]),
    (ALPHA, DOCUMENTS, [0, 1], ["4711.000", "\uff14\uff17\uff11\uff11", "\u201c4711\u201d"]),
    (ALPHA, DOCUMENTS, [3], ["a4711"]),
    (MATERIAL, MATERIALS, [0], [4711, "4711", "4711".zfill(18)]),
    ("CHAR(4)", ["0001", "1000", "10"], [0], [1, "1", "01", 1.0, Decimal("1.00"), np.float32(1)]),
    ("CHAR(10)", ["01067", "1067", "10670"], [0, 1], [1067, "1067.0"]),
    ("CHAR(10)", ["01067", "1067", "10670"], [1], ["1067"]),
    (
        CODE,
        ["LH", "AA", "L H"],
        [0],
        ["lh", " LH ", "LH\xa0", "\ufeffLH", "ï»¿LH", "L\u200bH", '"LH"', "'LH'"],
    ),
    (CODE, ["LH", "AA", "L H"], [2], ["l\u202fh"]),
    (CODE, ["lh", "LH", " lh", "Lh"], [0, 1, 2], [" lh"]),
    (CODE, ["L*", "LH", "MAß"], [0], ["l#*"]),
    (CODE, ["L*", "LH", "MAß"], [2], ["maß"]),
    (NAME, ["Müller", "MÜLLER"], [0], ["Müller\u3000", "Mu\u0308ller"]),
    ("LANG", ["E", "S", "a", "A"], [0], ["E", "e", "EN", "en", "en_US"]),
    ("LANG", ["E", "S", "a", "A"], [1], ["ES"]),
    ("LANG", ["E", "S", "a", "A"], [2], ["a", "AF"]),
    ("NUMC(4)", ["0400", "4000"], [0], [400.0, "400.0", " 400", "'0400", "000400"]),
    ("DATS", ["20260905", "20260509"], [0], ["05.09.2026", "5.9.2026", "2026/09/05", "2026-09-05 00:00:00"]),
    ("DATS", ["20260905", "20261231"], [1], [20261231, 20261231.0, "12/31/2026", "31/12/2026", "31-12-2026"]),
    ("DATS", ["20260905", "00000000"], [1], ["", "00.00.0000", 0, NAN]),
    ("TIMS", ["090500", "210500"], [0], ["9:05:00", "09:05", "9:05 AM", 90500, "09:05:00.000000"]),
    (
        "UTCLONG",
        ["2026-01-02 12:00:00.0000007", ""],
        [0],
        ["2026-01-02 12:00:00.000000Z", "2026-01-02T13:00:00+01:00"],
    ),
    (STAMP, ["20260102120000", "0"], [0], ["20.260.102.120.000", "2026-01-02 12:00:00"]),
    ("CURR(13,2)", ["-1234.50", "1234.50"], [0], ["1.234,50-", "-1,234.5", "−1\u202f234,5", "-1'234.50"]),
    ("CURR(15,2)", ["100000000000", "1"], [0], [1e11]),
    ("QUAN(13,3)", ["0.125", "1.125", "1234.125"], [0], ["0,125", "0.125"]),
    ("QUAN(13,3)", ["0.125", "1.125", "1234.125"], [1], ["1.1250", Decimal("1.125")]),
    ("INT4", ["1409196102", "1"], [0], ["1.409.196.102", "1409196102.0"]),
    ("FLTP", [1.5e22, 1.5], [0], [1.5e22, "1,5E+22"]),
    ("DECFLOAT34", ["1500", "1.5"], [0], ["1.5E+3", "1.500,0"]),
    ("RAW(2)", [b"\xab\x01", b"\0\0"], [0], ["ab-01", "0xAB01", "{AB01} "]),
]


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


def test_a_value_finds_the_same_rows_in_every_form_and_its_opposite_the_others(
    system, generation, connection
):
    def found(filter):
        return sorted(connection.read_table("ZT", columns=["ID"], filter=filter)["ID"].to_pylist())

    for sap_type, stored, expected, values in EQUAL:
        system.add_table("ZT", {"ID": range(len(stored)), "V": stored}, key="ID", types={"V": sap_type})
        others = [at for at, value in enumerate(stored) if at not in expected]
        for value in values:
            assert found({"V": value}) == found(pa.table({"\ufeffv ": [value]})) == expected, value
            assert found([("V", "!=", value)]) == [at for at in others if stored[at] != ""], value
            if isinstance(value, str):
                assert (found(f"V = {quoted(value)}"), found(f"V <> {quoted(value)}")) == (
                    expected,
                    others,
                ), value


def test_ranges_and_patterns_mean_what_the_screens_show(generation, found):
    codes, days = ["AA", "LH", "L*", "UA"], ["20261130", "20261201"]
    for sap_type, stored, filter, expected in [
        (ALPHA, DOCUMENTS, "V <= '2'", [5]),
        (ALPHA, DOCUMENTS, "\ufeffV\xa0BETWEEN 3 AND 50000", [0, 2]),
        (ALPHA, DOCUMENTS, "V LIKE '47%'", [0, 1, 2, 4]),
        (ALPHA, DOCUMENTS, "V LIKE '47__'", [0, 1]),
        (ALPHA, DOCUMENTS, "V LIKE '47________'", [4]),
        (ALPHA, DOCUMENTS, "V NOT LIKE '4711'", [2, 3, 4, 5]),
        (MATERIAL, MATERIALS, [("V", ">", 2), ("V", "<", 10_000)], [0]),
        (MATERIAL, MATERIALS, "V LIKE '47%'", [0, 1]),
        ("CHAR(4)", ["0100", "100", "2000"], [("V", ">=", 2000.0)], [2]),
        ("CHAR(4)", ["0100", "100", "2000"], "V >= '100 '", [1, 2]),
        ("CHAR(10)", ["01067", "10115", "20095"], "V BETWEEN '10000' AND '19999'", [1]),
        (CODE, codes, "V BETWEEN 'lh' AND ' ua'", [1, 3]),
        (CODE, codes, "V LIKE ' l%'", [1, 2]),
        (CODE, codes, "V LIKE '%*'", [2]),
        (CODE, [" A", "A"], "V LIKE ' %'", [0]),
        (CODE, ["A B", "A\xa0B"], "V LIKE '%\xa0%'", [1]),
        (CODE, ["A_", "AB"], "V LIKE '_*_' ESCAPE '*'", [0]),
        (CODE, codes, "V LIKE '_#*'", [2]),
        (NAME, ["Müller", "MÜLLER"], "V LIKE 'Mü%'", [0]),
        ("DATS", days, "V >= 01.12.2026", [1]),
    ]:
        assert found(sap_type, stored, filter) == expected, filter


REFUSED = [
    (CODE, "V LIKE 'L*'", "V LIKE 'L%'"),
    (CODE, "V LIKE 'Z_A*'", "V LIKE 'Z_A%'"),
    (CODE, {"V": "L*"}, r"V LIKE 'L%'\. For the character, write L#\*"),
    (CODE, "V LIKE 'L?'", "_ for one character"),
    (CODE, "V LIKE 'TOO LONG%'", "has 6 characters"),
    (CODE, {"V": "LH\n"}, "line break.*strip"),
    (CODE, {"V": ["LH", NAN]}, "empty cell"),
    (CODE, pd.DataFrame({"V": ["LH", None]}), "empty cell"),
    (CODE, {"V": "nan"}, "empty cell"),
    (CODE, {"V": 1.1}, "Pass it as text"),
    (CODE, {"V": pd.DataFrame({"V": ["LH"]})}, "whole table"),
    ("CHAR(4)", [("V", ">=", 1)], "'0001', or '1   '"),
    ("CHAR(4)", "V BETWEEN '1' AND '1000'", "'0001', or '1   '"),
    ("CHAR(10)", [("V", ">=", 1067)], "'0000001067', or '1067'"),
    (MATERIAL, {"V": 4.711e17}, "lost digits"),
    (MATERIAL, {"V": 4.71123e11}, "lost digits"),
    (MATERIAL, [("V", ">", float(2**53 + 1))], "lost digits"),
    (MATERIAL, "V = '4,711E+17'", "lost digits"),
    (ALPHA, {"V": pd.Series([4711000001], dtype="float32")}, "lost digits"),
    (ALPHA, {"V": "4711,4712"}, "several numbers"),
    ("NUMC(20)", {"V": "4.711E+17"}, "lost digits"),
    ("INT8", {"V": 2.0**60}, "lost digits"),
    ("DEC(21,7)", {"V": 20260102120000.1234567}, "lost digits"),
    ("NUMC(4)", {"V": pd.array([1, None], dtype="Int64")}, "empty cell"),
    ({"type": "NUMC(4)", "conversion_exit": "GJAHR"}, {"V": 26}, "four digits"),
    ("ACCP", {"V": 2026}, "YYYYMM"),
    ({"type": "CHAR(8)", "conversion_exit": "INVDT"}, {"V": date(2026, 1, 1)}, "99999999 less the date"),
    ("LANG", {"V": "English"}, "language code"),
    ("DATS", "V LIKE '2026-12%'", "LIKE '202612%'"),
    ("DATS", {"V": "09/05/2026"}, "ambiguous. Write 20260509 or 20260905"),
    ("DATS", {"V": "05.09.26"}, "a real date"),
    ("DATS", {"V": 46270}, "Excel"),
    ("TIMS", {"V": 1200}, "HHMMSS"),
    (STAMP, "V >= '20260102'", "Add the time"),
    ("CURR(13,2)", [("V", ">=", "1.000")], "ambiguous. Write 1.0000 or 1000"),
    ("QUAN(13,3)", "V > 1.125", "ambiguous"),
    ("INT4", {"V": "1,000"}, "ambiguous"),
    ("CURR(13,2)", {"V": "1,00,000"}, "a number"),
]


def test_a_value_that_is_damaged_or_ambiguous_is_refused_with_its_cause(found):
    for sap_type, filter, words in REFUSED:
        with pytest.raises(erpl.FilterError, match=words) as caught:
            found(sap_type, [None], filter)
        assert caught.value.column == "V"


def test_keys_from_a_csv_file_find_their_rows(system, generation, connection):
    rows = {"BUKRS": ["0001", "0001", "1000", "US01"], "BELNR": [f"{n:010}" for n in (1, 2, 1, 2)]}
    system.add_table("ZF", rows, key=list(rows), types={"BELNR": ALPHA})
    numbers = pd.read_csv(
        io.StringIO("BUKRS, BELNR\r\n0001, 0000000002\r\n1000, 0000000001\r\n,\r\n")
    ).dropna()
    mixed = pd.DataFrame({"BUKRS": [1, "us01"], "BELNR": [1, 2]}).set_index("BELNR")
    for keys, expected in ((numbers, [1, 2]), (mixed, [0, 3])):
        found = connection.read_table("ZF", filter=keys).sort_by("BUKRS")
        assert found.to_pylist() == system.rows("ZF").take(expected).to_pylist()


def test_keys_from_a_read_stand_only_for_themselves(system, generation, connection):
    stored = ["0000000001", "1", "A", "a", " a", "A*", "1E+5", "nan"]
    rows = {"K": stored, "N": ["0010"] * len(stored)}
    system.add_table("ZK", rows, key=list(rows), types={"K": ALPHA | {"lowercase": False}})
    keys = connection.read_table("ZK")
    for at in range(len(stored)):
        assert connection.read_table("ZK", filter=keys.slice(at, 1)) == keys.slice(at, 1)
    with_a_typed_column = keys.select(["K"]).append_column("N", pa.array([10] * len(stored)))
    assert connection.read_table("ZK", filter=with_a_typed_column).num_rows == len(stored)


@pytest.mark.parametrize(
    ("exit", "table", "stored", "shown"),
    [
        ("CUNIT", "T006A", "MSEHI", "MSEH3"),
        ("AUART", "TAUUM", "AUART", "AUART_SPR"),
        ("PARVW", "TPAUM", "PARVW", "PABEZ"),
    ],
)
def test_a_code_is_found_as_the_screens_translate_it(system, found, exit, table, stored, shown):
    codes = {"SPRAS": ["D", "E", "E"], stored: ["KG", "KG", "ST"], shown: ["PC", "KG", "PC"]}
    system.add_table(table, codes, key=["SPRAS", stored], types={"SPRAS": "LANG"})
    column, values = {"type": "CHAR(3)", "conversion_exit": exit}, ["ST", "KG", ""]
    for filter in [{"V": "PC"}, {"V": "ST"}, "V = 'pc'", pa.table({"V": ["PC", "ST"]})]:
        assert found(column, values, filter) == [0], filter
    assert found(column, values, [("V", "!=", "PC")]) == [1, 2]
