"""`count` gives the number of rows that a read returns, and SAP sends next to none of them."""

import random
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from calls import before_each_call, calls_on
from platforms import signal_this_process
from waiting import eventually

import erpl

COUNT_ROWS = "EM_GET_NUMBER_OF_ENTRIES"
# Makes pages of 256 rows, or of 64 with four partitions.
SMALL = "24KiB"
SOME = "FLAG = 'X'"


@pytest.fixture
def connect_native(system):
    """For tests that need a page size, which `fetch_size` gives differently on each transport."""
    with ExitStack() as connections:
        yield lambda **options: connections.enter_context(system.connect(**options))


def add(system, keys, *, types=None, **keywords):
    """Two rows in three have the flag."""
    rows = [{"A": a, "B": b, "FLAG": "X" if n % 3 else "", "N": f"{n:06}"} for n, (a, b) in enumerate(keys)]
    types = {"A": "CHAR(6)", "B": "CHAR(4)", "FLAG": "CHAR(1)", "N": "CHAR(6)", **(types or {})}
    system.add_table("ZC", rows, key=["A", "B"], types=types, **keywords)
    return len(rows), sum(row["FLAG"] == "X" for row in rows)


def unique(rows):
    return [(f"{n // 5:06}", f"{n % 5:04}") for n in range(rows)]


def database_counts(system):
    return sum(call["function"] == COUNT_ROWS for call in system.calls)


def delivered(system, table="ZC"):
    return sum(call["rows"] for call in system.calls if call["table"] == table)


def furthest(system, table="ZC"):
    return max(call["skip"] + call["count"] for call in system.calls if call["table"] == table)


def test_a_filtered_count_of_a_large_table_brings_few_rows(system, generation, connection):
    keys = system.rows("REPOSRC", ["PROGNAME", "R3STATE"], max_rows=150_000)
    system.add_table("ZC", keys, key=keys.column_names)
    active = pc.sum(pc.equal(keys["R3STATE"], "A")).as_py()
    assert connection.count("zc", filter={"R3STATE": "A"}) == active > 100_000
    assert delivered(system) < active / (20 if generation == "classic" else 100)
    assert furthest(system) == 32_768


@pytest.mark.parametrize("shuffle", [True, False])
def test_every_size_around_a_page_is_exact(system, generation, connect_native, shuffle):
    system._configure(shuffle=shuffle)
    add(system, unique(1100))
    sap = connect_native(fetch_size=SMALL)
    sizes = [0, 1, 15, 16, 17, 143, 144, 145, 255, 256, 257, 399, 400, 401, 511, 512, 513, 1100]
    assert [sap.count("ZC", filter=f"N < '{size:06}'") for size in sizes] == sizes
    assert furthest(system) == 256


def test_a_small_result_takes_one_call(system, generation, connection):
    assert (connection.count("SFLIGHT"), connection.count("T000")) == (94, 3)
    flights = system.rows("SFLIGHT")["CARRID"].to_pylist().count("LH")
    system.reset_counters()
    assert connection.count("SFLIGHT", filter={"CARRID": "lh"}) == flights > 0
    assert calls_on(system, "SFLIGHT") == 1


TABLES = {
    "view": (unique(2000), {"kind": "view"}),
    "repeated keys": ([(f"{n // 7:06}", "X") for n in range(2000)], {"kind": "view"}),
    "null keys": ([(f"{n:06}", "X" if n % 9 else None) for n in range(2000)], {"kind": "cds"}),
    "redirected": (
        [(f"{n // 2:06}", "X" if n % 50 else None) for n in range(2000)],
        {"replacement_object": "ZV"},
    ),
    "pool": (unique(2000), {"kind": "pool"}),
    "cluster": (unique(2000), {"_cluster": ("ZCLUSTER", 1)}),
    "digits last": ([(f"{n * 7919 % 65536:04X}", "X") for n in range(2000)], {"_collation": "digits_last"}),
    "shuffled collation": (
        [(f"{n * 7919 % 65536:04X}", "X") for n in range(2000)],
        {"_collation": "shuffled"},
    ),
    "unwritable keys": ([(f"{n:04}" + "|" * (n % 4 > 0), "X") for n in range(2000)], {}),
    "long keys": ([(f"{n:04}" + "=" * 80, "X") for n in range(2000)], {"types": {"A": "CHAR(90)"}}),
    "raw keys": ([((n * 2_000_003).to_bytes(4), "X") for n in range(2000)], {"types": {"A": "RAW(4)"}}),
    "negative keys": ([(f"{n * 997 - 999_999}.5", "X") for n in range(2000)], {"types": {"A": "DEC(7,1)"}}),
}


@pytest.mark.parametrize("name", TABLES)
def test_any_kind_of_table_is_counted_exactly(system, generation, connect_native, name):
    keys, keywords = TABLES[name]
    rows, flagged = add(system, keys, **keywords)
    sap = connect_native(fetch_size="192KiB")
    for partitions in (1, 4):
        assert sap.count("ZC", partitions=partitions) == rows
        assert sap.count("ZC", filter=SOME, partitions=partitions) == flagged
    if {"kind", "replacement_object", "_cluster"} & set(keywords):
        assert database_counts(system) == 0
        assert delivered(system) < (rows + flagged) / 2


def test_a_first_key_column_that_no_clause_may_name_is_counted_without_ranges(
    system, generation, connect_native
):
    rows = {"A": [f"{n:070}" for n in range(3000)], "FLAG": ["X", ""] * 1500}
    system.add_table("ZC", rows, key="A", types={"A": "NUMC(70)"})
    assert connect_native(fetch_size="1MiB").count("ZC", filter=SOME, partitions=8) == 1500
    assert delivered(system) < 100
    with pytest.raises(erpl.ConfigError, match=r"counted in one call.*narrower filters"):
        connect_native(fetch_size=SMALL).count("ZC", filter=SOME)


@pytest.mark.parametrize("key", [None, ["A", "B"]], ids=["no key", "all key"])
def test_a_view_that_sap_cannot_sort_is_counted(system, generation, connect_native, key):
    rows = [{"A": f"{n // 2:04}", "B": "b" * 200} for n in range(1500)]
    # Without a key, the row is too wide for a call that names no columns.
    more = {} if key else {"C": "c" * 200, "D": "d" * 200}
    system.add_table("ZC", [row | more for row in rows], key=key, kind="view")
    assert connect_native(fetch_size="2MiB").count("ZC", partitions=4) == 1500


@pytest.mark.parametrize("denied", [[], ["DD02L"]], ids=["DD02L", "no DD02L"])
@pytest.mark.parametrize("cross_client", [True, False])
def test_the_clients_are_those_of_a_read(system, generation, connect_native, denied, cross_client):
    rows = [
        {"MANDT": client, "ID": f"{n:04}"}
        for client, size in (("001", 700), ("002", 400))
        for n in range(size)
    ]
    system.add_table("ZC", rows, key=["MANDT", "ID"], types={"MANDT": "CLNT"}, cross_client=cross_client)
    system.deny(tables=denied)
    sap = connect_native(fetch_size=SMALL)
    assert sap.count("ZC") == (1100 if cross_client else 700)
    assert database_counts(system) == (not denied and not cross_client)
    if denied and cross_client and generation == "classic":
        with pytest.raises(erpl.AuthorizationError, match="TABLE DD02L"):
            sap.count("ZC", filter={"MANDT": "001"})
    else:
        assert sap.count("ZC", filter={"MANDT": "001"}) == 700


def test_a_cds_entity_has_the_rows_that_the_roles_allow(system, generation, connect_native):
    _, flagged = add(system, unique(1000), kind="cds", access_control=SOME)
    assert connect_native(fetch_size=SMALL).count("ZC") == flagged


def test_long_lists_and_tables_of_keys_are_counted(system, generation, connection):
    add(system, unique(9000))
    chosen = random.Random(0).sample(range(12_000), 4000)
    stored = sum(n < 9000 for n in chosen)
    wanted = pa.table({"A": [f"{n // 5:06}" for n in chosen], "B": [f"{n % 5:04}" for n in chosen]})
    assert connection.count("ZC", filter=wanted, partitions=3) == stored
    # Too long for SAP, so that erpl applies it.
    assert connection.count("ZC", filter={"N": [f"{n:06}" for n in chosen]}) == stored
    assert connection.count("ZC", filter={"A": [f"{n:06}" for n in range(0, 4000, 2)]}) == 4500
    assert connection.count("ZC", filter={"A": []}) == 0


def test_invalid_values_do_not_stop_a_count(system, generation, connection):
    system.add_table("ZC", {"DAY": ["20230231", "20230301"]}, key="DAY", types={"DAY": "DATS"}, kind="view")
    assert connection.count("ZC") == 2


def test_the_database_counts_a_whole_large_table(system, generation, connection):
    assert [connection.count("MARA"), connection.count("VBAK")] == [50_000, 50_000]
    assert (database_counts(system), calls_on(system, "MARA"), delivered(system, "MARA")) == (2, 1, 1)
    assert sum(call["function"] == "RFC_SIMULATE_AUTH_CHECK" for call in system.calls) == 1


@pytest.mark.parametrize("answer", [-1, 0, 7, -(2**31), 2**31 - 1])
def test_a_failed_or_overflowed_answer_of_the_database_is_not_taken(system, connection, answer):
    system._configure(count_result=answer)
    assert (connection.count("MARA"), database_counts(system)) == (50_000, 1)


@pytest.mark.parametrize("obstacle", ["denied", "old system", "own function"])
def test_a_count_does_without_the_database_and_leaves_no_dump(system, connect, obstacle):
    system.deny(functions=[COUNT_ROWS] if obstacle == "denied" else [])
    system._configure(auth_check=obstacle != "old system")
    system.add_read_function("Z_READ")
    sap = connect(read_function="Z_READ" if obstacle == "own function" else "RFC_READ_TABLE")
    assert (sap.count("MARA"), database_counts(system)) == (50_000, 0)


def test_a_user_with_only_the_rights_that_a_read_needs_leaves_no_dump(system, generation, connection):
    system.deny(functions=[COUNT_ROWS, "RFC_SIMULATE_AUTH_CHECK"], tables="DD02L")
    assert connection.count("MARA") == 50_000


@pytest.mark.traces
def test_a_connection_asks_only_once_without_the_right_to_ask(system, connection, caplog):
    system.deny(functions="RFC_SIMULATE_AUTH_CHECK")
    assert [connection.count("MARA"), connection.count("VBAK")] == [50_000, 50_000]
    assert system.counters["dumps"] == 1
    assert "RFC_NAME RFC_SIMULATE_AUTH_CHECK" in caplog.text


def test_it_raises_as_a_read_does(system, generation, connection):
    assert connection.count("VBAK") == 50_000
    system.deny(tables="MARA")
    for error, table, keywords in (
        (erpl.AuthorizationError, "MARA", {}),
        (erpl.TableNotFoundError, "MARX", {}),
        (erpl.ColumnNotFoundError, "VBAK", {"filter": {"VBELM": "1"}}),
        (erpl.FilterError, "VBAK", {"filter": "VBELN ="}),
        (erpl.ConfigError, "VBAK", {"partitions": 0}),
    ):
        with pytest.raises(error):
            connection.count(table, **keywords)


@pytest.mark.parametrize("kind", ["table", "pool"])
@pytest.mark.parametrize("write", ["delete", "insert"])
def test_writes_behind_the_count_shift_no_row(system, generation, connect_native, kind, write):
    """Each write hits a lower key than any steady row, so with offsets it would move all of those."""
    steady, passing = [(f"5{n:05}", "X") for n in range(3000)], [(f"0{n:05}", "X") for n in range(3)]
    add(system, steady + (passing if write == "delete" else []), kind=kind)

    def change(call):
        if write == "delete" and 1 <= call <= 3:
            system.delete("ZC", f"A = '{passing[call - 1][0]}'")
        elif 1 <= call <= 3:
            system.upsert("ZC", [{"A": passing[call - 1][0], "B": "X", "N": "000000"}])

    before_each_call(system, "ZC", change)
    counted = connect_native(fetch_size=SMALL).count("ZC", filter="B = 'X'")
    # A sorted count has passed those keys in its first call. An unsorted one comes to them after the last write.
    assert counted == 3000 + 3 * ((write == "delete") != (generation == "classic"))


def test_a_count_ends_while_rows_keep_coming(system, generation, connect_native):
    add(system, unique(1000))

    def append(call):
        # After 100 calls the count has missed its chance, and may end.
        rows = [
            {"A": f"9{call:05}", "B": f"{n:04}", "N": "000000"}
            for n in range(20 if generation != "classic" else 5)
        ]
        return call < 100 and system.upsert("ZC", rows)

    before_each_call(system, "ZC", append)
    counted = connect_native(fetch_size=SMALL).count("ZC", filter="N >= '000000'")
    assert 1000 <= counted <= system.rows("ZC").num_rows
    assert calls_on(system, "ZC") < 100


@pytest.mark.parametrize("partitions", [3, "auto"])
def test_partitions_count_side_by_side(system, generation, connect_native, partitions):
    system._configure(profile="trial", time_scale=0.4)
    add(system, unique(8000))
    sap = connect_native(fetch_size=SMALL, max_connections=3)
    assert sap.count("ZC", filter="N >= '000000'", partitions=partitions) == 8000
    assert 2 <= system.counters["peak_calls_in_flight"] <= 3


def test_a_server_group_shares_the_calls(system, connect_native):
    system._configure(profile="trial", time_scale=0.4)
    system._add_server()
    add(system, unique(8000))
    sap = connect_native(fetch_size=SMALL, server_group="parallel_generators")
    assert sap.count("ZC", filter="N >= '000000'", partitions=4) == 8000
    assert all(server["counters"]["rows_skipped"] for server in system._servers)


def test_a_slow_search_is_not_repeated(system, connection):
    add(system, unique(3000))
    system.inject("stall", table="ZC", after=1, times=1, seconds=1.1)
    assert (connection.count("ZC", filter=SOME), calls_on(system, "ZC")) == (2000, 3)


def test_lost_calls_are_retried(system, generation, connect_native):
    _, flagged = add(system, unique(2000))
    system.inject("drop_mid_reply", table="ZC", after=3, times=1)
    assert connect_native(fetch_size=SMALL).count("ZC", filter=SOME) == flagged
    system.inject("drop", table="ZC", after=3)
    with pytest.raises(erpl.CommunicationError):
        connect_native(fetch_size=SMALL, retries=0).count("ZC", filter=SOME)


@pytest.mark.traces
def test_a_lack_of_memory_in_sap_shortens_the_strides(system, connection):
    _, flagged = add(system, unique(9000))
    system._configure(memory_limit=2000 * 34)
    assert (connection.count("ZC", filter=SOME), system.counters["dumps"]) == (flagged, 1)


def test_a_count_waits_for_an_outage_to_end(system, connect_native, caplog):
    _, flagged = add(system, unique(2000))

    def go_down(call):
        if call == 3:
            system._configure(max_connections=0)
            system.inject("drop", times=1)

    def come_back():
        eventually(lambda: system.counters["refused_connections"] >= 3)
        system._configure(max_connections=None)

    before_each_call(system, "ZC", go_down)
    (thread := threading.Thread(target=come_back)).start()
    assert connect_native(fetch_size=SMALL, retries=1).count("ZC", filter=SOME) == flagged
    thread.join()
    assert "Waiting for SAP" in caplog.text


@pytest.mark.parametrize("stalled", ["a window", "the database"])
def test_ctrl_c_ends_a_count(system, connection, stalled):
    connection.count("VBAK")
    system._configure(count_seconds=100)
    system.inject("stall", table="MARA", times=int(stalled == "a window"))

    def press():
        eventually(lambda: system.counters["calls_in_flight"] and not time.sleep(0.3))
        signal_this_process()

    (thread := threading.Thread(target=press)).start()
    with pytest.raises(KeyboardInterrupt):
        connection.count("MARA")
    thread.join()
    assert eventually(lambda: system.counters["calls_in_flight"] == 0, seconds=20)


def test_the_command_and_the_function_give_the_number(system):
    stored = system.rows("BKPF")["GJAHR"].to_pylist().count("2026")
    command = ["count", "bkpf", "--filter", "GJAHR = '2026'", "--partitions", "2", "--url", system.url]
    assert subprocess.check_output([sys.executable, "-m", "erpl", *command], text=True) == f"{stored}\n"
    with system.connect() as sap:
        erpl.set_default(sap)
        assert erpl.count("BKPF", filter={"GJAHR": 2026}) == stored > 0
