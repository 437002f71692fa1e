"""The copy audits its hints."""

import re

import pytest
from copies import FOLLOWS, LOGGED, STAMPS, changes, read_copy


def test_a_miss_names_its_columns_and_reads_the_whole_table(generation, sales):
    sales.sync_heads(**STAMPS, recheck=4, package_size=200)
    for number in range(0, 4000, 40):
        sales.write(number, seen=False, AMOUNT="7.00")
    sales.write(2, TEXT="stamped")
    report = sales.sync_heads(**STAMPS, recheck=4, package_size=200)
    assert (changes(report), report["full"], report["missed_columns"]) == ((0, 101, 0), True, ["AMOUNT"])
    assert 20 <= report["missed"] <= 40
    sales.assert_equal("ZHEAD")


@pytest.mark.parametrize(("recheck", "package_size"), [(1, None), (7, None), (7, 90), (30, 700)])
def test_mending_reaches_every_row_within_so_many_runs_and_spreads_the_load(sales, recheck, package_size):
    keywords = {**STAMPS, "recheck": recheck, "on_missed": "mend", "package_size": package_size}
    sales.sync_heads(**keywords)
    for cycle in range(2):
        sales.heads = {id: row | {"TEXT": f"v{cycle}"} for id, row in sales.heads.items()}
        sales.store()
        missed = []
        for night in range(recheck):
            sales.write(5000 + 100 * cycle + night, TEXT=f"v{cycle}")
            report = sales.sync_heads(**keywords)
            assert not report["full"]
            missed.append(report["missed"])
        sales.assert_equal("ZHEAD")
        # The ten rows with the latest stamp are named by the hint.
        assert sum(missed) >= 1990
        assert max(missed) <= 1.5 * 2000 / recheck + 40


def test_the_recheck_finds_an_insert_and_a_delete_that_hide_each_other(generation, sales):
    sales.sync_heads(**STAMPS, recheck=5)
    sales.write(3001, seen=False)
    sales.delete(3002)
    for _ in range(5):
        sales.sync_heads(**STAMPS, recheck=5)
    sales.assert_equal("ZHEAD")


@pytest.mark.parametrize(
    ("table", "tables"),
    [
        ("ZHEAD", {"ZHEAD": STAMPS}),
        ("ZHEAD", {"ZHEAD": LOGGED}),
        ("ZITEM", {"ZHEAD": {**STAMPS, "columns": ["ID", "AMOUNT"]}, "ZITEM": FOLLOWS}),
        ("ZITEM", {"ZHEAD": {}, "ZITEM": FOLLOWS}),
    ],
)
def test_a_change_during_the_run_is_no_miss(sales, table, tables):
    sales.sync(tables, recheck=1)

    def write_before_the_recheck(call):
        """That is the one read whose only condition is an upper bound."""
        where = " ".join(call["where"])
        if (
            call["table"] == table
            and call["count"] > 100
            and "ID <=" in where
            and not re.search("ID [>=I]|CHANGED", where)
        ):
            sales.write_item(100, "010", "during")
            sales.write(100, TEXT="during")

    sales.system._before_read(write_before_the_recheck)
    report = sales.sync(tables, recheck=1)[table]
    assert "during" in read_copy(sales.path, table)["TEXT"].to_pylist()
    assert (report["updated"], report["missed"], report["full"]) == (1, 0, False)


def test_an_item_that_changes_without_its_header_is_a_miss(sales):
    tables = {"ZHEAD": STAMPS, "ZITEM": FOLLOWS}
    sales.sync(tables, recheck=1)
    sales.write_item(100, "010", "unseen", seen=False)
    report = sales.sync(tables, recheck=1)["ZITEM"]
    assert (report["missed"], report["missed_columns"]) == (1, ["TEXT"])


def test_inserts_and_deletes_that_hide_each_other_in_the_share_are_a_miss(sales):
    sales.sync_heads(**STAMPS, recheck=5)
    for number in range(0, 4000, 100):
        sales.write(number + 1, seen=False)
    sales.delete(*range(2, 4000, 100))
    report = sales.sync_heads(**STAMPS, recheck=5)
    assert (report["missed"], report["missed_columns"], report["full"]) == (8, [], True)
    sales.assert_equal("ZHEAD")


def test_an_update_in_a_range_that_was_read_for_its_count_is_a_miss_too(sales):
    sales.sync_heads(**STAMPS)
    for number in (2000, 3002):
        sales.write(number, seen=False, TEXT="unseen")
    sales.delete(3000)
    report = sales.sync_heads(**STAMPS)
    assert (report["missed"] > 0, report["full"]) == (True, True)
    sales.assert_equal("ZHEAD")
