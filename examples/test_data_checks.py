"""Checks of SAP's data, as pytest tests. Try them with: ERPL_URL=demo:// pytest examples/test_data_checks.py"""

import duckdb

import erpl
from erpl.testing import assert_same_rows

ITEM_COLUMNS = ["RLDNR", "RBUKRS", "GJAHR", "BELNR", "HSL"]


def unbalanced(connection):
    items = duckdb.from_arrow(connection.scan_table("ACDOCA", columns=ITEM_COLUMNS, filter={"GJAHR": 2026}))
    documents = items.aggregate("RLDNR, RBUKRS, GJAHR, BELNR, sum(HSL) AS balance")
    return documents.filter("balance <> 0").fetchall()


def test_material_numbers_are_unique(sap):
    materials = duckdb.from_arrow(sap.scan_table("MARA", columns="MATNR"))
    assert materials.aggregate("MATNR, count(*) AS n").filter("n > 1").fetchall() == []


def test_documents_balance(sap):
    assert unbalanced(sap) == []


def test_the_extract_equals_its_source(sap, tmp_path):
    sap.extract("BKPF", tmp_path, run="check", filter={"GJAHR": 2026})
    source = sap.scan_table("BKPF", filter={"GJAHR": 2026})
    assert_same_rows(erpl.read_extract(tmp_path, "BKPF"), source, key=["BUKRS", "BELNR", "GJAHR"])


def test_the_balance_check_finds_a_missing_item(sap_simulator):
    items = [dict(zip(ITEM_COLUMNS, ["0L", "1000", "2026", "1", 100], strict=True))]
    sap_simulator.add_table("ACDOCA", items, key=ITEM_COLUMNS[:4])
    assert unbalanced(sap_simulator.connect()) == [("0L", "1000", "2026", "1", 100)]
