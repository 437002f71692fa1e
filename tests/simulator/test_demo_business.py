"""The demo's documents agree with each other and with its master data, before and after business days."""

from collections import Counter, defaultdict
from datetime import date

import pytest

from erpl.testing import Simulator, assert_same_rows

DOCUMENT = ["BUKRS", "BELNR", "GJAHR"]


@pytest.fixture(scope="module", params=[0, 3], ids=["at the start", "after three days"])
def days(request):
    return request.param


@pytest.fixture(scope="module")
def demo(days):
    with Simulator(seed=7) as system:
        for _ in range(days):
            system.pass_day()
        yield system


def rows(system, table, *columns):
    return list(zip(*(column.to_pylist() for column in system.rows(table, columns).columns), strict=True))


def test_the_tables_have_saps_keys_and_currency_references(demo):
    keys = {
        "VBAK": "MANDT VBELN",
        "VBAP": "MANDT VBELN POSNR",
        "EKKO": "MANDT EBELN",
        "EKPO": "MANDT EBELN EBELP",
        "BSEG": "MANDT BUKRS BELNR GJAHR BUZEI",
        "T001": "MANDT BUKRS",
        "KNA1": "MANDT KUNNR",
        "MAKT": "MANDT MATNR SPRAS",
        "CDHDR": "MANDANT OBJECTCLAS OBJECTID CHANGENR",
        "TCDOB": "OBJECT TABNAME",
    }
    fields = demo.rows("DD03L").sort_by("POSITION").to_pylist()
    for table, key in keys.items():
        assert [it["FIELDNAME"] for it in fields if it["TABNAME"] == table and it["KEYFLAG"]] == key.split()
    references = {(it["TABNAME"], it["FIELDNAME"]): it["REFTABLE"] for it in fields}
    amounts = [("EKPO", "NETWR"), ("BSEG", "WRBTR"), ("BSEG", "DMBTR")]
    assert [references[amount] for amount in amounts] == ["EKKO", "BKPF", "T001"]


@pytest.mark.parametrize(
    ("headers", "items", "columns"),
    [
        ("VBAK", "VBAP", ["VBELN", "WAERK"]),
        ("EKKO", "EKPO", ["EBELN", "BUKRS"]),
        ("BKPF", "BSEG", DOCUMENT),
        ("MARA", "MAKT", ["MATNR"]),
    ],
)
def test_every_item_has_a_header_and_every_header_an_item(demo, headers, items, columns):
    assert set(rows(demo, headers, *columns)) == set(rows(demo, items, *columns))
    assert demo.rows(items, columns).num_rows > demo.rows(headers, columns).num_rows > 1000


@pytest.mark.parametrize(
    ("table", "master", "columns"),
    [
        ("VBAK", "KNA1", ["KUNNR"]),
        ("BSEG", "KNA1", ["KUNNR"]),
        ("VBAP", "MARA", ["MATNR", "MATKL", "MEINS"]),
        ("EKPO", "MARA", ["MATNR", "MATKL", "MEINS"]),
        ("EKKO", "T001", ["BUKRS"]),
        ("BKPF", "T001", ["BUKRS"]),
    ],
)
def test_what_a_document_refers_to_exists(demo, table, master, columns):
    used = set(rows(demo, table, *columns)) - {("",)}
    assert len(used) >= 3
    assert used <= set(rows(demo, master, *columns))


def test_an_order_is_worth_the_sum_of_its_items_and_some_are_in_yen(demo):
    totals = Counter()
    for order, value, price, quantity in rows(demo, "VBAP", "VBELN", "NETWR", "NETPR", "KWMENG"):
        assert value == price * quantity > 0
        totals[order] += value
    assert totals == dict(rows(demo, "VBAK", "VBELN", "NETWR"))
    assert ("JPY", 0) in rows(demo, "TCURX", "CURRKEY", "CURRDEC")
    assert all(
        ("JPY",) in rows(demo, *it) for it in [("VBAK", "WAERK"), ("EKKO", "WAERS"), ("T001", "WAERS")]
    )


def test_an_accounting_document_balances_in_both_currencies(demo):
    local = dict(rows(demo, "T001", "BUKRS", "WAERS"))
    currency = {row[:3]: row[3] for row in rows(demo, "BKPF", *DOCUMENT, "WAERS")}
    balances = Counter()
    for *key, side, in_local, amount in rows(demo, "BSEG", *DOCUMENT, "SHKZG", "DMBTR", "WRBTR"):
        assert (in_local == amount) == (currency[*key] == local[key[0]])
        balances[*key, "local"] += in_local if side == "S" else -in_local
        balances[*key, "document"] += amount if side == "S" else -amount
    assert set(balances.values()) == {0}


def test_every_change_date_has_its_change_document(demo):
    logged = defaultdict(set)
    for name, *change in rows(demo, "CDHDR", "OBJECTCLAS", "OBJECTID", "UDATE"):
        logged[name].add(tuple(change))
    assert logged.keys() == {name for (name,) in rows(demo, "TCDOB", "OBJECT")}
    changed = {row for row in rows(demo, "VBAK", "VBELN", "AEDAT") if row[1]}
    cleared = {
        ("".join(key), day)
        for *key, by, day in rows(demo, "BSEG", "MANDT", *DOCUMENT, "AUGBL", "AUGCP")
        if day and by != key[2]
    }
    assert min(len(changed), len(cleared)) > 1000
    assert changed <= logged["VERKBELEG"]
    assert cleared <= logged["BELEG"]


def test_a_new_system_has_only_old_stamps_and_few_rows_on_the_last_two_dates(system):
    for stamp in ["VBAK ERDAT", "VBAK AEDAT", "EKKO AEDAT", "EKPO AEDAT", "BSEG AUGCP", "CDHDR UDATE"]:
        days = Counter(day for (day,) in rows(system, *stamp.split()) if day)
        *_, before, last = sorted(days)
        assert last < date(2026, 2, 1)
        assert days[before] + days[last] < days.total() / 100


@pytest.mark.parametrize(
    "table", ["VBAK", "VBAP", "EKKO", "EKPO", "BSEG", "T001", "KNA1", "MAKT", "CDHDR", "TCDOB"]
)
def test_a_read_returns_the_stored_rows(demo, table):
    with demo.connect() as sap:
        assert_same_rows(sap.read_table(table, partitions=2), demo.rows(table))
