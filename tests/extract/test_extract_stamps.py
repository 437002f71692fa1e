"""No row is lost to a stamp that is empty, or to one of several."""

import pytest
from lake import rows_of
from orders import Orders

import erpl
from erpl.testing import assert_same_rows

# A stamp's type, its empty values, an old value and a new one.
STAMPS = [
    ("DATS", ["00000000", "", None], "20240101", "20240601"),
    ("DEC(15,0)", ["0", None], "20240101120000", "20240601120000"),
    ("DEC(21,7)", ["0", None], "20240101120000.5", "20240601120000.5"),
    ("UTCLONG", ["", None], "2024-01-01 12:00:00.0000000", "2024-06-01 12:00:00.0000000"),
]


def ids(report):
    return sorted(map(int, rows_of(report)["ID"].to_pylist()))


@pytest.mark.parametrize(("sap_type", "empty", "old", "new"), STAMPS)
@pytest.mark.parametrize("has_a_mark", [True, False])
def test_a_new_row_with_an_empty_stamp_arrives(
    system, generation, connection, tmp_path, sap_type, empty, old, new, has_a_mark
):
    def night(stamps):
        system.add_table("ZT", {"ID": range(len(stamps)), "AT": stamps}, key="ID", types={"AT": sap_type})
        report = connection.extract("ZT", tmp_path, watermark="AT")["ZT"]
        assert_same_rows(erpl.read_extract(tmp_path, "ZT"), system.rows("ZT"))
        return report["full"]

    first = old if has_a_mark else empty[0]
    if (generation, sap_type) == ("classic", "UTCLONG"):
        system._configure(generation="early")
    assert (night([first]), night([first, *empty, new])) == (True, False)


def test_any_of_several_stamps_counts_and_few_other_rows_come(system, generation, tmp_path):
    orders = Orders(system)
    assert orders.extract(tmp_path)["full"]
    orders.create(100)
    orders.change(5)
    assert ids(orders.extract(tmp_path)) == [5, 99, 100]
    orders.change(6)
    report = orders.extract(tmp_path)
    assert (ids(report), report["full"]) == ([5, 6, 100], False)
    assert report["watermark"] == orders.today.isoformat()
    orders.assert_current(tmp_path)


def test_a_date_whose_time_was_not_filled_in_counts_for_its_whole_day(system, tmp_path):
    orders = Orders(system)
    orders.extract(tmp_path)
    orders.write(100, ERDAT=orders.rows[99]["ERDAT"], ERZET="000000")
    orders.extract(tmp_path)
    orders.assert_current(tmp_path)


def test_many_rows_without_a_stamp_bring_advice(system, tmp_path, caplog):
    orders = Orders(system)
    orders.extract(tmp_path / "good")
    assert not caplog.text
    orders.extract(tmp_path / "poor", watermark="AEDAT")
    assert "100 rows of ZORDERS have no stamp" in caplog.text
    assert "Add the creation date, ERDAT, to watermark" in caplog.text


@pytest.mark.parametrize(
    "filter", [{"TEXT": "old"}, "TEXT = 'old' AND ID < '0090'", [("ID", "<", 90), ("TEXT", "!=", "new")]]
)
def test_a_row_that_leaves_the_filter_leaves_the_current_rows(system, connection, tmp_path, filter):
    orders = Orders(system)
    orders.extract(tmp_path, filter=filter)
    for text, is_there in [("new", False), ("old", True), ("new", False)]:
        orders.change(5, text)
        assert not orders.extract(tmp_path, filter=filter)["full"]
        current = erpl.read_extract(tmp_path, "ZORDERS").read_all()
        assert ("0005" in current["ID"].to_pylist()) == is_there
        assert_same_rows(current, connection.read_table("ZORDERS", filter=filter))


@pytest.mark.parametrize("details", [{"kind": "view"}, {"replacement_object": "ZV"}])
@pytest.mark.parametrize(
    ("sap_type", "keys"),
    [
        ("CHAR(4)", [" A", "1", "0001"]),
        ("DATS", ["00000000", "20240101", "20240102"]),
        ("INT4", [-1, 0, 1]),
        ("RAW(1)", [b"a", b"b", b"c"]),
        ("DEC(5,2)", ["-1.5", "0", "2"]),
        ("TIMS", ["240000", "000000", "120000"]),
    ],
)
def test_rows_that_share_a_key_all_stay(system, connection, tmp_path, details, sap_type, keys):
    rows = [
        {"K": key, "N": number, "DAY": f"2024010{1 + 4 * (key == keys[2])}"}
        for key in keys
        for number in (1, 2)
    ]
    for more in ([], [{"K": key, "N": 3, "DAY": "20240601"} for key in keys[:2]]):
        system.add_table("ZT", rows + more, key="K", types={"K": sap_type, "DAY": "DATS"}, **details)
        assert connection.extract("ZT", tmp_path, watermark="DAY")["ZT"]["full"] == (not more)
        assert_same_rows(erpl.read_extract(tmp_path, "ZT"), system.rows("ZT"))


def test_a_repeating_key_that_no_clause_can_spell_leads_to_a_full_run(system, connection, tmp_path):
    rows = [{"K": "A\tB", "DAY": day} for day in ("20240101", "20240301", "20240601")]
    system.add_table("ZT", rows[:2], key="K", types={"DAY": "DATS"}, kind="view")
    connection.extract("ZT", tmp_path, watermark="DAY")
    system.add_table("ZT", rows, key="K", types={"DAY": "DATS"}, kind="view")
    with pytest.warns(UserWarning, match="reads all rows, because its key may repeat"):
        assert connection.extract("ZT", tmp_path, watermark="DAY")["ZT"]["full"]
    assert_same_rows(erpl.read_extract(tmp_path, "ZT"), system.rows("ZT"))
