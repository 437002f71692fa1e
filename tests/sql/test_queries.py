"""The forms of a query, and the cases in which a careless filter would change its rows."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa
import pytest
from calls import before_each_call
from oracle import assert_as_duckdb, database_of, delivered, rows_of
from random_queries import KEYS, add_tables

import erpl
from erpl.testing import Simulator

QUERIES = [
    # Names
    """SELECT 'ää', zhead.doc, "/bic/ztext".* FROM zhead JOIN\u00a0"/bic/ztext" USING (doc) WHERE zhead.qty = 1;""",
    "WITH zhead AS (FROM zhead WHERE QTY = 1), zitem AS (FROM zhead) FROM zitem, (FROM ZHEAD LIMIT 0 + 99) h",
    "FROM (WITH ZITEM AS (SELECT '000007' AS DOC) FROM ZITEM) JOIN ZITEM USING (DOC)",
    "WITH once AS (FROM ZHEAD) SELECT DOC FROM once WHERE QTY = 1 UNION ALL SELECT REF FROM once WHERE QTY = 2",
    "WITH twice AS NOT MATERIALIZED (FROM ZHEAD) FROM twice a JOIN twice b ON a.REF = b.DOC WHERE a.QTY = 1",
    "SELECT (SELECT max(DOC) FROM ZHEAD), x FROM ZITEM AS t (client, x) WHERE x = '000007' -- ZHEAD",
    "FROM ZHEAD WHERE QTY = 1 AND REF IN (SELECT DOC FROM query_table('ZHEAD'))",
    "TABLE ZHEAD",
    "FROM zitem_a: ZITEM JOIN zhead /* itself */ : ZHEAD USING (DOC) WHERE zitem_a.QTY = 1",
    "SELECT * FROM ZHEAD PIVOT (sum(AMT) FOR QTY IN (1, 2) GROUP BY TXT)",
    """WITH RECURSIVE chain AS (SELECT DOC, REF FROM ZHEAD WHERE QTY = 1
        UNION SELECT h.DOC, h.REF FROM chain JOIN ZHEAD h ON h.DOC = chain.REF) FROM chain""",
    """WITH RECURSIVE up (n) AS (SELECT 0 UNION SELECT n + 1 FROM up JOIN ZITEM ON QTY = n) FROM up""",
    # NULL
    "FROM ZHEAD WHERE QTY = 1 AND DAY NOT IN (SELECT DAY FROM ZITEM WHERE DAY IS DISTINCT FROM '2026-01-01')",
    """FROM ZHEAD h LEFT JOIN ZITEM i ON h.DOC = i.DOC AND i.QTY = 77
        WHERE h.QTY = 1 AND i.DOC NOT IN (SELECT DOC FROM "/BIC/ZTEXT")""",
    "FROM ZHEAD h JOIN ZITEM i ON h.DAY IS NOT DISTINCT FROM i.DAY WHERE h.QTY < 400",
    "FROM ZHEAD h LEFT JOIN ZITEM i USING (DOC) WHERE i.TXT IS NULL OR i.TXT = 'A'",
    "FROM ZHEAD h FULL JOIN ZITEM i ON h.DOC = i.DOC AND h.QTY = 1 AND i.QTY = 1",
    # Tuples, lists and constants
    "FROM ZITEM WHERE (TXT, DAY) IN (('A', NULL), ('a', DATE '2026-01-01'))",
    "FROM ZITEM WHERE (TXT, DAY) NOT IN (('A', NULL), ('a', DATE '2026-01-01'))",
    "FROM ZITEM WHERE NOT (TXT, QTY) = ('A', 1) AND ((TXT, DAY) IN (('A', DATE '2026-01-01'))) IS NOT NULL",
    "FROM ZITEM WHERE (TXT COLLATE NOCASE, QTY) IN (('a', 1), ('b', 2))",
    "FROM ZITEM WHERE (TXT, QTY) IN (('a' COLLATE NOCASE, 1), ('b', 2.0))",
    "FROM ZHEAD h LEFT JOIN ZITEM i USING (DOC) WHERE (h.QTY, i.TXT) IN ((1, NULL), (2, 'A'))",
    "FROM ZITEM WHERE NOT list_contains(['A', NULL], TXT) AND QTY <> ALL([1, 2])",
    "FROM ZITEM WHERE TXT = ANY(['a' COLLATE NOCASE]) OR TXT IN ['b' COLLATE NOCASE]",
    "FROM ZITEM, (SELECT 'a' COLLATE NOCASE AS t) WHERE TXT = t",
    "FROM ZITEM LEFT JOIN (SELECT 1 AS n, 'A' AS t) ON QTY > n AND TXT = t",
    "FROM ZITEM ANTI JOIN (SELECT 1 AS n) ON QTY > n",
    "FROM ZITEM, (SELECT 1 AS n UNION ALL SELECT 400) WHERE QTY < n",
    "FROM ZHEAD h LEFT JOIN ZITEM i USING (DOC) JOIN (SELECT 1 AS n) ON i.QTY > n",
    "FROM ZITEM JOIN (SELECT NULL::DATE AS d) ON DAY IS NOT DISTINCT FROM d",
    # Values
    "FROM ZITEM WHERE TRY_CAST(NUM AS INTEGER) = 400",
    "FROM ZITEM WHERE NUM IN ('400', '0010') OR TXT LIKE '_'",
    "FROM ZITEM WHERE TXT > '5' AND NUM <= '2025'",
    "FROM ZITEM WHERE TXT IN ('a', '10', 'O''X'' OR 1 = 1', '{')",
    "FROM ZHEAD h JOIN ZITEM i ON h.TXT COLLATE NOCASE = i.TXT WHERE h.TXT = 'a'",
    "FROM (SELECT TXT COLLATE NOCASE AS t FROM ZITEM) WHERE t IN ('a', 'b')",
    "FROM (SELECT TXT COLLATE NOCASE AS t FROM ZITEM) JOIN (SELECT TXT AS t FROM ZHEAD WHERE TXT = 'a') USING (t)",
    "FROM ZHEAD h JOIN ZITEM i ON h.NUM = i.NUM WHERE h.NUM LIKE '4%'",
    """FROM ZITEM WHERE abs(-QTY * 2 + 1 - AMT) / 2 > 1 AND QTY // 2 % 3 < 2 AND AMT < 'inf'::DOUBLE
        AND AMT <> 'nan'::DOUBLE AND length(trim(TXT) || ltrim(NUM, '0') || rtrim(REF)) > 3""",
    """FROM ZITEM WHERE right(DOC, 1) < substr(NUM, 2) AND NOT (TXT ^@ 'A' OR ends_with(TXT, 'B'))
        AND date_trunc('month', DAY) > '2025-12-01' AND quarter(DAY) + month(DAY) + day(DAY + 1) < 9""",
    # Operators that see all rows
    "FROM (SELECT DOC, row_number() OVER (ORDER BY DOC) FROM ZHEAD) JOIN ZITEM i USING (DOC) WHERE i.QTY = 1",
    "FROM (FROM ZHEAD ORDER BY DOC LIMIT 9) JOIN ZITEM i USING (DOC) WHERE i.QTY = 1",
    "FROM (SELECT DOC, TXT, count(*) FROM ZITEM GROUP BY CUBE (DOC, TXT)) i JOIN ZHEAD h USING (TXT) WHERE QTY = 1",
    "FROM (SELECT DISTINCT ON (DOC) * FROM ZITEM ORDER BY DOC, POS) i JOIN ZHEAD h USING (REF) WHERE h.QTY = 1",
    "SELECT h.DOC, i.DOC FROM ZHEAD h ASOF JOIN (FROM ZITEM WHERE QTY = 1) i ON h.DOC >= i.DOC WHERE h.QTY = 2",
    "FROM ZHEAD h, LATERAL (FROM ZITEM i WHERE i.DOC = h.DOC ORDER BY POS DESC LIMIT 1) WHERE h.QTY = 1",
]


@pytest.fixture
def same(system, connection):
    def run(query, table):
        result = connection.sql(query)
        assert_as_duckdb(result, database_of(system, [table]), query)
        return result

    return run


@pytest.fixture(scope="module")
def awkward():
    with Simulator() as system:
        add_tables(system, 1)
        with system.connect() as sap:
            yield system, sap, database_of(system, KEYS)


@pytest.mark.filterwarnings("ignore:The query compares")
@pytest.mark.parametrize("query", QUERIES, ids=lambda query: str(QUERIES.index(query)))
def test_a_query_gives_duckdbs_rows(awkward, query):
    _, sap, database = awkward
    assert_as_duckdb(sap.sql(query), database, query)


@pytest.mark.parametrize(
    "query",
    ["FROM (FROM ZITEM USING SAMPLE 5 ROWS) WHERE QTY = 1 LIMIT 2", "FROM ZITEM ORDER BY random() LIMIT 2"],
)
def test_a_sample_is_drawn_from_all_rows(awkward, query):
    system, sap, _ = awkward
    system.reset_counters()
    sap.sql(query)
    assert delivered(system, "ZITEM") == len(system.rows("ZITEM"))


def test_a_volatile_condition_is_applied_once(connection):
    kept = connection.sql(
        "SELECT count(*) FROM KNA1, (FROM T000 LIMIT 1) WHERE random() + length(KUNNR) < 10.5"
    )
    assert 2200 < kept[0][0].as_py() < 2800


def test_a_plan_that_duckdb_cannot_give_reads_everything(same, monkeypatch):
    monkeypatch.setattr("erpl._sql.database.Database.plan", lambda *_: None)
    same("FROM SFLIGHT a JOIN SFLIGHT b USING (FLDATE) WHERE a.CARRID = 'LH'", "SFLIGHT")


def test_keys_come_from_the_rows_that_are_joined(system, connection):
    system.add_table("ZH", {"DOC": ["1", "2"], "STATE": ["OPEN", "DONE"]}, key="DOC")
    system.add_table("ZI", {"DOC": ["1", "2"], "QTY": [10, 20]}, key="DOC")
    before_each_call(
        system, "ZI", lambda _: system.upsert("ZH", {"DOC": ["1", "2"], "STATE": ["DONE", "OPEN"]})
    )
    result = connection.sql("SELECT DOC, QTY FROM ZH LEFT JOIN ZI USING (DOC) WHERE STATE = 'OPEN'")
    assert rows_of(result) == [("1", 10)]


def test_every_type_is_compared_as_it_is_read(system, same):
    columns = {
        "K": ["1", "2", "3"],
        "FLAG": ["_", "E", "1"],
        "TIME": ["000000", "120000", "235959"],
        "STAMP": pa.array([0, 10**15, None], pa.timestamp("us", "UTC")),
        "GUID": [b"\x00'", b"\\\xff", b"ab"],
        "FLOAT": [0.1, 1 / 3, -0.0],
        "HALF": [b"\x3d\xd8", b"a\x00", b""],
    }
    types = {"FLAG": "CHAR(1)", "TIME": "TIMS", "GUID": "RAW(2)", "HALF": "CHAR(2)"}
    system.add_table("ZALL", columns, key="K", types=types)
    for condition in [
        "starts_with(FLAG, '_')",
        "FLAG LIKE '%E%'",
        "TRY_CAST(FLAG AS INTEGER) = 1",
        "TIME > '11:59:59.5'",
        "TIME = '00:00:00'",
        "STAMP >= '2001-09-09 01:46:40'",
        "STAMP IS NULL",
        r"GUID IN ('\x00\x27'::BLOB, '\x5C\xFF'::BLOB)",
        "FLOAT = 1 / 3 OR FLOAT = 0",
    ]:
        assert len(same(f"SELECT K FROM ZALL WHERE {condition}", "ZALL")) > 0, condition
    with pytest.warns(UserWarning, match="HALF"):
        assert len(same("SELECT K FROM ZALL WHERE HALF = '\ufffd'", "ZALL")) == 1


def test_actual_amounts_are_compared_and_returned(system, connection):
    amounts = {"K": ["1", "2"], "NET": ["600.00", "600.00"], "CUR": ["JPY", "EUR"]}
    types = {"NET": {"type": "CURR(13,2)", "reference": "CUR"}, "CUR": "CUKY"}
    system.add_table("ZNET", amounts, key="K", types=types)
    result = connection.sql("SELECT K, NET FROM ZNET WHERE NET > 50000", currency="actual")
    assert rows_of(result) == [("1", Decimal(60000))]
    assert delivered(system, "ZNET") == 1


def test_a_column_that_cannot_be_read_matters_only_if_the_query_needs_it(system, connection):
    system.add_table("ZDUE", {"K": ["1"], "DUE": ["20260231"]}, key="K", types={"DUE": "DATS"})
    assert rows_of(connection.sql("SELECT K FROM (SELECT * FROM ZDUE)")) == [("1",)]


def test_erpls_function_names_a_table(system, connection):
    query = "SELECT p.POSNR FROM sap_read_table('vbak') JOIN SAP_READ_TABLE('VBAP') p USING (VBELN) WHERE VBELN = '{}'"
    items = system.rows("VBAP", ["VBELN", "POSNR"], max_rows=99).to_pylist()
    expected = [(it["POSNR"],) for it in items if it["VBELN"] == "0000000007"]
    assert sorted(rows_of(connection.sql(query.format("0000000007")))) == expected
    assert delivered(system, "VBAP") == len(expected) > 0


def test_the_default_connection_runs_a_query_without_tables(connection):
    erpl.set_default(connection)
    assert rows_of(erpl.sql("\ufeffSELECT DATE '2026-12-31'")) == [(dt.date(2026, 12, 31),)]
    assert erpl.explain_sql("FROM VBAK LIMIT 0") == "The query needs no rows from SAP."


def test_a_repeated_name_is_numbered(connection):
    assert connection.sql("SELECT 1 AS a, 2 AS a, 3 AS a_1, 4 AS a").column_names == [
        "a",
        "a_2",
        "a_1",
        "a_3",
    ]


def test_polars_too_finds_the_text_that_stands_for_half_a_surrogate_pair(system, connection):
    polars = pytest.importorskip("polars")
    system.add_table("ZH", {"K": ["1"], "HALF": [b"\x3d\xd8"]}, key="K", types={"HALF": "CHAR(2)"})
    for condition in (polars.col("HALF") == "\ufffd", polars.col("HALF").str.starts_with("\ufffd")):
        with pytest.warns(UserWarning, match="HALF"):
            assert connection.scan_polars("ZH").filter(condition).collect().rows() == [("1", "\ufffd")]


def test_an_amount_whose_currency_is_in_another_table_is_scaled(system, connection):
    query = "SELECT EBELN, EBELP, CAST({0} AS DECIMAL(20, 5)) FROM EKPO JOIN EKKO USING (EBELN) WHERE {1}"
    condition = "WAERS = 'JPY' AND EBELN LIKE '%11' AND {} > 5000"
    result = connection.sql(query.format("EKPO.NETWR", condition.format("EKPO.NETWR")), currency="actual")
    in_yen = "EKPO.NETWR * 100"
    database = database_of(system, ["EKKO", "EKPO"])
    expected = database.sql(query.format(in_yen, condition.format(in_yen)))
    assert sorted(rows_of(result)) == sorted(expected.fetchall()) != []


@pytest.mark.filterwarnings("ignore:ZDUE-")
@pytest.mark.parametrize(
    ("rest", "keys"),
    [
        ("WHERE DUE IS NULL", "23"),
        ("WHERE DUE IS NOT NULL", "1"),
        ("WHERE NOT DUE > '2026-02-01'", "1"),
        ("WHERE DUE < '2026-02-01' OR DUE IS NULL", "123"),
        ("WHERE G IS NULL", "123"),
        ("WHERE EXISTS (FROM ZDUE b WHERE b.K = '2' AND a.G IS NOT DISTINCT FROM b.G)", "123"),
        ("WHERE K = '1' AND DUE NOT IN (SELECT DUE FROM ZDUE WHERE K = '2')", ""),
    ],
)
def test_an_invalid_value_is_null_to_every_condition(system, connection, rest, keys):
    # SAP cuts every value of so long a RAW short.
    system._configure(generation="classic")
    columns = {"K": ["1", "2", "3"], "DUE": ["20260131", "20260231", "00000000"], "G": [b"a"] * 3}
    system.add_table("ZDUE", columns, key="K", types={"DUE": "DATS", "G": "RAW(200)"})
    result = connection.sql(f"SELECT K FROM ZDUE a {rest} ORDER BY K", on_invalid="null")
    assert "".join(result["K"].to_pylist()) == keys
