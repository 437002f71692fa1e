"""Paging by key needs no bounds from the user, and holds on any key, in any collation, and under writes."""

import datetime
import itertools
import random
from decimal import Decimal

import pyarrow as pa
import pytest
from calls import before_each_call, calls_on

import erpl
from erpl.testing import assert_same_rows

RANDOM = random.Random(4)
KEYS = {
    "NUMC(4)": ["0000", "0001", "5000", "9999", "", "12"],
    "CHAR(10)": ["", "/A", "0", "Z", "a", "Ä", "\uff21", "😀", " lead", "O'BRIEN"],
    "CHAR(20)": ["A|B", "TURN LEFT NOW", "PUMP (OLD", "X{1}", "tab\there", "nul\0", "A", "B"],
    "CHAR(90)": [f"{'x' * 66}{number:05}{'y' * 19}" for number in range(0, 4000, 37)],
    "INT4": [-(2**31), -1, 0, 2**31 - 1, *RANDOM.sample(range(1, 10**6), 60)],
    "INT8": [-(10**17), 0, 2**63 - 1, *range(1000, 1060)],
    "DEC(7,2)": [Decimal(cents) / 100 for cents in range(-3000, 3000, 77)],
    "DATS": [f"{datetime.date(2025, 12, 1) + datetime.timedelta(day):%Y%m%d}" for day in range(120)]
    + ["00000000", ""],
    "TIMS": [f"{hour:02}{minute:02}00" for hour in range(24) for minute in (0, 59)] + [""],
    "RAW(16)": [RANDOM.randbytes(16) for _ in range(60)] + [bytes(16), b"\xff" * 16],
}


def add_keys(system, kind, **options):
    keys = KEYS[kind]
    system.add_table(
        "ZK", {"K": keys, "N": range(len(keys))}, key="K", types={"K": kind, "N": "INT4"}, **options
    )


@pytest.mark.parametrize("kind", KEYS)
@pytest.mark.parametrize(("partitions", "package_size"), [(8, 2), (1, 1), (3, 7)])
def test_every_row_comes_once_whatever_the_key(
    system, generation, connection, kind, partitions, package_size
):
    add_keys(system, kind)
    table = connection.read_table("ZK", columns=["N"], partitions=partitions, package_size=package_size)
    assert_same_rows(table, system.rows("ZK", ["N"]))
    assert generation == "classic" or table.equals(system.rows("ZK", ["N"]))


@pytest.mark.parametrize("collation", ["digits_last", "shuffled"])
def test_the_servers_own_order_decides(system, generation, connection, collation):
    rng = random.Random(1)
    keys = sorted(
        {("".join(rng.choices("/09AZaz_ Ä", k=3)).rstrip(), rng.choice(["", "1", "b"])) for _ in range(600)}
    )
    system.add_table("ZK", [{"A": a, "B": b} for a, b in keys], key=["A", "B"], _collation=collation)
    table = connection.read_table("ZK", partitions=4, package_size=16)
    assert_same_rows(table, system.rows("ZK"))
    assert generation == "classic" or table.equals(system.rows("ZK"))


def test_several_calls_are_in_flight_and_sap_walks_each_row_about_twice(system, connection):
    system._configure(profile="trial", time_scale=0.3)
    scan = connection.scan_table("ZWIDE_BSEG", columns=["BELNR"], partitions=8, package_size=4096)
    assert pa.table(scan).num_rows == 100_000
    assert 1 < system.counters["peak_calls_in_flight"] <= 8
    assert system.counters["rows_skipped"] <= 105_000
    assert max(call["skip"] for call in system.calls) < 4096
    assert scan.stats["paging"] == "keys"


def test_a_filter_that_matches_less_than_a_page_takes_one_call(system, generation, connection):
    stored = system.rows("MARA")
    table = connection.read_table(
        "MARA", columns="MATNR", filter={"EAN11": stored["EAN11"].sort()[-1]}, partitions=8
    )
    assert table.num_rows >= 1
    assert calls_on(system, "MARA") == 1


@pytest.mark.parametrize("partitions", [1, 4])
def test_a_view_keeps_its_duplicate_and_null_keys(system, generation, connection, partitions):
    rows = [{"A": a, "B": b} for a in ("x", "y", "z", None) for b in ("1", "2", None) for _ in range(5)]
    system.add_table("ZV", [{**row, "N": n % 40} for n, row in enumerate(rows)], key=["A", "B"], kind="view")
    assert_same_rows(connection.read_table("ZV", partitions=partitions, package_size=3), system.rows("ZV"))


def test_a_cluster_table_is_cut_on_the_key_of_its_cluster_alone(system, generation, connection):
    rows = [
        {"BELNR": f"{document:04}", "BUZEI": f"{item:03}"}
        for document in range(80)
        for item in range(1, 2 + document % 7)
    ]
    rows = [{"BUKRS": "1000", **row, "SUB": "1"} for row in rows]
    system.add_table("ZSEG", rows, key=["BUKRS", "BELNR", "BUZEI", "SUB"], _cluster=("ZBLG", 2))
    scan = connection.scan_table("ZSEG", partitions=4, package_size=20)
    assert_same_rows(scan, system.rows("ZSEG"))
    clauses = ["".join(call["where"]) for call in system.calls if call["table"] == "ZSEG"]
    assert any("BELNR" in clause for clause in clauses)
    assert not any("BUZEI" in clause for clause in clauses)
    assert "cluster" in scan.explain()


def test_a_key_that_cannot_stand_in_a_where_clause_is_never_paged_by_offsets_unasked(system, connection):
    system.add_table("ZK", {"LAST_UPDATE": range(100, 150)}, key="LAST_UPDATE")
    before_each_call(system, "ZK", lambda call: system.upsert("ZK", {"LAST_UPDATE": [call]}))
    scan = connection.scan_table("ZK", package_size=8, partitions=3)
    assert "in one call, because" in scan.explain()
    assert [key for key in pa.table(scan)["LAST_UPDATE"].to_pylist() if key >= 100] == list(range(100, 150))
    with pytest.raises(erpl.ConfigError, match='paging="auto"'):
        connection.read_table("ZK", paging="keys")


def test_offsets_are_refused_where_sap_cannot_sort(system, connection):
    system._configure(generation="classic")
    with pytest.raises(erpl.ConfigError, match="cannot sort"):
        connection.read_table("MARA", paging="offsets")


def test_rows_that_nothing_tells_apart_end_in_an_error_at_the_memory_cap(system, connection):
    system.add_table("ZV", {"K": ["same"] * 5000}, key="K", kind="view")
    with pytest.raises(erpl.ConfigError, match="fetch_size"):
        connection.read_table("ZV", fetch_size="64KiB", package_size=100)
    assert connection.read_table("ZV", package_size=100).num_rows == 5000


@pytest.mark.parametrize("partitions", [1, 4])
@pytest.mark.parametrize("max_rows", [None, 60])
def test_no_row_repeats_or_goes_missing_while_rows_are_inserted(
    system, generation, connection, partitions, max_rows
):
    original = [f"{number:06}" for number in range(2, 301, 2)]
    system.add_table("ZP", {"ID": original}, key="ID", types={"ID": "NUMC(6)"})
    odd = itertools.count(1, 2)
    system._before_read(lambda _: system.upsert("ZP", {"ID": [f"{next(odd):06}"]}))
    ids = connection.read_table("ZP", package_size=25, partitions=partitions, max_rows=max_rows)[
        "ID"
    ].to_pylist()
    assert len(set(ids)) == len(ids)
    assert len(ids) == 60 if max_rows else set(ids) >= set(original)


@pytest.mark.parametrize("package_size", [None, 10, 4])
def test_column_groups_are_joined_by_key_while_rows_come_and_go(system, connection, package_size):
    system._configure(generation="classic")

    def row(number):
        return {"ID": f"{number:04}", **{name: f"{name}{number}" * 80 for name in "ABC"}}

    types = {"ID": "NUMC(4)", **dict.fromkeys("ABC", "CHAR(255)")}
    system.add_table("ZW", [row(number) for number in range(1, 11)], key="ID", types=types)
    later_groups = []

    def write(call):
        if call["table"] == "ZW" and len(call["fields"]) > 1 and call["fields"] not in later_groups:
            later_groups.append(call["fields"])
            if len(later_groups) == 2:
                system.upsert("ZW", [row(0)])
                system.delete("ZW", "ID = '0002'")

    system._before_read(write)
    scan = connection.scan_table("ZW", package_size=package_size)
    rows = pa.table(scan).to_pylist()
    assert all(found == row(int(found["ID"])) for found in rows)
    assert sorted(int(found["ID"]) for found in rows if found["ID"] != "0000") == [1, *range(3, 11)]
    assert package_size or scan.stats["rows_dropped"] == 1


@pytest.mark.parametrize("modern", ["early", "late"])
def test_a_long_list_of_keys_is_no_audit_event(system, connection, modern):
    system._configure(generation=modern, access_list=True)
    keys = [f"KEY{number:07}" for number in range(80)]
    system.add_table("ZK", {"K": keys}, key="K")
    as_text = f"K IN ({','.join(map(repr, keys[:40]))})"
    for condition in (as_text, {"K": keys[:40]}):
        assert connection.read_table("ZK", filter=condition)["K"].to_pylist() == keys[:40]
