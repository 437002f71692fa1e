"""A user's own tables in the simulator: what goes in is what is stored, and what cannot be is refused."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa
import pytest

from erpl.testing._simulator import Simulator


@pytest.fixture
def system():
    with Simulator() as system:
        yield system


def test_every_arrow_type_is_stored_unchanged(system):
    moments = [dt.datetime(1, 1, 1), dt.datetime(9999, 12, 31, 23, 59, 59, 999999), None]
    table = pa.table(
        {
            "ID": pa.array([-(2**63), 0, 2**63 - 1]),
            "TEXT": [" a😀", "", "x" * 255],
            "LONG": ["y" * 300 + " ", "", "\n"],
            "SMALL": pa.array([-32768, 0, 32767], pa.int16()),
            "AMOUNT": pa.array(
                [Decimal("-" + "9" * 17 + "." + "9" * 14), 0, Decimal("1E-14")], pa.decimal128(31, 14)
            ),
            "FLOAT": [0.1 + 0.2, -5e-324, 1.7976931348623157e308],
            "DAY": [dt.date.min, dt.date.max, None],
            "TIME": [dt.time.min, dt.time.max, None],
            "MOMENT": pa.array(moments, pa.timestamp("us", "UTC")),
            "BLOB": [b"\0\xff", b"", b"z" * 1000],
        }
    )
    system.add_table("zall", table.take([2, 0, 1]), key="id")
    assert system.rows("ZALL") == table


def test_oddities_are_stored_as_sap_holds_them(system):
    data = {
        "ID": [1, 2, 3],
        "D": ["20230231", " " * 8, None],
        "T": ["240000", "", None],
        "U": ["2026-01-02 03:04:05.1234567", "", None],
        "A": ["abc\ud83d".encode("utf-16-le", "surrogatepass"), b"", None],
        "N": ["7", "", None],
    }
    types = {
        "ID": "NUMC(2)",
        "D": "DATS",
        "T": "TIMS",
        "U": "UTCLONG",
        "A": "CHAR(4)",
        "N": "NUMC 3",
        "_TO": "NODE",
    }
    system.add_table("ZODD", data, key="ID", types=types)
    assert system.rows("ZODD").to_pydict() == {
        "ID": ["01", "02", "03"],
        "D": [None] * 3,
        "T": [dt.time.max, None, dt.time.min],
        "U": [dt.datetime(2026, 1, 2, 3, 4, 5, 123456, dt.UTC), None, None],
        "A": ["abc\ufffd", "", ""],
        "N": ["007", "", "000"],
    }
    system.delete("ZODD", "D IS NULL OR D = '20230231'")
    assert system.rows("ZODD", "ID").to_pydict() == {"ID": ["02"]}


def test_a_decfloat_is_stored_in_its_standard_spelling(system):
    texts = ["+007.50", "0.0000001", "-0.000001", "12E+3", "1" * 34 + "E-39"]
    system.add_table("ZDEC", {"ID": range(5), "V": texts}, key="ID", types={"V": "DECFLOAT34"})
    assert system.rows("ZDEC")["V"].to_pylist() == [str(Decimal(text)) for text in texts]


def test_keys_and_types_come_from_field_metadata_and_reach_the_dictionary(system):
    amount = {"sap.type": "CURR", "sap.length": "13", "sap.decimals": "2", "sap.reference": "T001.WAERS"}
    key = {"sap.type": "NUMC", "sap.length": "4", "sap.key": "true"}
    schema = pa.schema(
        [pa.field("V", pa.string(), metadata=amount), pa.field("K", pa.string(), metadata=key)]
    )
    system.add_table("ZMETA", pa.table([["1.5"], ["4"]], schema=schema))
    fields = system.rows(
        "DD03L", ["TABNAME", "FIELDNAME", "KEYFLAG", "DATATYPE", "LENG", "REFTABLE"]
    ).to_pylist()
    assert [list(field.values())[1:] for field in fields if field["TABNAME"] == "ZMETA"] == [
        ["K", "X", "NUMC", "000004", ""],
        ["V", "", "CURR", "000013", "T001"],
    ]


@pytest.mark.parametrize(
    ("collation", "expected"),
    [("binary", ["", "0", "Z", "a", "😀", "Ａ"]), ("digits_last", ["", "Z", "a", "😀", "Ａ", "0"])],
)
def test_rows_are_in_the_order_of_the_database(system, collation, expected):
    system.add_table("ZK", {"K": sorted(expected)}, key="K", _collation=collation)
    assert system.rows("ZK")["K"].to_pylist() == expected


def test_each_client_has_its_own_rows(system):
    assert set(system.rows("SFLIGHT")["MANDT"].to_pylist()) == {"001"}
    assert set(system.rows("SFLIGHT", client="002")["MANDT"].to_pylist()) == {"002"}
    assert system.rows("T000")["MANDT"].to_pylist() == ["000", "001", "002"]


def test_writes_keep_the_key_order(system):
    system.add_table("ZW", [{"ID": 2, "V": "b"}, {"ID": 4, "V": "d"}, {"ID": 6, "V": "f"}], key="ID")
    system.upsert("ZW", {"ID": [5, 4, 1], "V": ["e", "D", "a"]})
    system.delete("ZW", "ID = 2")
    assert system.rows("ZW").to_pydict() == {"ID": [1, 4, 5, 6], "V": ["a", "D", "e", "f"]}


def test_a_view_keeps_duplicate_and_null_keys(system):
    system.add_table("ZV", {"K": ["b", None, "b", "a"], "N": [1, 2, 3, 4]}, key="K", kind="view")
    assert system.rows("ZV")["N"].to_pylist() == [2, 4, 1, 3]


def test_an_empty_table_has_its_types(system):
    system.add_table("ZE", {"K": [], "D": []}, key="K", types={"K": "CHAR(3)", "D": "DATS"})
    assert system.rows("ZE") == pa.schema({"K": pa.string(), "D": pa.date32()}).empty_table()


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"K": ["a"]}, {"key": None}, "needs a key"),
        ({"K": ["a", "a "]}, {}, "rows 0 and 1 have the same key"),
        ({"K": ["a", None]}, {}, "column K, row 1: a key cannot be null"),
        ({"K": [1.5]}, {}, "does not allow in a key"),
        ({"K": ["abc"]}, {"types": {"K": "CHAR(2)"}}, "does not fit CHAR"),
        ({"K": ["1.234"]}, {"types": {"K": "DEC(5,2)"}}, "does not fit DEC"),
        ({"K": [256]}, {"types": {"K": "INT1"}}, "does not fit INT1"),
        ({"K": [1], "F": [float("nan")]}, {}, "does not fit FLTP"),
        ({"K": [dt.time(1, 2, 3, 4)]}, {}, "does not fit TIMS"),
        ({"K": ["a"]}, {"types": {"K": "TEXT"}}, "unknown SAP type"),
        ({"K": ["a"]}, {"types": {"K": "CHAR"}}, "needs a length"),
        ({"K": ["a"]}, {"types": {"X": "DATS"}}, "no column X"),
        ({"K": ["a"], "L": ["b"]}, {"types": {"L": "LCHR(600)"}}, "length field"),
        ({"K": ["a"], "A B": [1]}, {}, "not an SAP name"),
        ({"K": ["a"], "k": ["b"]}, {}, "same name"),
        ({"K": ["a"], "L": [[1]]}, {}, "SAP does not have"),
        ({"K": ["a"], "L": [[1]]}, {"types": {"L": "STRING"}}, "SAP does not have"),
    ],
)
def test_what_sap_could_not_store_is_refused(system, data, options, message):
    with pytest.raises(ValueError, match=message):
        system.add_table("ZBAD", data, **{"key": "K", **options})


def test_an_unknown_name_gets_the_nearest(system):
    with pytest.raises(ValueError, match='Did you mean "SFLIGHT"'):
        system.rows("SFLIGTH")
    with pytest.raises(ValueError, match='Did you mean "CARRID"'):
        system.rows("SFLIGHT", ["CARID"])
