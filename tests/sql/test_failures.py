"""Wrong queries, failing reads and Ctrl-C, and what a query cannot reach."""

import threading

import pyarrow as pa
import pytest
from oracle import delivered
from platforms import signal_this_process
from waiting import eventually

import erpl


@pytest.mark.parametrize(
    ("query", "kind", "message"),
    [
        ("FROM VBAKK", erpl.TableNotFoundError, "Did you mean VBAK"),
        (
            "SELECT vbelm FROM T001, VBAK",
            erpl.ColumnNotFoundError,
            "VBAK has no column VBELM. Did you mean VBELN",
        ),
        ("SELECT k.POSNR FROM VBAK k, VBAP", erpl.ColumnNotFoundError, "VBAK has no column POSNR"),
        ("FROM VBAK JOIN VBAP USING (VBELM)", erpl.ColumnNotFoundError, "Did you mean VBELN"),
        ("SELECT ERDAT FROM (SELECT VBELN FROM VBAK)", erpl.ConfigError, '"ERDAT" not found'),
        ("SELECT 'ä'\nFROM VBAK WHERE )", erpl.ConfigError, r"not valid SQL.*line 2, column 17"),
        ('FROM VBAK WHERE KUNNR="0000010042"', erpl.ConfigError, "single quotes: '0000010042'"),
        ('FROM VBAK WHERE AUART IN ("TA", "SO")', erpl.ConfigError, "single quotes: 'TA'"),
        ('FROM VBAK WHERE KUNNR = "VBELM"', erpl.ColumnNotFoundError, "Did you mean VBELN"),
        ("-- why?\nexplain SELECT * FROM VBAK", erpl.ConfigError, "explain_sql, or --explain"),
        ("FROM /BIC/ZX", erpl.ConfigError, "double quotes"),
        ("SELECT * FROM VBAK UP TO 10 ROWS", erpl.ConfigError, "LIMIT 10"),
        ("FROM SAPSR3.VBAK", erpl.ConfigError, "Write VBAK for SAPSR3.VBAK"),
        ("FROM BKPF WHERE GJAHR > 2025", erpl.ConfigError, "as in GJAHR >= '2025'"),
        ("FROM VBAK JOIN VBAP USING (VBELN) WHERE VBAP.ERDAT > '20260101'", erpl.DataError, "2026-12-31"),
        ("FROM sap_read_table('VBAK', MAX_ROWS = 3)", erpl.ConfigError, "MAX_ROWS as SQL"),
        ("FROM sap_show_tables()", erpl.ConfigError, "search_tables"),
        ("FROM VBAK; FROM VBAP", erpl.ConfigError, "one query at a time"),
        ("-- nothing", erpl.ConfigError, "this text has 0"),
        ("DELETE FROM VBAK", erpl.ConfigError, "only a query that reads"),
        ("SELECT 1; SET threads = 1", erpl.ConfigError, "only a query that reads"),
        ("SELECT st_area(1)", erpl.ConfigError, "loads no extension"),
        ("SELECT '\0'", erpl.ConfigError, "NUL"),
        pytest.param("SELECT 1" + " + 1" * 900, erpl.ConfigError, "too deep|depth", id="deep"),
        (b"FROM VBAK", erpl.ConfigError, "not bytes"),
    ],
)
def test_a_wrong_query_says_what_to_do_before_rows_are_read(system, connection, query, kind, message):
    with pytest.raises(kind, match=message):
        connection.sql(query)
    assert delivered(system, "VBAK") == 0


@pytest.mark.parametrize("keywords", [{"partitions": 0}, {"currency": "real"}, {"on_invalid": "skip"}])
def test_a_wrong_keyword_is_refused(connection, keywords):
    with pytest.raises(erpl.ConfigError, match=next(iter(keywords))):
        connection.sql("SELECT 1", **keywords)


def test_a_query_sees_no_python_variable_and_no_file(connection, tmp_path):
    secret = pa.table({"x": [1]})  # noqa: F841
    (tmp_path / "keys.csv").write_text("x\n1\n")
    for query in ("FROM secret", "FROM query_table('secret')", "FROM query_table('stream')"):
        with pytest.raises(erpl.Error, match=r"not a table|does not exist"):
            connection.sql(query)
    with pytest.raises(erpl.ConfigError, match="sees only SAP's tables"):
        connection.sql(f"FROM read_csv('{tmp_path / 'keys.csv'}')")


@pytest.mark.parametrize(
    ("condition", "advice"),
    [("MATNR IN ('100000')", "as '000000000000100000'"), ("SPRAS = 'EN'", "such as 'E'")],
)
def test_a_value_as_the_screens_show_it_finds_nothing_and_warns(connection, condition, advice):
    with pytest.warns(UserWarning, match=advice) as caught:
        assert len(connection.sql(f"FROM MAKT WHERE {condition}")) == 0
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ("FROM VBAK WHERE VBELN BETWEEN '4711' AND '4720'", "as '00000047"),
        ("FROM VBAK WHERE '4711' < VBELN", "as '0000004711'"),
        ("FROM VBAP WHERE POSNR > '10'", "as '000010'"),
        ("FROM VBAK WHERE AUART = 'ta'", "upper case, as 'TA'"),
        ("FROM VBAK WHERE WAERK IN ('USD', 'eur')", "upper case, as 'EUR'"),
    ],
)
def test_a_bound_without_zeros_and_a_code_in_lower_case_warn_once(connection, query, advice):
    with pytest.warns(UserWarning, match=advice) as caught:
        connection.explain_sql(query)
    assert len(caught) == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "query",
    [
        "FROM BKPF WHERE BELNR >= '49' AND BELNR < '50' AND GJAHR > '2025'",
        "FROM VBAK WHERE VBELN < '00001' OR VBELN LIKE '471%' OR lower(AUART) = 'ta'",
        "FROM KNA1 WHERE NAME1 = 'nobody'",
        "FROM MAKT WHERE SPRAS = 'd'",
    ],
)
def test_a_number_range_and_a_case_sensitive_text_do_not_warn(connection, query):
    assert connection.explain_sql(query).startswith("Read 1")


@pytest.mark.parametrize("query", ["SELECT max(DUE) FROM ZDUE", "FROM T000, ZDUE"])
def test_the_error_of_a_read_keeps_its_class_and_details(system, connection, query):
    system.add_table("ZDUE", {"K": ["1"], "DUE": ["20260231"]}, key="K", types={"DUE": "DATS"})
    with pytest.raises(erpl.DataError, match="A query takes on_invalid") as caught:
        connection.sql(query)
    assert (caught.value.column, caught.value.raw) == ("DUE", "20260231")


def test_a_read_that_fails_after_some_rows_gives_no_result(system, connect):
    system.inject("drop", table="VBAP", after=1)
    with pytest.raises(erpl.CommunicationError):
        connect(retries=0).sql("SELECT count(*) FROM VBAP")
    assert delivered(system, "VBAP") > 0


def test_duckdb_takes_the_rows_as_they_arrive_and_its_error_ends_the_read(system, connect):
    with pytest.raises(erpl.DataError, match="Could not convert string"):
        connect(fetch_size="8MiB").sql("SELECT sum(CAST(TABNAME AS INTEGER)) FROM D010TAB")
    assert 0 < delivered(system, "D010TAB") < 2_000_000


@pytest.mark.parametrize(
    "query", ["SELECT count(*) FROM D010TAB", "SELECT max(hash(range, MTEXT)) FROM T000, range(100000000000)"]
)
def test_ctrl_c_ends_a_query_while_sap_or_duckdb_works(system, connection, query):
    threads = threading.active_count()
    system.inject("stall", table="D010TAB", after=1)

    def press():
        eventually(lambda: delivered(system, "D010TAB") or delivered(system, "T000"))
        threading.Event().wait(0.3)
        signal_this_process()

    thread = threading.Thread(target=press)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        connection.sql(query)
    thread.join()
    assert threading.active_count() == threads
    assert eventually(lambda: system.counters["calls_in_flight"] == 0)
    assert len(connection.sql("FROM T000")) == 3


def test_progress_is_reported_for_each_table(connection):
    seen = []
    connection.sql("FROM T000, T001", progress=seen.append)
    assert {it["table"] for it in seen if it["finished"]} == {"T000", "T001"}
