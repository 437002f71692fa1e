"""A filter may be as large as the manual says. A larger one is refused by name, before any row is asked for."""

import pyarrow as pa
import pytest
from calls import calls_on

import erpl

LUFTHANSA = "CARRID = 'LH'"
CODES = [f"CODE{number:02}" for number in range(12)]


def nested(depth):
    return "( " * depth + LUFTHANSA + " )" * depth


def repeated(characters):
    return " OR ".join([LUFTHANSA] * (characters // len(f"{LUFTHANSA} OR ")))


@pytest.mark.parametrize("where", [nested(64), repeated(30_000)], ids=["nesting", "size"])
def test_a_filter_at_a_limit_selects_its_rows(system, where):
    expected = system.rows("SFLIGHT")["CARRID"].to_pylist().count("LH")
    with system.connect() as sap:
        assert sap.read_table("SFLIGHT", filter=where).num_rows == expected > 0


def lists(count, *names):
    return [(name, "in", range(count)) for name in names]


@pytest.mark.parametrize(
    ("where", "words"),
    [
        (nested(65), "more than 64 parentheses"),
        (nested(1_000_000), "more than 64 parentheses"),
        (repeated(30_020).replace("CARRID", "CODE00"), "the limit is 30000"),
        ([("N", "not in", range(5000))], "the limit is 30000"),
        ([lists(70_000, "A", "B"), lists(1, "N")], "the limit is 30000"),
        (lists(25_000, "A", "B", "C"), "more than 100000 calls"),
        (lists(40_000, "A", "B") + lists(5000, "N"), "more than 500000000 characters"),
        (pa.table({name: ["1", "1.0", "1,0"] for name in CODES}), "stand for .* different keys"),
    ],
    ids=[
        "nesting",
        "nesting beyond any stack",
        "size",
        "exclusion",
        "alternatives",
        "calls",
        "memory",
        "meanings",
    ],
)
def test_a_filter_beyond_a_limit_is_refused(system, where, words):
    types = dict.fromkeys(["A", "B", "C", "N"], "NUMC(10)") | dict.fromkeys(CODES, "CHAR(10)")
    system.add_table("ZT", {name: ["1"] for name in types}, key=["A", "B", "C"], types=types)
    with system.connect() as sap, pytest.raises(erpl.FilterError, match=words):
        sap.read_table("ZT", filter=where)
    assert calls_on(system, "ZT") == 0


def test_the_meanings_of_a_key_are_not_multiplied_out(system):
    rows = {name: ["0000000001", "01", "1", "2"] for name in CODES}
    system.add_table("ZT", rows, key=CODES, types=dict.fromkeys(CODES, "CHAR(10)"))
    with system.connect() as sap:
        assert sap.read_table("ZT", filter=pa.table({name: [1] for name in CODES})).num_rows == 3
