"""`pass_day`, judged by the stored rows before and after it."""

import json
import os
import subprocess
import sys
import tomllib
from datetime import UTC, datetime
from typing import NamedTuple

import pages
import pyarrow as pa
import pytest

import erpl
from erpl.testing import Simulator, pass_day

KEY_LENGTHS = {
    "VBAK": 2,
    "VBAP": 3,
    "EKKO": 2,
    "EKPO": 3,
    "BKPF": 4,
    "BSEG": 5,
    "KNA1": 2,
    "MAKT": 3,
    "CDHDR": 4,
}
OBJECT_IDS = {
    "VERKBELEG": ["VBELN"],
    "EINKBELEG": ["EBELN"],
    "BELEG": ["MANDT", "BUKRS", "BELNR", "GJAHR"],
    "DEBI": ["KUNNR"],
    "MATERIAL": ["MATNR"],
}
RECIPES = tomllib.loads((pages.ROOT / "examples/tables.toml").read_text())


class Changes(NamedTuple):
    """Rows by key."""

    inserted: dict
    updated: dict
    deleted: dict
    before_update: dict


class Day(NamedTuple):
    start: datetime
    end: datetime
    counts: dict
    tables: dict

    def logged(self, name):
        changes = self.tables["CDHDR"].inserted.values()
        return {it["OBJECTID"]: it["CHANGE_IND"] for it in changes if it["OBJECTCLAS"] == name}


def changes(before, after, key_length):
    def only_in(one, other):
        rows = one.join(other, one.column_names, join_type="left anti").to_pylist()
        return {tuple(row.values())[:key_length]: row for row in rows}

    # Nulls would not match in the join.
    filled = [
        pa.table({name: table[name].cast(pa.string()).fill_null("") for name in table.column_names})
        for table in (before, after)
    ]
    old, new = only_in(*filled), only_in(*reversed(filled))
    return Changes(
        {key: row for key, row in new.items() if key not in old},
        {key: row for key, row in new.items() if key in old},
        {key: row for key, row in old.items() if key not in new},
        {key: row for key, row in old.items() if key in new},
    )


@pytest.fixture(scope="module", params=[1, 4], ids=["first day", "fourth day"])
def day(request):
    with Simulator(seed=3) as system:
        for _ in range(request.param - 1):
            system.pass_day()
        before = {table: system.rows(table) for table in KEY_LENGTHS}
        start = datetime.now(UTC).replace(microsecond=0, tzinfo=None)
        counts = system.pass_day()
        end = datetime.now(UTC).replace(tzinfo=None)
        tables = {name: changes(before[name], system.rows(name), it) for name, it in KEY_LENGTHS.items()}
    return Day(start, end, counts, tables)


def test_the_counts_are_those_of_the_stored_rows(day):
    assert day.counts == {
        table: {"inserted": len(it.inserted), "updated": len(it.updated), "deleted": len(it.deleted)}
        for table, it in day.tables.items()
    }
    happened = {
        table: "".join(what[0] for what, count in it.items() if count) for table, it in day.counts.items()
    }
    assert happened == {
        **dict.fromkeys(["VBAK", "VBAP"], "iud"),
        **dict.fromkeys(["EKKO", "EKPO", "BSEG"], "iu"),
        **dict.fromkeys(["KNA1", "MAKT"], "u"),
        **dict.fromkeys(["BKPF", "CDHDR"], "i"),
    }


@pytest.mark.parametrize(
    "stamp", ["VBAK ERDAT ERZET", "VBAP ERDAT ERZET", "BKPF CPUDT CPUTM", "CDHDR UDATE UTIME"]
)
def test_new_rows_are_stamped_with_the_current_time_in_utc(day, stamp):
    table, date, time = stamp.split()
    rows = day.tables[table].inserted.values()
    (moment,) = {datetime.fromisoformat(f"{row[date]} {row[time]}") for row in rows}
    assert day.start <= moment <= day.end
    assert not any(row.get("AEDAT") for row in rows)


def test_items_of_old_orders_are_added_changed_and_deleted_under_a_changed_header(day):
    orders, items = day.tables["VBAK"], day.tables["VBAP"]
    touched = [{key[:2] for key in rows} - {*orders.inserted, *orders.deleted} for rows in items[:3]]
    assert all(touched)
    assert set().union(*touched) == orders.updated.keys()


def test_a_deleted_order_has_a_change_document_and_an_archived_one_has_none(day):
    logged, orders = day.logged("VERKBELEG"), day.tables["VBAK"]
    archived = {number for _, number in orders.deleted} - logged.keys()
    deleted = {number for _, number in orders.deleted} - archived
    assert logged == {**{number: "U" for _, number in orders.updated}, **dict.fromkeys(deleted, "D")}
    assert max(archived) < min(deleted)


def test_a_changed_purchase_order_keeps_its_creation_date(day):
    orders = day.tables["EKKO"]
    assert all(row["AEDAT"] == orders.before_update[key]["AEDAT"] for key, row in orders.updated.items())


def test_an_item_is_cleared_by_a_new_document(day):
    items, new = day.tables["BSEG"], day.tables["BKPF"].inserted
    for key, item in items.updated.items():
        assert items.before_update[key]["AUGCP"] == ""
        assert new["001", item["BUKRS"], item["AUGBL"], item["AUGCP"][:4]]["CPUDT"] == item["AUGCP"]


@pytest.mark.parametrize("table", sorted(KEY_LENGTHS.keys() - {"CDHDR"}))
def test_the_example_s_hints_see_every_new_and_updated_row(day, table):
    def is_seen(table, key, row):
        recipe = RECIPES[table]
        dates = [row[column] for column in recipe.get("watermark", ()) if "-" in row[column]]
        if any(date >= day.start.date().isoformat() for date in dates):
            return True
        if name := recipe.get("change_documents"):
            return "".join(row[column] for column in OBJECT_IDS[name]) in logged[name] or follows(recipe, key)
        return follows(recipe, key)

    def follows(recipe, key):
        if not (parent := recipe.get("follows")):
            return False
        key, headers = key[: KEY_LENGTHS[parent]], day.tables[parent]
        header = headers.inserted.get(key) or headers.updated.get(key)
        return header is not None and is_seen(parent, key, header)

    logged = {name: day.logged(name) for name in OBJECT_IDS}
    written = day.tables[table].inserted | day.tables[table].updated
    assert [key for key, row in written.items() if not is_seen(table, key, row)] == []


def test_the_seed_chooses_the_changes():
    def after_two_days(seed):
        with Simulator(seed=seed) as system:
            return system.pass_day(), system.pass_day(), system.rows("VBAK", ["VBELN", "NETWR"])

    first = after_two_days(1)
    assert first == after_two_days(1)
    assert first[1] != first[0] != after_two_days(2)[0]


def test_a_day_passes_over_tables_that_a_test_has_emptied(system):
    system.delete("VBAK", "VBELN > '0000000030'")
    system.delete("EKPO", "EBELN <> ''")
    system.delete("KNA1", "KUNNR <> ''")
    counts = system.pass_day()
    assert system.rows("VBAK").num_rows == 30 + counts["VBAK"]["inserted"] - counts["VBAK"]["deleted"]
    assert system.rows("EKPO").num_rows == system.rows("KNA1").num_rows == 0


def test_no_day_passes_over_a_replaced_table(system):
    system.add_table("KNA1", {"ID": ["A"]}, key="ID")
    before = system.rows("VBAK", "VBELN")
    with pytest.raises(ValueError, match="replaced the demo table KNA1"):
        system.pass_day()
    assert system.rows("VBAK", "VBELN") == before


def test_a_day_passes_behind_a_demo_connection(system):
    with erpl.connect("demo://", transport="native") as sap:
        assert pass_day(sap) == system.pass_day()
        columns = ["VBELN", "NETWR"]
        erpl.testing.assert_same_rows(sap.read_table("VBAK", columns=columns), system.rows("VBAK", columns))


def test_any_other_connection_is_refused_without_a_logon(system):
    with system.connect() as sap, pytest.raises(erpl.ConfigError, match="press Enter"):
        pass_day(sap)
    with pytest.raises(erpl.ConfigError, match="not Simulator"):
        pass_day(system)
    assert system.counters["logons"] == 0


def test_the_command_passes_a_day_on_request(system):
    command = [sys.executable, "-m", "erpl", "simulate", "--json", "--control"]
    lines = subprocess.run(
        command, input="day\n", capture_output=True, text=True, check=True
    ).stdout.splitlines()
    assert json.loads(lines[1]) == system.pass_day()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a controlling terminal")
def test_enter_in_the_command_s_terminal_passes_a_day(system):
    keyboard, terminal = os.openpty()
    # A session leader that opens a terminal is controlled by it.
    command = ["sh", "-c", f'exec "$0" -m erpl simulate --json < {os.ttyname(terminal)}', sys.executable]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            assert "Press Enter" in process.stderr.readline()
            os.write(keyboard, b"\n")
            assert process.stderr.readline() == "Day 1 has passed:\n"
            system.pass_day()
            with erpl.connect(url, transport="native") as sap:
                erpl.testing.assert_same_rows(sap.read_table("KNA1"), system.rows("KNA1"))
        finally:
            process.terminate()
    os.close(keyboard)
    os.close(terminal)
