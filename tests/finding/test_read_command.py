"""`erpl tables`, `erpl describe` and `erpl read`."""

import csv
import datetime
import io
import json
import subprocess
import sys
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from platforms import IS_WINDOWS

from erpl._cli import main

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", " =1"]
TEXTS = [*FORMULAS, "-", "-1.5", 'a,"b"\nc', "\x1b[2J", "", "日本"]
GUARDED = ["'" + text if text in FORMULAS else text for text in TEXTS]


@pytest.fixture
def erpl_command(system, capsysbinary, monkeypatch, tmp_path):
    """Runs a command in an empty folder, and returns its status, output and messages."""
    monkeypatch.setenv("ERPL_URL", system.url + "&transport=native&retries=0")
    monkeypatch.chdir(tmp_path)
    system.add_table("ZT", {"ID": range(len(TEXTS)), "TEXT": TEXTS}, key="ID")

    def run(*arguments, terminal=False):
        monkeypatch.setattr(
            "erpl._console.is_terminal", lambda stream: terminal and stream in (sys.stdout, sys.stdout.buffer)
        )
        status = main(arguments)
        out, messages = capsysbinary.readouterr()
        return status, out, messages.decode()

    return run


def texts(out):
    return [row["TEXT"] for row in csv.DictReader(io.StringIO(out.decode(), newline=""))]


def test_tables_and_describe_print_what_they_find(erpl_command):
    assert erpl_command("tables", "flight")[1].split()[6:8] == [b"SFLIGHT", b"table"]
    assert erpl_command("tables", "--text", "no such thing") == (0, b"", "No table or view matches.\n")
    assert b"decimal128(15, 2)" in erpl_command("describe", "sflight")[1]
    status, _, messages = erpl_command("describe", "sfligt")
    assert (status, "Did you mean SFLIGHT?" in messages) == (1, True)


def test_a_description_prints_in_any_encoding(system, erpl_command, monkeypatch):
    system.add_table("ZJ", {"A": ["x"]}, key="A", description="日本")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert main(["tables", "ZJ"]) == 0
    assert rb"\u65e5\u672c" in sys.stdout.buffer.getvalue()


def test_a_csv_file_guards_formulas_and_counts_them(erpl_command, tmp_path):
    status, _, messages = erpl_command("read", "ZT", "--package-size", "4", "-o", "t.csv")
    assert (status, texts((tmp_path / "t.csv").read_bytes())) == (0, GUARDED)
    assert "6 cells" in messages
    assert "cells" not in erpl_command("read", "ZT", "--no-formula-guard", "-o", "t.csv")[2]
    assert texts((tmp_path / "t.csv").read_bytes()) == TEXTS


def test_csv_is_guarded_in_a_redirected_file_and_not_in_a_pipe(erpl_command, tmp_path):
    command = [sys.executable, "-m", "erpl", "read", "ZT"]
    piped = texts(subprocess.run(command, capture_output=True, check=True).stdout)
    assert piped == (GUARDED if IS_WINDOWS else TEXTS)
    with (tmp_path / "t.csv").open("wb") as file:
        subprocess.run(command, stdout=file, stderr=subprocess.DEVNULL, check=True)
    assert texts((tmp_path / "t.csv").read_bytes()) == GUARDED
    assert texts(erpl_command("read", "ZT", "--formula-guard")[1]) == GUARDED


@pytest.mark.parametrize(("given", "separator"), [(";", ";"), ("tab", "\t"), (r"\t", "\t"), ("|", "|")])
def test_csv_takes_another_separator(erpl_command, given, separator):
    out = erpl_command("read", "ZT", "--separator", given, "--no-formula-guard")[1]
    rows = list(csv.reader(io.StringIO(out.decode(), newline=""), delimiter=separator))
    assert rows == [["ID", "TEXT"], *([str(number), text] for number, text in enumerate(TEXTS))]


@pytest.mark.parametrize("separator", [".", "-", '"', ";;", "", "ä", "1"])
def test_a_separator_that_values_hold_is_refused(erpl_command, separator):
    with pytest.raises(SystemExit, match="2"):
        erpl_command("read", "ZT", f"--separator={separator}")


def test_tables_and_describe_print_json(erpl_command):
    found = json.loads(erpl_command("tables", "flight", "--json")[1])
    assert found == [{"name": "SFLIGHT", "kind": "table", "description": "Flight"}]
    assert json.loads(erpl_command("tables", "nothing", "--json")[1]) == []
    price = json.loads(erpl_command("describe", "SFLIGHT", "--json")[1])[4]
    assert (price["name"], price["key"], price["length"]) == ("PRICE", False, 15)


def test_excel_gets_texts_as_texts(system, erpl_command):
    awkward = [*TEXTS[:-3], "日本", "007", "{=1}", "http://example.com", "<r><t>&</t></r>"]
    system.add_table("ZT", {"ID": range(len(awkward)), "TEXT": awkward}, key="ID")
    assert erpl_command("read", "ZT", "-o", "t.xlsx")[0] == 0
    cells = openpyxl.load_workbook("t.xlsx").active["B"]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in ["TEXT", *awkward]]


def test_excel_gets_numbers_and_dates_only_where_it_keeps_them(system, erpl_command):
    data = {
        "N": ["-1234567890123.45", "12345678901234.56", "0"],
        "D": ["99991231", "00010101", "00000000"],
        "T": ["240000", "000000", ""],
        "X": [b"\x01\x23"] * 3,
    }
    system.add_table("ZV", data, key="N", types={"N": "DEC(23,2)", "D": "DATS", "T": "TIMS", "X": "RAW(2)"})
    assert erpl_command("read", "ZV", "-o", "v.xlsx")[0] == 0
    assert list(openpyxl.load_workbook("v.xlsx").active.values)[1:] == [
        (-1234567890123.45, datetime.datetime(9999, 12, 31), "24:00:00", "0123"),
        (0, None, None, "0123"),
        ("12345678901234.56", "0001-01-01", "00:00:00", "0123"),
    ]


def test_what_excel_cannot_hold_is_refused_and_not_cut(system, erpl_command, monkeypatch, tmp_path):
    system.add_table("ZL", {"ID": [1], "TEXT": ["x" * 32_768]}, key="ID")
    status, _, messages = erpl_command("read", "ZL", "-o", "l.xlsx")
    assert (status, "TEXT in row 1 has more than" in messages) == (1, True)
    monkeypatch.setattr("erpl._cli.xlsx._MOST_ROWS", len(TEXTS) - 1)
    status, _, messages = erpl_command("read", "ZT", "-o", "t.xlsx")
    assert (status, "at most 11 rows" in messages, list(tmp_path.iterdir())) == (1, True, [])


def test_csv_spells_every_type_plainly(system, erpl_command):
    row = {"ID": "07", "N": "-0.0000001", "D": "00010101", "E": "", "T": "240000", "X": b"\x00\xff"}
    types = {"ID": "NUMC(2)", "N": "DEC(21,7)", "D": "DATS", "E": "DATS", "T": "TIMS", "X": "RAW(2)"}
    system.add_table("ZV", [row], key="ID", types=types)
    assert erpl_command("read", "ZV")[1].splitlines()[1] == b'"07","-0.0000001",0001-01-01,,"24:00:00","00FF"'
    assert erpl_command("read", "ZV", "--columns", "t,id", "--max-rows", "0")[1] == b'"T","ID"\n'


@pytest.mark.parametrize("form", [[], ["--format", "csv"]])
def test_control_characters_never_reach_a_terminal(erpl_command, form):
    out = erpl_command("read", "ZT", *form, terminal=True)[1]
    assert rb"\x1b[2J" in out
    assert not set(out) & set(b"\x1b\t")


def test_a_terminal_gets_the_first_rows_and_is_told_so(erpl_command):
    _, out, messages = erpl_command("read", "D010TAB", terminal=True)
    assert (len(out.splitlines()), "first 20 rows" in messages) == (22, True)
    assert erpl_command("read", "ZT", "--format", "parquet", terminal=True)[:2] == (2, b"")


def test_parquet_holds_the_stored_rows(system, erpl_command):
    flags = ["--filter", "CARRID <> ''", "--partitions", "1", "--package-size", "30"]
    assert erpl_command("read", "SFLIGHT", "-o", "f.parquet", *flags)[0] == 0
    assert pq.read_table("f.parquet").to_pylist() == system.rows("SFLIGHT").to_pylist()


@pytest.mark.parametrize("name", ["old.csv", "old.parquet", "old.xlsx"])
def test_a_failed_read_leaves_the_old_file_and_no_other(system, erpl_command, tmp_path, name):
    (tmp_path / name).write_text("old")
    system.inject("message", table="ZT", after=2)
    assert erpl_command("read", "ZT", "-o", name, "--package-size", "2")[0] == 1
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "old")]


@pytest.mark.parametrize(("form", "parse"), [("csv", pyarrow.csv.read_csv), ("parquet", pq.read_table)])
def test_half_a_stream_does_not_parse(system, erpl_command, monkeypatch, form, parse):
    monkeypatch.setattr("erpl._cli.parquet._ROW_GROUP_BYTES", 1)
    system.inject("message", table="ZT", after=2)
    status, out, _ = erpl_command("read", "ZT", "--format", form, "--package-size", "2")
    assert (status, bool(out)) == (1, True)
    with pytest.raises(pa.ArrowInvalid):
        parse(pa.BufferReader(out))


def test_a_file_that_cannot_be_written_is_named(erpl_command):
    assert erpl_command("read", "ZT", "-o", "x.txt")[0] == 2
    status, _, messages = erpl_command("read", "ZT", "-o", "missing/x.csv")
    assert (status, "Cannot write missing" in messages) == (1, True)


def test_a_row_of_one_null_is_no_empty_line(system, erpl_command):
    system.add_table("ZD", {"ID": [1, 2, 3], "D": ["20260131", "", ""]}, key="ID", types={"D": "DATS"})
    out = erpl_command("read", "ZD", "--columns", "D")[1]
    assert [row["D"] for row in csv.DictReader(io.StringIO(out.decode()))] == ["2026-01-31", "", ""]


@pytest.mark.parametrize(
    ("flags", "row"),
    [
        (["--on-invalid", "null"], {"DAY": None, "AT": datetime.time(12), "YEN": Decimal("1.00")}),
        (["--as-text", "DAY", "--time-as", "string"], {"DAY": "20260231", "AT": "12:00:00"}),
        (["--as-text"], {"DAY": "20260231", "AT": "120000"}),
        (["--columns", "YEN", "--currency", "actual"], {"YEN": 100}),
    ],
)
def test_flags_choose_the_form_of_values(system, erpl_command, flags, row):
    types = {"DAY": "DATS", "AT": "TIMS", "CUR": "CUKY", "YEN": {"type": "CURR(9,2)", "reference": "CUR"}}
    stored = {"ID": 1, "DAY": "20260231", "AT": "120000", "CUR": "JPY", "YEN": "1.00"}
    system.add_table("ZV", [stored], key="ID", types=types)
    assert erpl_command("read", "ZV", "--output", "v.parquet", *flags)[0] == 0
    assert pq.read_table("v.parquet", columns=list(row)).to_pylist() == [row]


def test_flags_choose_how_a_table_is_paged(system, erpl_command):
    flags = ["--columns", "MATNR", "--max-rows", "3000", "--paging", "offsets", "--fetch-size", "64KiB"]
    assert len(erpl_command("read", "MARA", *flags)[1].splitlines()) == 1 + 3000
    pages = [call for call in system.calls if call["table"] == "MARA" and not call["no_data"]]
    assert len(pages) > 1
    assert pages[1]["skip"] == pages[0]["count"]


def test_a_destination_beats_the_environment(system, erpl_command, tmp_path, monkeypatch):
    system.add_user("OTHER", "secret", client="002")
    address = f"ASHOST=127.0.0.1\nGWSERV={system.port}"
    (tmp_path / "sapnwrfc.ini").write_text(f"DEST=QA\n{address}\nCLIENT=002\nUSER=OTHER\nPASSWD=secret")
    monkeypatch.delenv("RFC_INI", raising=False)
    out = erpl_command("read", "SFLIGHT", "--dest", "QA", "--columns", "MANDT")[1]
    assert out.split()[1:] == [b'"002"'] * system.rows("SFLIGHT", client="002").num_rows
