"""What each hint sees, what the counts add, and what that costs SAP."""

import logging

import pytest
from calls import calls_on
from copies import FOLLOWS, LOGGED, STAMPS, Sales, changes, order_id, read_copy

import erpl
from erpl.testing import assert_same_rows

ORDERS = {"ZHEAD": STAMPS, "ZITEM": FOLLOWS}
SMALL = {"package_size": 500, "recheck": 0}


@pytest.mark.parametrize("hint", [STAMPS, LOGGED], ids=["stamps", "logged"])
def test_a_hint_brings_its_rows_without_the_others(sales, hint):
    sales.sync_heads(**hint, **SMALL)
    sales.write(100, TEXT="new")
    sales.write(9000)
    sales.write(200, seen=False, TEXT="unseen")
    report = sales.sync_heads(**hint, **SMALL)
    assert (changes(report), report["full"], report["missed"]) == ((1, 1, 0), False, 0)
    assert sales.delivered("ZHEAD") < 100
    assert sales.sync_heads(**hint, **SMALL, full=True)["updated"] == 1
    sales.assert_equal("ZHEAD")


def test_stamps_need_not_be_among_the_columns(sales):
    tables = {"ZHEAD": {**STAMPS, "columns": ["ID", "TEXT"]}, "ZITEM": FOLLOWS}
    sales.sync(tables, **SMALL)
    sales.write_item(100, "010", "new")
    report = sales.sync(tables, **SMALL)
    assert (changes(report["ZHEAD"]), changes(report["ZITEM"])) == ((0, 0, 0), (0, 1, 0))
    sales.assert_equal("ZHEAD", columns=["ID", "TEXT"])


@pytest.mark.parametrize("hint", [FOLLOWS, LOGGED], ids=["follows", "logged"])
def test_a_document_is_replaced_whole(generation, sales, hint):
    tables = {"ZITEM": hint, "ZHEAD": STAMPS}
    sales.sync(tables, **SMALL)
    # As many items come as go, so that no count shows it.
    for number, gone, new in [(100, "010", "015"), (1500, "020", "030"), (2500, "020", "005")]:
        sales.write_item(number, gone, None)
        sales.write_item(number, new, "new")
    sales.write_item(3000, "010", "new")
    report = sales.sync(tables, **SMALL)["ZITEM"]
    assert (changes(report), report["full"]) == ((3, 1, 3), False)
    assert sales.delivered("ZITEM") < (2000 if generation == "classic" else 1200)
    sales.assert_equal("ZHEAD", "ZITEM")


def test_a_child_catches_up_on_nights_that_it_failed_or_was_left_out(sales):
    sales.sync(ORDERS, **SMALL)
    sales.write_item(100, "010", "first")
    sales.system.inject("drop", table="ZITEM")
    with pytest.raises(erpl.ExtractError, match="finished 1 of 2"):
        sales.sync(ORDERS, {"retries": 0}, **SMALL)
    sales.system.clear_faults()
    for number in (200, 300):
        sales.write_item(number, "010", "later")
        sales.sync_heads(**STAMPS, **SMALL)
    report = sales.sync(ORDERS, **SMALL)["ZITEM"]
    assert (changes(report), report["full"]) == ((0, 3, 0), False)
    sales.assert_equal("ZITEM")


def test_a_child_is_read_whole_after_its_parent_was(sales):
    sales.sync(ORDERS, **SMALL)
    sales.write_item(100, "010", "new", seen=False)
    sales.sync_heads(**STAMPS, full=True)
    assert [sales.sync(ORDERS, **SMALL)["ZITEM"]["full"] for _ in range(2)] == [True, False]
    sales.assert_equal("ZITEM")


def test_a_parent_without_hints_passes_on_what_it_finds(sales):
    tables = {"ZHEAD": {}, "ZITEM": FOLLOWS}
    sales.sync(tables, **SMALL)
    sales.write_item(100, "010", "new")
    report = sales.sync(tables, **SMALL)["ZITEM"]
    assert (changes(report), report["full"]) == ((0, 1, 0), False)


@pytest.mark.parametrize("collation", ["binary", "digits_last", "shuffled"])
def test_counts_find_the_inserts_and_deletes_that_no_hint_sees(generation, system, tmp_path, collation):
    sales = Sales(system, tmp_path, 12_000, _collation=collation)
    keywords = {**STAMPS, "recheck": 0, "package_size": 2000}
    sales.sync_heads(**keywords)
    whole = sales.delivered("ZHEAD")
    sales.sync_heads(**keywords)
    assert sales.delivered("ZHEAD") < 300
    sales.delete(0, 7000, 23_998)
    assert changes(sales.sync_heads(**keywords)) == (0, 0, 3)
    assert sales.delivered("ZHEAD") < whole * (0.5 if generation == "classic" else 0.15)
    for number in (1, 12_001, 30_000):
        sales.write(number, seen=False)
    assert changes(sales.sync_heads(**keywords)) == (3, 0, 0)
    sales.assert_equal("ZHEAD")


def test_a_delete_does_not_hide_an_insert_that_a_hint_has_seen(generation, sales):
    sales.sync_heads(**STAMPS, **SMALL)
    sales.write(1501)
    sales.delete(1502)
    report = sales.sync_heads(**STAMPS, **SMALL)
    assert (changes(report), report["full"]) == ((1, 0, 1), False)
    sales.assert_equal("ZHEAD")


@pytest.mark.parametrize(
    "filter",
    ["TEXT <> 'out'", {"ID": [order_id(number) for number in range(0, 9000, 3)]}],
    ids=["text", "keys"],
)
def test_rows_enter_and_leave_a_filter(sales, filter):
    sales.write(600, TEXT="out")
    sales.sync_heads(**STAMPS, **SMALL, filter=filter)
    sales.write(600, TEXT="in")
    sales.write(3000, TEXT="out")
    sales.write(3003)
    sales.delete(1800)
    assert not sales.sync_heads(**STAMPS, **SMALL, filter=filter)["full"]
    with sales.system.connect() as sap:
        assert_same_rows(read_copy(sales.path, "ZHEAD"), sap.read_table("ZHEAD", filter=filter))


@pytest.mark.filterwarnings("ignore:.*made anew, because SAP sorts")
@pytest.mark.parametrize("hints", [{}, STAMPS])
@pytest.mark.parametrize("collation", ["digits_last", "shuffled"])
def test_a_move_to_a_database_that_sorts_otherwise_loses_and_repeats_no_row(
    generation, system, tmp_path, hints, collation
):
    sales = Sales(system, tmp_path, name=lambda number: f"{number * 2654435761 % 2**32:08X}")
    sales.sync_heads(**hints, package_size=300)
    sales.details = {"_collation": collation}
    sales.store()
    for _ in range(2):
        sales.sync_heads(**hints, package_size=300)
        sales.assert_equal("ZHEAD")


@pytest.mark.parametrize(
    ("keywords", "details", "why"),
    [({"columns": ["ID"]}, {}, "only key columns"), ({}, {"replacement_object": "ZV"}, "does not confirm")],
)
def test_where_hints_cannot_help_the_table_is_compared_whole(
    system, tmp_path, caplog, keywords, details, why
):
    sales = Sales(system, tmp_path, **details)
    sales.sync_heads(**STAMPS, **keywords)
    sales.write(1, seen=False)
    sales.delete(2)
    with caplog.at_level(logging.WARNING, "erpl"):
        report = sales.sync_heads(**STAMPS, **keywords)
    assert (changes(report), report["full"], why in caplog.text) == ((1, 0, 1), True, True)


@pytest.mark.traces
@pytest.mark.parametrize("from_the_start", [True, False])
def test_sap_runs_out_of_memory_on_one_night_only(system, tmp_path, from_the_start):
    sales = Sales(system, tmp_path, 20_000)
    system._configure(memory_limit=300_000 if from_the_start else None)
    sales.sync_heads(**STAMPS, recheck=0)
    system._configure(memory_limit=300_000)
    dumps = []
    for night in range(3):
        sales.delete(10_000 * night)
        assert sales.sync_heads(**STAMPS, recheck=0)["deleted"] == 1
        dumps.append(system.counters["dumps"])
        assert sales.delivered("ZHEAD") < 2500
    assert dumps[0] <= (0 if from_the_start else 3)
    assert dumps[1:] == [0, 0]


@pytest.mark.parametrize(
    "details", [{"_cluster": ("ZCLUSTER", 1)}, {"kind": "pool"}], ids=["cluster", "pool"]
)
def test_hints_serve_cluster_and_pool_tables(generation, system, tmp_path, details):
    sales = Sales(system, tmp_path, **details)
    sales.sync(ORDERS, **SMALL)
    sales.write_item(100, "010", None)
    sales.write_item(100, "015", "new")
    sales.write_item(3000, "010", "new")
    sales.delete(2000)
    report = sales.sync(ORDERS, **SMALL)["ZITEM"]
    assert (changes(report), report["full"]) == ((1, 1, 3), False)
    sales.assert_equal("ZHEAD", "ZITEM")


def test_changes_pass_down_a_chain_and_along_a_column_outside_the_key(sales):
    def store(text):
        lines = [{**item, "LINE": "1", "TEXT": text} for item in sales.items.values()]
        sales.system.add_table("ZLINE", lines, key=["ID", "POS", "LINE"], types={"POS": "NUMC(3)"})
        notes = [{"NOTE": f"N{id[::-1]}", "ID": id, "TEXT": text} for id in sales.heads]
        sales.system.add_table("ZNOTE", notes, key="NOTE")

    tables = {"ZLINE": {"follows": "ZITEM"}, "ZNOTE": FOLLOWS, **ORDERS}
    store("old")
    sales.sync(tables, **SMALL)
    store("new")
    sales.write(100)
    report = sales.sync(tables, **SMALL)
    # The stamps also name the ten orders that were created last.
    assert (report["ZLINE"]["updated"], report["ZNOTE"]["updated"]) == (22, 11)


def test_an_item_that_is_deleted_between_two_hints_does_no_harm(sales):
    def store(positions):
        items = [{"ID": id, "POS": pos, "DAY": "20200101"} for id in sales.heads for pos in ("010", "030")]
        items = [item for item in items if item["ID"] != order_id(100)]
        items += [{"ID": order_id(100), "POS": pos, "DAY": "20200105"} for pos in positions]
        sales.system.add_table("ZITEM", items, key=["ID", "POS"], types={"POS": "NUMC(3)", "DAY": "DATS"})

    tables = {"ZHEAD": STAMPS, "ZITEM": {**FOLLOWS, "watermark": "DAY"}}
    store(["010", "020", "030"])
    sales.sync(tables, **SMALL)
    sales.write(100)
    sales.system._before_read(
        lambda call: (
            call["table"] == "ZITEM" and order_id(100) in "".join(call["where"]) and store(["010", "030"])
        )
    )
    report = sales.sync(tables, **SMALL)["ZITEM"]
    assert (changes(report), report["full"]) == ((0, 0, 1), False)


def test_neither_new_documents_nor_many_deletes_cost_a_call_for_every_few_keys(system, tmp_path):
    sales = Sales(system, tmp_path, 20_000)
    sales.sync(ORDERS)
    for number in range(50_000, 70_000, 2):
        id = order_id(number)
        sales.heads[id] = sales.heads[order_id(0)] | {"ID": id}
        sales.items[id, "010"] = {"ID": id, "POS": "010", "TEXT": "new"}
    sales.delete(*range(0, 16_000, 2))
    assert changes(sales.sync(ORDERS)["ZITEM"]) == (10_000, 0, 16_000)
    assert calls_on(system, "ZITEM") < 70


@pytest.mark.parametrize(
    ("table", "hint", "message"),
    [
        ("ZHEAD", {"watermark": "TEXT"}, "cannot be a watermark"),
        ("ZHEAD", {"watermark": "CRATED"}, "Did you mean CREATED"),
        ("ZHEAD", {"change_documents": "ZORDR"}, "no class of change documents ZORDR. Did you mean ZORDER"),
        (
            "ZHEAD",
            {"change_documents": "DEBI"},
            "does not list ZHEAD under the class DEBI.*recorded under ZORDER",
        ),
        ("ZHEAD", {"follows": "ZITEM"}, "ZHEAD cannot follow ZITEM: it lacks POS"),
    ],
)
def test_a_hint_is_checked_before_its_table_is_read(sales, table, hint, message):
    with pytest.raises(erpl.ExtractError, match=message) as failure:
        sales.sync({"ZITEM": {}, table: hint})
    assert (failure.value.retryable, calls_on(sales.system, table)) == (False, 0)


def test_tcdob_may_be_forbidden_but_cdhdr_may_not(sales):
    sales.system.deny(tables="TCDOB")
    assert sales.sync_heads(**LOGGED)["finished"]
    sales.system.deny(tables="CDHDR")
    with pytest.raises(erpl.ExtractError, match="CDHDR"):
        sales.sync({"ZITEM": LOGGED})
    assert calls_on(sales.system, "ZITEM") == 0
    sales.system.reset_counters()
