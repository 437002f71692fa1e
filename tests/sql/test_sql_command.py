"""The command `erpl sql`."""

import io
import sys
import zipfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from oracle import delivered

from erpl._cli import main

QUERY = "SELECT ID, NAME\r\nFROM ZT -- größer\r\nWHERE ID > 1;\r\n"


@pytest.fixture
def sql(system, capsysbinary, monkeypatch, tmp_path):
    """Runs the command in an empty folder, and returns its status, output and messages."""
    monkeypatch.setenv("ERPL_URL", system.url + "&transport=native")
    monkeypatch.chdir(tmp_path)
    system.add_table("ZT", {"ID": [1, 2], "NAME": ["a", "ü"]}, key="ID")

    def run(*arguments):
        status = main(["sql", *arguments])
        return status, *(it.decode() for it in capsysbinary.readouterr())

    return run


def test_the_query_is_an_argument_a_file_or_standard_input(sql, monkeypatch):
    Path("my query.sql").write_bytes(QUERY.encode("utf-8-sig"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(QUERY.encode())))
    for source in (QUERY, "my query.sql", "-"):
        status, out, _ = sql(source)
        assert (status, out.replace('"', "").split()) == (0, ["ID,NAME", "2,ü"])


def test_the_result_goes_into_a_file(sql):
    assert sql(QUERY, "--output", "t.parquet", "--partitions", "2", "--currency", "actual")[0] == 0
    assert pq.read_table("t.parquet").to_pylist() == [{"ID": 2, "NAME": "ü"}]


@pytest.mark.parametrize("output", ["t.csv", "t.parquet"])
def test_duckdbs_own_types_can_be_written(sql, output):
    query = "SELECT ID > 1, sum(ID), list(NAME), {'a': ID}, NULL, TIME '12:00:00' FROM ZT GROUP BY ID"
    status, _, messages = sql(query, "--output", output)
    assert (status, messages) == (0, f"Wrote 2 rows to {output}\n")


def test_a_type_that_the_format_lacks_is_explained(sql):
    status, _, messages = sql("SELECT INTERVAL 1 DAY", "--output", "t.parquet")
    assert (status, list(Path().iterdir())) == (2, [])
    assert "Cast that column" in messages


def test_a_preview_reads_only_the_rows_that_it_shows(sql, system):
    status, out, messages = sql("SELECT VBELN, POSNR FROM VBAK JOIN VBAP USING (VBELN)", "--format", "table")
    assert (status, len(out.splitlines())) == (0, 22)
    assert "first 20 rows" in messages
    assert delivered(system, "VBAK") == delivered(system, "VBAP") == 21


def test_explain_reads_no_rows(sql, system):
    status, out, _ = sql(QUERY, "--explain")
    assert (status, delivered(system, "ZT")) == (0, 0)
    assert "ID > " in out


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("missing.sql", "missing.sql cannot be read"),
        ("wide.sql", "Save it as UTF-8"),
        ("SELEC 1", "not valid SQL"),
    ],
)
def test_a_wrong_argument_is_explained(sql, argument, message):
    Path("wide.sql").write_bytes(QUERY.encode("utf-16"))
    status, _, messages = sql(argument)
    assert status == 2
    assert message in messages


def test_an_invalid_value_can_be_read_as_null(sql, system):
    system.add_table(
        "ZDUE", {"K": ["1", "2"], "DUE": ["20260131", "20260231"]}, key="K", types={"DUE": "DATS"}
    )
    status, out, _ = sql("SELECT K FROM ZDUE WHERE DUE IS NULL", "--on-invalid", "null")
    assert (status, out.split()) == (0, ['"K"', '"2"'])


@pytest.mark.parametrize("form", ["table", "csv", "xlsx"])
def test_a_value_that_python_cannot_hold_is_written_as_text(sql, form):
    if form == "xlsx":
        pytest.importorskip("xlsxwriter")
    texts = {
        "DATE '9999-12-31' + 1": "10000-01-01",
        "TIMESTAMP 'infinity'": "infinity",
        "[DATE '9999-12-31' + 2]": "[10000-01-02]",
        "INTERVAL 14 MONTH": "1 year 2 months",
        "[INTERVAL 3 DAY]": "[3 days]",
        "TIME '24:00:00'": "24:00:00",
    }
    columns = ", ".join(f"{value} AS c{index}" for index, value in enumerate(texts))
    assert sql(f"SELECT {columns}", "--format", form, "--output", "out")[0] == 0
    written = zipfile.Path("out", "xl/worksheets/sheet1.xml") if form == "xlsx" else Path("out")
    assert [it for it in texts.values() if it not in written.read_text()] == []
