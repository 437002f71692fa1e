"""The stored format: what earlier releases wrote."""

import logging
import shutil
from pathlib import Path

import pyarrow.compute as pc
import pytest
from copies import FOLLOWS, LOGGED, STAMPS, Sales, changes, order_id, read_copy

from erpl._cli import main
from erpl.testing import assert_same_rows

# Written by the first release of its format. Never write it again: add a folder for each new format.
FORMAT_1 = Path(__file__).parent / "format1"
TABLES = {
    "ZHEAD": {**STAMPS, **LOGGED, "deletes": "mark"},
    "ZITEM": {**FOLLOWS, "filter": [("POS", "=", 10)]},
}


@pytest.fixture
def sales(system, tmp_path):
    """In `nightly`, the last run was of ZHEAD alone. It marked order 10, and saw order 20 change. `half` is a first
    load that has stopped."""
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    sales = Sales(system, tmp_path / "nightly", 300)
    sales.delete(10)
    sales.write(20, seen=False, CHANGED="20210101000000")
    sales.write_item(20, "010", "changed", seen=False)
    return sales


def test_a_copy_of_format_1_goes_on_from_its_marks(sales):
    sales.write(30, TEXT="new")
    sales.write(1000)
    sales.delete(40)
    report = sales.sync(TABLES, recheck=0)
    assert [(changes(it), it["full"]) for it in report.values()] == [((1, 1, 1), False), ((0, 1, 2), False)]
    rows, is_marked = read_copy(sales.path, "ZHEAD"), pc.field("_erpl_deleted_at").is_valid()
    assert sorted(rows.filter(is_marked)["ID"].to_pylist()) == [order_id(10), order_id(40)]
    assert_same_rows(rows.filter(~is_marked).drop_columns("_erpl_deleted_at"), sales.system.rows("ZHEAD"))
    assert main(["verify", *TABLES, str(sales.path), "--url", sales.system.url]) == 0


def test_a_half_finished_load_of_format_1_resumes(sales, caplog):
    sales.path = sales.path.with_name("half")
    with caplog.at_level(logging.INFO, "erpl"):
        sales.sync_heads()
    assert "The run of ZHEAD resumes" in caplog.text
    sales.assert_equal("ZHEAD")
