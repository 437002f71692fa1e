"""A filter may be as large as the manual says. A larger one is refused by name, before any row is asked for."""

import pytest

import erpl

LUFTHANSA = "CARRID = 'LH'"


def nested(depth):
    return "( " * depth + LUFTHANSA + " )" * depth


def repeated(characters):
    return " OR ".join([LUFTHANSA] * (characters // len(f"{LUFTHANSA} OR ")))


@pytest.mark.parametrize("where", [nested(64), repeated(30_000)], ids=["nesting", "size"])
def test_a_filter_at_a_limit_selects_its_rows(system, where):
    expected = system.rows("SFLIGHT")["CARRID"].to_pylist().count("LH")
    with system.connect() as sap:
        assert sap.read_table("SFLIGHT", filter=where).num_rows == expected > 0


@pytest.mark.parametrize(
    ("where", "words"),
    [
        (nested(65), "more than 64 parentheses"),
        (nested(1_000_000), "more than 64 parentheses"),
        (repeated(30_020), "the limit is 30000"),
        ([("PRICE", "not in", range(5000))], "the limit is 30000"),
        (
            [(name, "in", range(25_000)) for name in ("PRICE", "SEATSMAX", "SEATSOCC")],
            "more than 100000 calls",
        ),
    ],
    ids=["nesting", "nesting beyond any stack", "size", "size of an exclusion", "calls"],
)
def test_a_filter_beyond_a_limit_is_refused(system, where, words):
    with system.connect() as sap, pytest.raises(erpl.FilterError, match=words):
        sap.read_table("SFLIGHT", filter=where)
    assert system.counters["read_calls"] == 0
