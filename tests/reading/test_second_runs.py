"""A read that is repeated on a connection takes its guesses from the last run, and is exact whatever has changed."""

import itertools
import random

import pyarrow as pa
import pytest
from calls import before_each_call, calls_on
from test_key_ranges import KEYS, add_keys

from erpl.testing import assert_same_rows

PACE = {"partitions": 4, "package_size": 100}


def add_numbers(system, numbers, name="ZN"):
    system.add_table(name, {"ID": [f"{number:06}" for number in numbers]}, key="ID", types={"ID": "NUMC(6)"})


def cost(system, read, table="ZN"):
    """The calls and the skipped rows of a read, whose rows must be the stored ones."""
    system.reset_counters()
    assert_same_rows(read(), system.rows(table))
    return calls_on(system, table), system.counters["rows_skipped"]


def test_the_same_read_skips_next_to_no_rows_the_second_time(system, generation, connection):
    add_numbers(system, range(4000))
    first, second, third = (cost(system, lambda: connection.read_table("ZN", **PACE)) for _ in range(3))
    assert first[1] > 1000
    assert second[1] <= 100
    assert second[0] < first[0]
    assert third[1] <= 100
    assert third[0] < first[0]


def test_a_scan_that_runs_again_knows_the_rows_of_its_last_run(system, connection):
    add_numbers(system, range(1000))
    scan = connection.scan_table("ZN", **PACE)
    pa.table(scan)
    assert scan.stats["earlier_rows"] is None
    system.delete("ZN", "ID < '000050'")
    assert cost(system, lambda: pa.table(scan))[1] <= 100
    assert (scan.stats["earlier_rows"], scan.stats["rows"]) == (1000, 950)


def test_only_a_finished_run_of_the_same_rows_is_followed(system, connect):
    add_numbers(system, range(1000))
    connection = connect()

    def earlier_rows(connection=connection, **keywords):
        scan = connection.scan_table("ZN", **{**PACE, **keywords})
        pa.table(scan)
        return scan.stats["earlier_rows"]

    next(connection.scan_table("ZN", **PACE).batches())
    reads = [{}, {"filter": "ID < '000700'"}, {"max_rows": 300}, {"filter": "ID < '000020'"}]
    assert [earlier_rows(**read) for read in reads] == [None] * 4
    assert [earlier_rows(**read) for read in reads] == [1000, 700, 300, None]
    assert earlier_rows(partitions=1, package_size=250, as_text=True) == 1000
    assert earlier_rows(connect()) is None


@pytest.mark.parametrize("kind", [*KEYS, "UTCLONG"])
def test_every_type_of_key_is_followed(system, connection, kind):
    if kind == "UTCLONG":
        keys = pa.array(range(0, 60 * 10**9, 10**9), pa.timestamp("us", "UTC"))
        system.add_table("ZK", {"K": keys, "N": range(60)}, key="K", types={"K": kind, "N": "INT4"})
    else:
        add_keys(system, kind)
    skipped = []
    for _ in range(2):
        system.reset_counters()
        table = connection.read_table("ZK", columns=["N"], partitions=8, package_size=3)
        assert table.equals(system.rows("ZK", ["N"]))
        skipped.append(system.counters["rows_skipped"])
    has_few_writable_keys = kind in ("CHAR(20)", "CHAR(90)", "NUMC(4)")
    assert has_few_writable_keys or skipped[1] < skipped[0] / 2


def test_a_table_may_be_reloaded_retyped_and_sorted_otherwise_between_runs(system, generation, connection):
    chance = random.Random(1)
    for collation, length in itertools.product([None, "shuffled", "digits_last", None], [3, 3, 2]):
        keys = sorted(
            {"".join(chance.choices("/09AZaz_Ä", k=length)) for _ in range(chance.choice([60, 900]))}
        )
        order = {"_collation": collation} if collation else {}
        system.add_table("ZK", {"K": keys}, key="K", types={"K": f"CHAR({length})"}, **order)
        table = connection.read_table("ZK", partitions=4, package_size=16)
        assert sorted(table["K"].to_pylist()) == keys
        assert generation == "classic" or table.equals(system.rows("ZK"))


def test_no_row_repeats_or_goes_missing_while_a_second_run_meets_writes(system, generation, connection):
    add_numbers(system, range(0, 4000, 2))
    connection.read_table("ZN", **PACE)

    def write(call):
        system.upsert("ZN", {"ID": [f"{(call * 202 + 1) % 4000:06}"]})
        system.delete("ZN", f"ID = '{(call * 200 + 198) % 4000:06}'")

    before_each_call(system, "ZN", write)
    ids = connection.read_table("ZN", **PACE)["ID"].to_pylist()
    assert len(set(ids)) == len(ids)
    assert set(ids) >= {f"{number:06}" for number in range(0, 4000, 2) if number % 200 != 198}


def test_a_filter_gains_too_where_sap_cannot_sort(system, connection):
    system._configure(generation="classic")
    add_numbers(system, range(4000))
    first, second = (
        cost(system, lambda: connection.read_table("ZN", filter="ID <> '999999'", **PACE)) for _ in range(2)
    )
    assert second[1] <= first[1] / 10


def test_an_unsorted_read_that_max_rows_ends_is_not_followed(system, connection):
    system._configure(generation="classic")
    add_numbers(system, range(4000))
    scan = connection.scan_table("ZN", max_rows=1000, **PACE)
    assert [pa.table(scan).num_rows for _ in range(2)] == [1000, 1000]
    assert scan.stats["earlier_rows"] is None
