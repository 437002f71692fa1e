"""How many rows SAP sends for limits, conditions and joins."""

import datetime as dt

import pytest
from oracle import assert_as_duckdb, clauses, database_of, delivered

from erpl.testing import Simulator

ORDERS = 3000


def add_tables(system):
    """Each order has two items, and each item a material of its own, with two texts."""
    numbers = range(ORDERS)
    types = {"MANDT": "CLNT", "DOC": "CHAR(10)"}
    orders = [
        {
            "MANDT": "001",
            "DOC": f"{it:010}",
            "DAY": dt.date(2020, 1, 1) + dt.timedelta(it),
            "YEAR": str(2000 + it % 30),
            "BUYER": f"B{it % 100:02}",
            "NET": it,
        }
        for it in numbers
    ]
    system.add_table(
        "ZO", orders, key=["MANDT", "DOC"], types={**types, "YEAR": "NUMC(4)", "NET": "CURR(13,2)"}
    )
    items = [
        {"MANDT": "001", "DOC": f"{it:010}", "POS": pos, "MAT": f"M{it}-{pos}"}
        for it in numbers
        for pos in (1, 2)
    ]
    system.add_table("ZI", items, key=["MANDT", "DOC", "POS"], types=types)
    texts = [{"MAT": it["MAT"], "LANG": lang, "TEXT": lang + it["MAT"]} for it in items for lang in "DE"]
    system.add_table("ZT", texts, key=["MAT", "LANG"], types={"LANG": "LANG"})


@pytest.fixture(scope="module")
def shop():
    with Simulator() as system:
        add_tables(system)
        yield system, database_of(system, ["ZO", "ZI", "ZT"])


@pytest.fixture
def system(shop):
    """One for all these tests, which change no rows."""
    shop[0]._configure(generation="late", profile="none")
    shop[0].reset_counters()
    yield shop[0]
    assert (shop[0].counters["dumps"], shop[0].counters["audit_events"]) == (0, 0)


@pytest.fixture
def same(shop, system):
    """Runs a query, and checks it against DuckDB on the stored rows."""

    def run(query, limit=None, **keywords):
        with system.connect() as sap:
            result = sap.sql(query if limit is None else f"{query} LIMIT {limit}", **keywords)
        assert_as_duckdb(result, shop[1], query, limit)
        return result

    return run


def test_only_the_columns_that_matter_are_read(system, same):
    same(
        "WITH every AS (SELECT * EXCLUDE (DAY) FROM ZO) SELECT max(COLUMNS('^BU')) FROM every WHERE NET < 9",
    )
    fields = {
        name for call in system.calls if call["table"] == "ZO" and call["rows"] for name in call["fields"]
    }
    assert {"BUYER", "NET"} <= fields <= {"BUYER", "NET", "DOC"}


@pytest.mark.parametrize(
    "condition",
    [
        "BUYER IN ('B01', 'B02', 'LONGER THAN THE COLUMN') AND MANDT = '001'",
        "BUYER LIKE 'B0%' AND NOT NET > 100 * 2",
        "BUYER = 'B07' OR DAY BETWEEN '2020-02-01' AND DATE '2020-02-01' + 9",
        "DAY < DATE '2020-01-01' + INTERVAL 1 MONTH",
        "year(DAY) = 2021",
        "YEAR = 2026",
        "(DOC, BUYER) IN (('0000000007', 'B07'), ('0000000008', 'B09'), ('0000000009', 'B09'))",
        "(DOC, DAY) IN (('0000000007', '2020-01-08'), ('0000000008', '2020-01-09'))",
        "(BUYER, DAY) = ('B07', DATE '2020-01-08')",
        pytest.param(
            f"(DOC, BUYER) IN {tuple((f'{it:010}', 'B07') for it in range(2000))}", id="many tuples"
        ),
        "DOC IN (SELECT '0000000007')",
        "DOC = ANY(['0000000007', NULL, '0000000009'])",
        "DOC IN ['0000000007', '0000000009']",
        "YEAR > '2027'",
        "DOC BETWEEN '0000000123' AND '0000000456'",
    ],
)
def test_sap_sends_just_the_rows_of_a_condition(system, same, condition):
    assert len(same(f"SELECT DOC FROM ZO WHERE {condition}")) == delivered(system, "ZO") > 0


@pytest.mark.parametrize("condition", ["DAY = a", "DAY BETWEEN a AND b", "b > DAY"])
@pytest.mark.parametrize("tables", ["ZO, p", "p, ZO"])
def test_a_constant_from_a_cte_goes_to_sap(system, same, tables, condition):
    parameters = "WITH p AS (SELECT DATE '2020-02-01' AS a, DATE '2020-02-01' + 9 AS b)"
    assert (
        len(same(f"{parameters} SELECT DOC FROM {tables} WHERE {condition}")) == delivered(system, "ZO") > 0
    )


@pytest.mark.parametrize(
    ("query", "most"),
    [
        ("SELECT * FROM ZO", 3),
        ("SELECT NET + 1 FROM ZO WHERE BUYER = 'B50'", 3),
        ("SELECT * FROM ZO WHERE lower(BUYER) LIKE 'b5%'", 103),
        ("SELECT * FROM ZO WHERE regexp_matches(BUYER, '.5.')", 103),
        ("SELECT * FROM ZO JOIN ZI USING (DOC) LEFT JOIN ZT USING (MAT)", 12),
        ("SELECT DOC FROM ZO UNION ALL SELECT DOC FROM ZI", 6),
        ("SELECT * FROM ZO LEFT JOIN ZI ON ZO.DOC = ZI.DOC AND POS > 0", 9),
        ("SELECT * FROM ZO LEFT JOIN ZI USING (DOC) LEFT JOIN ZT ON ZT.MAT = ZI.MAT AND TEXT > 'E'", 15),
    ],
)
def test_a_query_for_three_rows_reads_few(system, same, query, most):
    same(query, limit=3, partitions=4)
    assert sum(delivered(system, table) for table in ("ZO", "ZI", "ZT")) <= most


@pytest.mark.parametrize(
    "query",
    [
        "SELECT DOC FROM ZO WHERE NET % 1400 = 1399",
        "SELECT DOC FROM ZO WHERE reverse(DOC) LIKE '9992%'",
        "SELECT * FROM ZO JOIN ZI USING (DOC) WHERE NET + POS > 2999",
        "SELECT DOC FROM ZO ANTI JOIN (FROM ZI WHERE DOC < '0000002990') USING (DOC)",
    ],
)
def test_a_limit_that_the_first_rows_do_not_fill_reads_on(system, same, query):
    system._configure(generation="classic")
    assert len(same(query, limit=3)) > 0


@pytest.mark.parametrize(
    ("query", "orders", "items"),
    [
        ("FROM ZI i JOIN ZO o ON o.MANDT = i.MANDT AND o.DOC = i.DOC WHERE BUYER = 'B07'", 30, 60),
        ("FROM ZO NATURAL LEFT JOIN ZI WHERE BUYER = 'B07'", 30, 60),
        ("FROM ZO, ZI WHERE ZO.DOC = ZI.DOC AND MAT = 'M7-1'", 1, 1),
        ("FROM ZI WHERE DOC IN (SELECT DOC FROM ZO WHERE BUYER = 'B07')", 30, 60),
        ("FROM ZI WHERE EXISTS (FROM ZO WHERE ZO.DOC = ZI.DOC AND BUYER = 'B07')", 30, 60),
        ("FROM ZO WHERE BUYER = 'B07' AND NOT EXISTS (FROM ZI WHERE ZO.DOC = ZI.DOC AND POS = 2)", 30, 30),
        ("FROM ZO WHERE BUYER = 'B07' AND DOC NOT IN (SELECT DOC FROM ZI)", 30, 60),
        ("SELECT (SELECT sum(POS) FROM ZI WHERE ZI.DOC = ZO.DOC) FROM ZO WHERE BUYER = 'B07'", 30, 60),
        ("FROM ZO JOIN (SELECT DOC, count(*) FROM ZI GROUP BY DOC) USING (DOC) WHERE BUYER = 'B07'", 30, 60),
        ("FROM ZO JOIN ZI USING (DOC) WHERE lower(BUYER) = 'b07'", ORDERS, 60),
        ("WITH top AS (FROM ZO ORDER BY NET DESC LIMIT 5) FROM top JOIN ZI USING (DOC)", ORDERS, 10),
        ("FROM ZI JOIN (VALUES ('0000000007'), (NULL)) AS wanted (DOC) USING (DOC)", 0, 2),
        ("FROM ZI a JOIN ZI b USING (DOC) WHERE a.MAT = 'M7-1'", 0, 3),
        ("FROM ZO JOIN ZI USING (DOC) WHERE BUYER = 'B'", 0, 0),
    ],
)
def test_the_keys_of_the_filtered_side_go_to_sap(system, same, query, orders, items):
    same(query)
    assert (delivered(system, "ZO"), delivered(system, "ZI")) == (orders, items)


@pytest.mark.parametrize(
    ("query", "most"),
    [
        ("FROM ZO JOIN ZI USING (DOC) WHERE NET = 7 AND POS BETWEEN 1 AND 2", 3),
        ("FROM ZO JOIN ZI USING (DOC) WHERE DAY = '2020-01-08' AND POS > 0 AND MAT <> 'x'", 3),
        ("FROM ZO JOIN ZI USING (DOC) WHERE NET BETWEEN 1 AND 5 AND POS > 0 AND POS <> 9 AND MAT > 'A'", 15),
        ("FROM ZO JOIN ZI USING (DOC) WHERE NET < 5 AND POS > 0 AND MAT <> 'x'", 15),
        ("FROM ZO JOIN ZI USING (DOC) WHERE NET BETWEEN 1 AND 9999 AND MAT = 'M7-1'", 2),
        ("FROM ZO JOIN ZI USING (DOC) WHERE NET > 0 AND (MAT = 'M7-1' OR MAT = 'M8-1' AND POS = 1)", 4),
        ("FROM ZI JOIN ZT USING (MAT) WHERE TEXT = 'EM7-1' AND POS > 0", 2),
        ("FROM ZO JOIN ZI USING (DOC) JOIN ZT USING (MAT) WHERE TEXT = 'EM7-1' AND NET > 0", 3),
        ("FROM ZO LEFT JOIN ZI ON ZO.DOC = ZI.DOC AND POS = 1 WHERE NET < 5", 10),
    ],
)
def test_the_table_with_the_best_kind_of_condition_is_read_first(system, same, query, most):
    same(query)
    assert sum(delivered(system, table) for table in ("ZO", "ZI", "ZT")) <= most


def test_a_range_of_headers_goes_before_a_code_of_items(connection):
    query = "FROM VBAP p JOIN VBAK k USING (VBELN) WHERE WERKS = '1000' AND k.ERDAT BETWEEN '2025-03-01' AND '2025-3-7'"
    assert connection.explain_sql(query).split()[:3] == ["Read", "1:", "VBAK"]


def test_keys_pass_along_a_chain(system, same, generation):
    same("FROM ZT JOIN ZI USING (MAT) JOIN ZO USING (DOC) WHERE LANG = 'E' AND BUYER = 'B07'")
    assert [delivered(system, table) for table in ("ZO", "ZI", "ZT")] == [30, 60, 60]


@pytest.mark.parametrize("condition", ["true", "BUYER <> 'B07'"])
def test_keys_that_most_rows_have_are_not_sent(system, same, condition):
    same(f"SELECT count(*) FROM ZO JOIN ZI USING (DOC) WHERE {condition}")
    assert not any(" IN " in clause for clause in clauses(system, "ZI"))
    assert delivered(system, "ZI") <= 1.1 * 2 * ORDERS


@pytest.mark.parametrize("condition", ["NET < 1100", "NET >= 1900", "BUYER < 'B37'"])
def test_many_keys_are_sent_if_they_leave_most_rows_out(system, same, condition):
    result = same(f"SELECT MAT FROM ZO JOIN ZI USING (DOC) WHERE {condition}")
    assert delivered(system, "ZI") <= 1.1 * len(result) < ORDERS


def test_keys_beyond_the_limit_are_not_sent(system, same, monkeypatch):
    monkeypatch.setattr("erpl._sql.keys._MOST", 1050)
    same("SELECT MAT FROM ZO JOIN ZI USING (DOC) WHERE NET < 1100")
    assert delivered(system, "ZI") == 2 * ORDERS


def test_the_rows_of_another_client_are_not_looked_for(system, same):
    with pytest.warns(UserWarning, match="client 100 in ZO, and the logon is to another"):
        same("FROM ZO WHERE MANDT = '100'")
    assert delivered(system, "ZO") == 0


def test_partitions_bound_the_calls_of_the_whole_query(system, connection):
    system._configure(profile="trial", time_scale=0.2)
    connection.sql(
        "SELECT count(*) FROM ZO JOIN ZI USING (DOC) JOIN ZT USING (MAT) WHERE NET < 900", partitions=2
    )
    assert system.counters["peak_calls_in_flight"] == 2


def test_explain_shows_what_will_be_sent_and_reads_no_rows(system, connection):
    text = connection.explain_sql(
        "SELECT MAT FROM ZI i JOIN ZO USING (DOC) WHERE BUYER = 'B07' LIMIT 5", partitions=3
    )
    assert delivered(system, "ZO") == delivered(system, "ZI") == 0
    first, second = (" ".join(it.split()) for it in text.split("\n\n"))
    assert first.startswith("Read 1: ZO Columns: DOC, BUYER WHERE: BUYER = 'B07' Limit: 5 rows")
    assert second.startswith("Read 2: ZI i Columns: DOC, MAT WHERE: no filter Keys: DOC from DOC of ZO")
    assert "at most 3 calls in flight" in second
