"""`erpl extract` and `erpl verify`."""

import json
import shutil
from pathlib import Path

import pytest
from lake import add_items, half_finished, rows_of

from erpl._cli import main
from erpl.testing import assert_same_rows


@pytest.fixture
def command(system, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("ERPL_URL", system.url)
    monkeypatch.setenv("ERPL_TRANSPORT", "native")

    def command(name, tables, *flags):
        status = main([name, *tables.split(), str(tmp_path), *flags])
        return status, *capsys.readouterr()

    return command


def test_extract_tells_of_each_table(system, command, tmp_path):
    stored = add_items(system)
    status, output, progress = command("extract", "zitems T000", "--run", "a", "--partitions", "2")
    assert (status, output.splitlines()[0]) == (0, f"ZITEMS: 1,000 rows in {tmp_path}/ZITEMS/a")
    assert "ZITEMS: 1,000 rows" in progress
    assert "T000: 3 rows" in progress
    assert_same_rows(rows_of({"path": tmp_path / "ZITEMS" / "a"}), stored)


def test_exit_codes_tell_a_failure_from_a_deadline_and_json_comes_either_way(system, command):
    status, output, errors = command("extract", "T000 ZNONE", "--json")
    assert (status, [table["finished"] for table in json.loads(output).values()]) == (1, [True, False])
    assert "ZNONE is not a table" in errors
    assert command("extract", "T000", "--partitions", "none")[0] == 2
    system.inject("stall")
    for deadline in ("0.1s", "2020-01-01T05:30+01:00"):
        status, output, _ = command("extract", "SFLIGHT", "--json", "--deadline", deadline)
        assert (status, json.loads(output)["SFLIGHT"]["finished"]) == (3, False)


@pytest.mark.parametrize(
    "flag", ["--deadline=05:30", "--deadline=2026-12-25T05:30", "--overlap=15", "--overlap=1ms"]
)
def test_an_ambiguous_time_is_refused(command, capsys, flag):
    with pytest.raises(SystemExit, match="2"):
        command("extract", "T000", flag)
    assert "such as" in capsys.readouterr().err


def test_verify_reads_with_the_selection_of_the_run(command):
    flags = ["--columns", "BELNR,CPUTM", "--filter", "BUKRS = '1000'", "--watermark", "CPUDT,CPUTM"]
    _, output, _ = command(
        "extract", "BKPF", *flags, "--since", "2025-07-01", "--overlap", "1h 30min", "--json"
    )
    report = json.loads(output)["BKPF"]
    assert 0 < report["rows"] < 10_000
    status, output, _ = command("verify", "bkpf", "--partitions", "3")
    assert (status, output) == (
        0,
        f"Run {report['run']} of BKPF and SAP hold the same {report['rows']:,} rows.\n",
    )


def test_verify_shows_changed_and_repeated_rows(system, command):
    add_items(system)
    (file,) = json.loads(command("extract", "ZITEMS", "--json")[1])["ZITEMS"]["files"]
    system.upsert("ZITEMS", [{"DOC": "D00000", "POS": "001", "AMOUNT": "7.77"}])
    status, output, _ = command("verify", "ZITEMS")
    in_the_extract, in_sap = output.split("1 only in")[1:]
    assert (status, "-463.25" in in_the_extract, "7.77" in in_sap) == (3, True, True)
    shutil.copy(file, Path(file).with_name("twice.parquet"))
    result = json.loads(command("verify", "ZITEMS", "--json", "--show", "2")[1])
    assert (result["equal"], result["extract"]["unmatched"], len(result["extract"]["examples"])) == (
        False,
        1001,
        2,
    )
    assert result["sap"] == {
        "rows": 1000,
        "unmatched": 1,
        "examples": [{"DOC": "D00000", "POS": "001", "AMOUNT": "7.77"}],
    }


def test_verify_refuses_an_unfinished_run_and_a_damaged_file(system, command, tmp_path):
    add_items(system)
    half_finished(system, tmp_path, run="a")
    status, _, errors = command("verify", "ZITEMS", "--run", "a")
    assert (status, 'no finished run "a" of ZITEMS' in errors) == (1, True)
    file = json.loads(command("extract", "ZITEMS", "--json")[1])["ZITEMS"]["files"][0]
    Path(file).write_bytes(b"no Parquet")
    status, _, errors = command("verify", "ZITEMS")
    assert (status, f"{file} is damaged" in errors) == (1, True)


def test_since_is_put_on_the_clock_of_the_timezone(system, command):
    rows = {"ID": [1, 2], "DAY": ["20260101"] * 2, "AT": ["085959", "090000"]}
    system.add_table("ZLOG", rows, key="ID", types={"DAY": "DATS", "AT": "TIMS"})
    flags = ["--watermark", "DAY,AT", "--since", "2026-01-01T00:00Z", "--timezone", "Asia/Tokyo", "--json"]
    report = json.loads(command("extract", "ZLOG", *flags)[1])["ZLOG"]
    assert rows_of(report)["ID"].to_pylist() == [2]
    assert 0 <= report["seconds"] < 300
