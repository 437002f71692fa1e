"""`--config tables.toml`."""

import json
import re
from datetime import date

import pages
import pyarrow.compute as pc
import pytest
from lake import rows_of

import erpl
from erpl._arguments.sync import SYNC
from erpl._cli import config_file, main
from erpl.testing import assert_same_rows

EXAMPLE = pages.ROOT / "examples/tables.toml"
TABLES = """\
max_rows = 2

[t001]
columns = ["BUKRS", "WAERS"]

[KNA1]  # Zürich
filter = { ORT01 = "Zürich" }
max_rows = 5000

[SFLIGHT]
filter = "CARRID = 'LH'"
max_rows = 5000
"""


@pytest.fixture
def extract(system, tmp_path, monkeypatch, capsys):
    """Runs `erpl extract` in a folder that holds `tables.toml`."""
    monkeypatch.setenv("ERPL_URL", system.url)
    monkeypatch.setenv("ERPL_TRANSPORT", "native")
    monkeypatch.chdir(tmp_path)

    def extract(content, arguments="--config tables.toml lake"):
        (tmp_path / "tables.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        status = main(["extract", *arguments.split(), "--json"])
        output, errors = capsys.readouterr()
        return status, json.loads(output), errors

    return extract


def rows(report):
    return {table: it["rows"] for table, it in report.items()}


@pytest.mark.parametrize(
    "content", [TABLES, TABLES.replace("\n", "\r\n").encode("utf-8-sig")], ids=["plain", "from Notepad"]
)
def test_each_table_is_read_with_its_own_keywords_over_the_shared_ones(system, extract, content):
    status, report, _ = extract(content)
    assert (status, report.keys()) == (0, {"T001", "KNA1", "SFLIGHT"})
    wanted = {
        "T001": system.rows("T001", ["BUKRS", "WAERS"], max_rows=2),
        "KNA1": system.rows("KNA1", ["KUNNR", "ORT01"]).filter(pc.field("ORT01") == "Zürich"),
        "SFLIGHT": system.rows("SFLIGHT").filter(pc.field("CARRID") == "LH"),
    }
    for table, stored in wanted.items():
        assert_same_rows(rows_of(report[table]).select(stored.column_names), stored)


@pytest.mark.parametrize(
    "arguments",
    [
        "T001 sflight --config tables.toml lake",
        "T001 sflight --config=tables.toml lake",
        "T001 sflight lake --config tables.toml",
        "--config tables.toml T001 sflight lake",
        "T001 sflight --json --config tables.toml lake",
        "T001 --full sflight --config tables.toml lake",
    ],
)
def test_named_tables_are_chosen_from_the_file(extract, arguments):
    status, report, _ = extract(TABLES, arguments)
    assert (status, report.keys(), report["T001"]["rows"]) == (0, {"T001", "SFLIGHT"}, 2)


def test_a_named_table_must_be_in_the_file(extract):
    status, report, _ = extract(TABLES, "T000 --config tables.toml lake")
    assert status == 2
    assert "tables.toml has no table T000" in report["T000"]["error"]


def test_a_flag_overrides_the_file(extract):
    _, report, _ = extract(TABLES, "--config tables.toml lake --max-rows 1")
    assert rows(report) == {"T001": 1, "KNA1": 1, "SFLIGHT": 1}


def test_a_flag_that_is_not_given_leaves_the_file_s_value(extract):
    content = 'full = true\nrun = "{}"\n[EKKO]\nwatermark = ["AEDAT"]'
    extract(content.format("a"))
    report = extract(content.format("b"))[1]["EKKO"]
    assert (report["run"], report["full"]) == ("b", True)


def test_a_flag_for_the_job_s_limit_leaves_a_table_its_lower_one(tmp_path):
    (file := tmp_path / "tables.toml").write_text('partitions = 2\n["/bic/azsales"]\npartitions = 1')
    selection = config_file.select(str(file), [], {"partitions": 8}, SYNC)
    assert selection == ({"/BIC/AZSALES": {"partitions": 1}}, {"partitions": 8})


def test_dates_and_comparisons_can_be_written_in_toml(system, extract):
    _, report, _ = extract('[EKKO]\nfilter = [["BEDAT", ">=", 2025-11-01]]')
    assert rows(report) == {
        "EKKO": system.rows("EKKO").filter(pc.field("BEDAT") >= date(2025, 11, 1)).num_rows
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[VBAK]\nwatermarks = 'ERDAT'", "table VBAK, key watermarks: .*Use watermark instead"),
        ("[VBAK]\nwhere = 'A = 1'", "table VBAK, key where: .*Use filter instead"),
        ("threads = 4\n[VBAK]", "top level, key threads: .*Use partitions instead"),
        ("[VBAK]\nxyz = 1", "table VBAK, key xyz: .*The keys are run, watermark, "),
        ("[VBAP]\nfollows = 'VBAK'", "table VBAP, key follows: extract has no such key"),
        ("deadline = '5h'\n[VBAK]", "key deadline: .*--deadline"),
        ("[storage_options]\nregion = 'a'\n[VBAK]", "top level, key storage_options: .*--storage-option"),
        ("[VBAK]\nstorage_options = { region = 'a' }", "table VBAK, key storage_options: .*--storage-option"),
        ("[tables.VBAK]", r"table tables, key VBAK: .*a section such as \[VBAK\]"),
        ("[[VBAK]]", r"top level, key VBAK: .*a section such as \[VBAK\]"),
        ("[VBAK]\nmax_rows = '5'", "table VBAK, key max_rows: max_rows must be a whole number"),
        ("[VBAK]\ncolumns = [1]", "table VBAK, key columns: columns is a list of column names"),
        ("[VBAK]\ncolumns = []", "table VBAK, key columns: columns is empty"),
        ("[VBAK]\ncolumns = { VBELN = true }", "table VBAK, key columns: .*not keys"),
        ("[VBAK]\nfull = 'yes'", "table VBAK, key full: "),
        ("[VBAK]\nfilter = 5", "table VBAK, key filter: int is not a filter"),
        ("[VBAK]\noverlap = 15", "table VBAK, key overlap: .*'15m'"),
        ("timezone = 'Berlin'\n[VBAK]", "top level, key timezone: "),
        ("partitions = 0\n[VBAK]", "top level, key partitions: "),
        ("[VBAK]\n[vbak]", "table vbak: VBAK is named twice"),
        ('[""]', "table : "),
        ("partitions = 2", "names no table"),
        ("[VBAK]\n[/BIC/AZSALES]", "not valid TOML: .*line 2.*name with a slash"),
        ("[VBAK]".encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_mistake_is_reported_with_its_place_before_any_logon(system, extract, content, message):
    status, _, errors = extract(content)
    assert (status, system.counters["logons"]) == (2, 0)
    assert re.search(f"tables.toml.*{message}", errors), errors


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("passwd = 'Hunt3r'\n[T001]", "top level, key passwd: .*--password-env"),
        ("[T001]\nPassword = 'Hunt3r'", "table T001, key Password: .*--password-env"),
        ("url = 'sap://A:Hunt3r@127.0.0.1'\n[T001]", "key url: .*--url"),
        ("[connection]\nashost = 'Hunt3r'", "table connection, key ashost: .*--url"),
        ("sap = { logon = { passwd = 'Hunt3r' } }", "table sap, key logon: "),
        ("kennwort = 'Hunt3r'\n[T001]", "key kennwort: there is no such key"),
        ("passwd = Hunt3r", "not valid TOML: .*line 1"),
    ],
)
def test_connection_settings_are_refused_and_never_shown(extract, content, message):
    status, report, errors = extract(content, "T001 --config tables.toml lake")
    assert (status, "Hunt3r" in f"{report}{errors}") == (2, False)
    assert re.search(message, errors), errors


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("--config none.toml lake", "Cannot read none.toml"), ("T001", "and then the PATH")],
)
def test_a_missing_file_or_path_is_named(extract, arguments, message):
    status, _, errors = extract("", arguments)
    assert (status, message in errors) == (2, True)


@pytest.mark.parametrize(
    "line",
    [
        "follows = ['VBAK']",
        "follows = 'VBAK'",
        "change_documents = ''",
        "recheck = -1",
        "on_missed = 'ignore'",
        "deletes = true",
        "max_deletes = 50",
        "since = 2026-01-31",
    ],
)
def test_the_keywords_of_sync_are_checked(tmp_path, line):
    (file := tmp_path / "tables.toml").write_text(f"[VBAP]\n{line}")
    with pytest.raises(erpl.ConfigError, match=f"table VBAP, key {line.split()[0]}: "):
        config_file.select(str(file), [], {}, SYNC)


def test_the_example_names_only_what_the_demo_has(system):
    tables, shared = config_file.select(str(EXAMPLE), [], {}, SYNC)
    assert "timezone" not in shared, "any zone can miss changes on a system west of it"
    classes = system.rows("TCDOB")["OBJECT"].to_pylist()
    assert len(tables) >= 10
    for table, keywords in tables.items():
        assert system.rows(table, keywords.get("watermark"), max_rows=1).num_rows == 1
        assert keywords.get("change_documents") in [None, *classes]
        assert keywords.get("follows", table) in tables


def test_the_example_s_commented_recipes_are_valid_too(tmp_path):
    (file := tmp_path / "tables.toml").write_text(re.sub(r"(?m)^# (?=\[|\w+ = )", "", EXAMPLE.read_text()))
    tables, _ = config_file.select(str(file), [], {}, SYNC)
    assert tables["LIPS"] == {"follows": "LIKP"}
    assert {it["follows"] for it in tables.values() if "follows" in it} <= tables.keys()


@pytest.mark.parametrize(
    "keywords", [{"paging": "pages"}, {"full": 1}, {"fetch_size": "much"}, {"filter": 5}, {"watermarc": "A"}]
)
def test_in_python_too_a_wrong_keyword_names_its_table(system, tmp_path, keywords):
    with system.connect() as sap, pytest.raises(erpl.Error, match=r"^KNA1: (?!KNA1)") as raised:
        sap.extract({"T001": {}, "kna1": keywords}, tmp_path)
    assert raised.value.table == "KNA1"
