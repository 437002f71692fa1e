"""`erpl sync`, and `erpl verify` on its copies."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import deltalake
import pytest
from copies import changes, read_copy

from erpl._cli import main
from erpl.testing import assert_same_rows

EXAMPLE = Path(__file__).parents[2] / "examples" / "tables.toml"


@pytest.fixture
def erpl_command(system, capsys, monkeypatch):
    monkeypatch.setenv("ERPL_URL", system.url)
    monkeypatch.setenv("ERPL_TRANSPORT", "native")
    return lambda *arguments: (main(list(map(str, arguments))), *capsys.readouterr())


def test_the_example_file_follows_the_demo_through_its_days(system, erpl_command, tmp_path):
    tables = [name for name, value in tomllib.loads(EXAMPLE.read_text()).items() if isinstance(value, dict)]
    assert erpl_command("sync", "--config", EXAMPLE, tmp_path)[0] == 0
    day = system.pass_day()
    status, output, _ = erpl_command("sync", "--config", EXAMPLE, tmp_path, "--json")
    report = json.loads(output)
    assert (status, list(report)) == (0, tables)
    for table in day.keys() & report.keys():
        assert (changes(report[table]), report[table]["full"]) == (changes(day[table]), False)
        columns = [
            field.name for field in system.rows(table, max_rows=0).schema if "time" not in str(field.type)
        ]
        assert_same_rows(read_copy(tmp_path, table).select(columns), system.rows(table, columns))


def test_the_summary_and_the_progress_name_each_table(sales, erpl_command):
    flags = "ZHEAD", sales.path, "--watermark", "CREATED,CHANGED", "--recheck", "1", "--overlap", "0"
    _, output, progress = erpl_command("sync", *flags)
    assert output == f"ZHEAD: 2,000 rows in {sales.path}/ZHEAD, version 0: 2,000 inserted, read whole\n"
    assert "ZHEAD: 2,000 rows in" in progress
    sales.write(100, seen=False, TEXT="unseen")
    assert erpl_command("sync", *flags)[1].endswith("1 updated, 1 missed by the hints, in TEXT, read whole\n")
    assert erpl_command("sync", *flags)[1].endswith("version 2: no change\n")


def test_the_exit_code_tells_what_to_do(sales, erpl_command):
    assert erpl_command("sync", "ZNONE", sales.path)[0] == 2
    sales.system.inject("stall", table="ZHEAD")
    status, output, _ = erpl_command("sync", "ZHEAD", sales.path, "--deadline", "1s", "--json")
    assert (status, json.loads(output)["ZHEAD"]["error"]) == (3, "The deadline came first.")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("recheck = true", "table ZHEAD, key recheck"),
        ('folows = "A"', "table ZHEAD, key folows.*follows"),
        ('since = "2026-01-01"', "table ZHEAD, key since.*use filter"),
        ("max_rows = 5", "table ZHEAD, key max_rows"),
        ('timezone = "Berlin"', "table ZHEAD, key timezone"),
    ],
)
def test_a_mistake_in_the_file_names_its_table_and_key(system, erpl_command, tmp_path, line, message):
    (tmp_path / "tables.toml").write_text(f"[ZHEAD]\n{line}\n")
    status, _, errors = erpl_command("sync", "--config", tmp_path / "tables.toml", tmp_path)
    assert (status, system.counters["logons"]) == (2, 0)
    assert re.search(message, errors), errors


def test_verify_compares_the_files_of_a_copy_with_sap(sales, erpl_command):
    keywords = {"columns": ["TEXT"], "filter": "ID >= '00000010'", "deletes": "mark"}
    sales.sync_heads(**keywords)
    sales.delete(10)
    sales.sync_heads(**keywords)
    status, output, _ = erpl_command("verify", "ZHEAD", sales.path)
    assert (status, output.splitlines()[0]) == (0, "Version 1 of ZHEAD and SAP hold the same 1,994 rows.")
    deltalake.DeltaTable(sales.path / "ZHEAD").update({"TEXT": "'theirs'"}, predicate="\"ID\" = '00000020'")
    status, output, _ = erpl_command("verify", "ZHEAD", sales.path, "--json")
    result = json.loads(output)
    assert (status, result["version"], [it["key"] for it in result["differences"]]) == (
        3,
        2,
        [{"ID": "00000020"}],
    )


def test_without_deltalake_the_extra_is_named(system, tmp_path):
    program = "import sys; sys.modules['deltalake'] = None; from erpl._cli import main; sys.exit(main())"
    command = [sys.executable, "-c", program, "sync", "T000", str(tmp_path), "--url", system.url]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, "erpl-arrow[delta]" in result.stderr, system.counters["logons"]) == (
        2,
        True,
        0,
    )


def test_flags_stand_for_the_keywords(sales, erpl_command):
    flags = [
        "ZHEAD",
        sales.path,
        "--change-documents",
        "zorder",
        "--deletes",
        "mark",
        "--on-missed",
        "mend",
        "--recheck",
        "1",
        "--json",
    ]
    erpl_command("sync", *flags)
    sales.write(100, seen=False, TEXT="unseen")
    sales.delete(200)
    assert erpl_command("sync", *flags, "--max-deletes", "0")[0] == 2
    report = json.loads(erpl_command("sync", *flags)[1])["ZHEAD"]
    assert (report["missed"], report["full"], read_copy(sales.path, "ZHEAD").num_rows) == (1, False, 2000)


def test_naming_a_table_of_the_file_brings_the_one_that_it_follows(erpl_command, tmp_path):
    assert list(json.loads(erpl_command("sync", "vbap", "--config", EXAMPLE, tmp_path, "--json")[1])) == [
        "VBAP",
        "VBAK",
    ]
