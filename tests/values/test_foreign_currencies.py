"""`currency="actual"` for amounts whose currency stands in another table."""

import random
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pytest

import erpl

DECIMALS = {"JPY": 0, "KWD": 3, "USDN": 5}


def actual(amount, currency):
    return amount * Decimal(10) ** (2 - DECIMALS.get(currency, 2))


def mapping(system, table, key, value):
    return {tuple(row[name] for name in key): row[value] for row in system.rows(table).to_pylist()}


def calls_on(system, table):
    return [
        call for call in system.calls if call["table"] == table and call["fields"] and not call["no_data"]
    ]


def add_documents(system, headers, items, **header_options):
    """`headers` are pairs of a number and a currency, and `items` pairs of a number and an amount."""
    head = {"DOC": [it[0] for it in headers], "CUR": [it[1] for it in headers]}
    system.add_table("ZHEAD", head, key="DOC", types={"DOC": "CHAR(20)", "CUR": "CUKY"}, **header_options)
    data = {"POS": range(len(items)), "DOC": [it[0] for it in items], "AMT": [it[1] for it in items]}
    types = {"DOC": "CHAR(20)", "AMT": {"type": "CURR(13,2)", "reference": "ZHEAD.CUR"}}
    system.add_table("ZITEM", data, key="POS", types=types)


def amounts(connection, **keywords):
    read = connection.read_table("ZITEM", columns="POS,AMT", currency="actual", **keywords)
    return read.sort_by("POS")["AMT"].to_pylist()


def test_line_items_take_their_currencies_from_header_and_company(system, generation, connection):
    key = ["BUKRS", "BELNR", "GJAHR"]
    local, document = mapping(system, "T001", key[:1], "WAERS"), mapping(system, "BKPF", key, "WAERS")
    columns = [*key, "BUZEI", "DMBTR", "WRBTR"]
    expected = system.rows("BSEG", columns).to_pylist()
    for row in expected:
        row["DMBTR"] = actual(row["DMBTR"], local[(row["BUKRS"],)])
        row["WRBTR"] = actual(row["WRBTR"], document[tuple(row[name] for name in key)])
    read = connection.read_table("BSEG", columns=columns, currency="actual", partitions=3)
    assert read.sort_by([(name, "ascending") for name in columns[:4]]).to_pylist() == expected
    assert read.schema.field("WRBTR").metadata[b"sap.currency"] == b"actual"
    assert b"sap.currency" not in read.schema.field("BELNR").metadata
    assert system.counters["peak_calls_in_flight"] <= 3


def test_only_the_needed_headers_are_read_and_in_few_calls(system, connection):
    orders = system.rows("EKKO")["EBELN"].to_pylist()
    for wanted, most_calls in [(orders, 1), (orders[::40], 1), (orders[::3], 6)]:
        system.reset_counters()
        scan = connection.scan_table("EKPO", columns="NETWR", filter={"EBELN": wanted}, currency="actual")
        scan = connection.scan_table("EKPO", columns="NETWR", currency="actual") if wanted is orders else scan
        pa.table(scan)
        calls = calls_on(system, "EKKO")
        assert sum(call["rows"] for call in calls) == len(wanted)
        assert len(calls) <= most_calls * scan.stats["pages"]
        assert scan.stats["calls"] == len(calls) + len(calls_on(system, "EKPO"))
    assert "the currency of NETWR from EKKO-WAERS" in scan.explain()


@pytest.mark.parametrize("headers", [[("1", "EUR")], [("1", "EUR"), ("2", "")]])
def test_an_amount_without_a_currency_is_invalid(system, connection, headers):
    add_documents(system, headers, [("1", "1.00"), ("2", "2.00"), ("3", "0")])
    with pytest.raises(erpl.DataError, match=r"no currency in ZHEAD-CUR") as caught:
        amounts(connection)
    assert (caught.value.column, caught.value.key, caught.value.raw) == ("AMT", {"POS": "1"}, "2.00")
    with pytest.warns(UserWarning, match="1 value whose currency was not found"):
        assert amounts(connection, on_invalid="null") == [1, None, 0]
    with pytest.raises(erpl.DataError, match="no currency"):
        connection.read_table("ZITEM", columns="POS", filter=[("AMT", ">", 1)], currency="actual")


def test_a_header_with_two_currencies_gives_none(system, connection):
    add_documents(
        system,
        [("1", "JPY"), ("1", "JPY"), ("2", "JPY"), ("2", "EUR")],
        [("1", "1"), ("2", "1")],
        kind="view",
    )
    with pytest.warns(UserWarning, match="not found"):
        assert amounts(connection, on_invalid="null") == [100, None]


@pytest.mark.parametrize("collation", ["binary", "shuffled"])
def test_any_key_finds_its_header(system, generation, connection, collation):
    awkward = ["", " A", "a", "O'NEIL", "A|B", "{", "TURN LEFT NOW", "X\tY", "(", "100%", "😀", "007", "7"]
    numbers = [*awkward, *(f"{number:06}" for number in range(95, 140) if number != 120)]
    headers = [(number, ["JPY", "KWD", "EUR"][index % 3]) for index, number in enumerate(numbers)]
    add_documents(system, headers, [(number, "1.00") for number in numbers], _collation=collation)
    assert amounts(connection) == [actual(1, currency) for _, currency in headers]


def test_memory_for_headers_is_bounded_and_the_rows_stay_right(system, connection):
    headers = [(f"D{number}", ["JPY", "EUR"][number % 2]) for number in range(600)]
    add_documents(system, headers, [(number, "1.00") for number, _ in headers * 2])
    expected = [actual(1, currency) for _, currency in headers * 2]
    for fetch_size, headers_read in [("256MiB", 600), ("64KiB", 1200)]:
        system.reset_counters()
        assert amounts(connection, package_size=100, fetch_size=fetch_size) == expected
        assert sum(call["rows"] for call in calls_on(system, "ZHEAD")) == headers_read


def test_a_filter_compares_actual_amounts(system, generation, connection):
    draw = random.Random(17)
    headers = [(str(number), currency) for number, currency in enumerate(["JPY", "EUR", "KWD", "USDN"])]
    items = [
        (draw.choice(headers)[0], Decimal(draw.choice([0, 1, 5, -5, 100, 1000])) / 20) for _ in range(200)
    ]
    add_documents(system, headers, items)
    values = [actual(amount, dict(headers)[number]) for number, amount in items]
    for filter, keeps in [
        ([("AMT", ">", 5)], lambda it: it > 5),
        ([("AMT", "between", (-25, 5))], lambda it: -25 <= it <= 5),
        ({"AMT": [5, 0, "0.025"]}, lambda it: it in (5, 0, Decimal("0.025"))),
        ([("AMT", "not in", [5, 50])], lambda it: it not in (5, 50)),
        ("NOT ( AMT < 5 OR AMT >= 500 ) AND ( POS > 0 OR POS = 0 )", lambda it: 5 <= it < 500),
    ]:
        expected = [position for position, value in enumerate(values) if keeps(value)]
        for columns in ("POS", "POS,AMT"):
            read = connection.read_table(
                "ZITEM", columns=columns, filter=filter, currency="actual", package_size=64
            )
            assert sorted(read["POS"].to_pylist()) == expected != []
        assert len(amounts(connection, filter=filter, max_rows=7)) == 7
    lazy = connection.scan_polars("ZITEM", currency="actual").filter(
        (pl.col("AMT") > 5) | (pl.col("POS") == 0)
    )
    assert lazy.collect().height == sum(value > 5 or at == 0 for at, value in enumerate(values))


@pytest.mark.parametrize(
    "filter",
    [
        "NETWR > 5 OR EBELP = 10",
        "NETWR NOT BETWEEN 1 AND 5",
        [[("NETWR", ">", 5)], [("EBELP", "=", 10)]],
        pa.table({"NETWR": [5]}),
    ],
)
def test_a_comparison_that_not_all_rows_must_meet_is_refused(connection, filter):
    with pytest.raises(erpl.FilterError, match="currency is in another table"):
        connection.read_table("EKPO", filter=filter, currency="actual")


@pytest.mark.parametrize(
    ("reference", "why"),
    [
        ("EKKO.WAERS", "lacks its key EBELN"),
        ("NOWHERE.WAERS", "not a table"),
        ("T001.NOTHING", "no column of"),
    ],
)
def test_a_currency_that_cannot_be_followed_is_refused_before_any_row(system, connection, reference, why):
    system.add_table(
        "ZT",
        {"ID": [1], "AMT": ["1"]},
        key="ID",
        types={"AMT": {"type": "CURR(9,2)", "reference": reference}},
    )
    with pytest.raises(erpl.ConfigError, match=why):
        connection.read_table("ZT", currency="actual")
    assert not calls_on(system, "ZT")


def test_a_look_up_is_retried_and_its_refusal_names_its_table(system, connection):
    add_documents(system, [("1", "JPY")], [("1", "1.00")])
    assert amounts(connection) == [100]
    system.inject("drop", table="ZHEAD", times=1)
    assert amounts(connection) == [100]
    system.deny(tables="ZHEAD")
    with pytest.raises(erpl.AuthorizationError, match="ZHEAD"):
        amounts(connection)


def test_look_ups_survive_the_end_of_a_read_by_offsets(system, connection):
    headers = [(str(number), "JPY") for number in range(90)]
    add_documents(system, headers, [(number, "1.00") for number, _ in headers])
    assert amounts(connection, paging="offsets", partitions=8, package_size=25) == [100] * 90


def test_an_extract_and_a_copy_scale_within_their_cap(system, connection, tmp_path):
    currencies = mapping(system, "EKKO", ["EBELN"], "WAERS")
    expected = sum(
        actual(row["NETWR"], currencies[(row["EBELN"],)]) for row in system.rows("EKPO").to_pylist()
    )
    keywords = {"columns": ["EBELN", "NETWR"], "currency": "actual", "partitions": 2, "package_size": 3000}
    connection.extract("EKPO", tmp_path / "files", **keywords)
    connection.sync("EKPO", tmp_path / "delta", **keywords)
    assert sum(erpl.read_extract(tmp_path / "files", "EKPO").read_all()["NETWR"].to_pylist()) == expected
    assert pl.read_delta(str(tmp_path / "delta" / "EKPO"))["NETWR"].sum() == expected
    assert system.counters["peak_calls_in_flight"] <= 2
