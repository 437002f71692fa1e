"""The command `erpl extract`."""

import json
from datetime import datetime
from pathlib import Path

import pytest
from lake import add_items, rows_of

from erpl._cli import main
from erpl.testing import assert_same_rows


def test_extract_tells_of_each_table(system, command, tmp_path):
    stored = add_items(system)
    status, output, progress = command("extract", "zitems T000", "--run", "a", "--partitions", "2")
    assert (status, output.splitlines()[0]) == (0, f"ZITEMS: 1,000 rows in {tmp_path}/ZITEMS/a")
    assert "ZITEMS: 1,000 rows" in progress
    assert "T000: 3 rows" in progress
    assert_same_rows(rows_of({"path": tmp_path / "ZITEMS" / "a"}), stored)


def test_exit_codes_tell_a_failure_from_a_deadline_and_json_comes_either_way(system, command):
    status, output, errors = command("extract", "T000 ZNONE", "--json")
    assert (status, [table["finished"] for table in json.loads(output).values()]) == (2, [True, False])
    assert "ZNONE is not a table" in errors
    system.inject("message", table="MARA")
    status, output, errors = command("extract", "MARA ZNONE", "--json")
    assert (status, "Run it again" in errors, all(it["error"] for it in json.loads(output).values())) == (
        1,
        True,
        True,
    )
    system.inject("stall")
    for deadline in ("0.1s", "2020-01-01T05:30+01:00"):
        status, output, _ = command("extract", "SFLIGHT", "--json", "--deadline", deadline)
        assert (status, json.loads(output)["SFLIGHT"]["error"]) == (3, "The deadline came first.")


@pytest.mark.parametrize(
    "flag", ["--deadline=05:30", "--deadline=2026-12-25T05:30", "--overlap=15", "--overlap=1ms"]
)
def test_an_ambiguous_time_is_refused(command, flag):
    status, _, errors = command("extract", "MARA", "--watermark=ERSDA", flag)
    assert (status, "such as" in errors) == (2, True)


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--partitions", "none"], "partitions must be"),
        (["--watermark", "MTART"], "cannot be a watermark"),
        (["--columns", "NOPE"], "no column NOPE"),
        (["--filter", "MTART ="], "filter"),
        (["--run", "done", "--columns", "MATNR"], "another value for columns"),
        (["--url", "nowhere"], "URL"),
        pytest.param(["--password-env", "PATH"], "password", marks=pytest.mark.traces),
    ],
)
def test_a_mistake_exits_with_2_has_its_reason_in_json_and_asks_for_no_retry(command, flags, reason):
    command("extract", "MARA", "--run", "done")
    status, output, errors = command("extract", "mara", "--json", *flags)
    assert (status, json.loads(output)["MARA"]["finished"]) == (2, False)
    assert reason in json.loads(output)["MARA"]["error"]
    assert "run it again" not in errors.lower()


@pytest.mark.parametrize("last", ["SFLIGHT", "sflight", "/DMO/ITEMS"])
def test_a_forgotten_path_is_an_error(system, command, tmp_path, monkeypatch, capsys, last):
    add_items(system, 1, "/DMO/ITEMS")
    monkeypatch.chdir(tmp_path)
    assert main(["extract", "T000", last]) == 2
    assert f"The path is missing: {last} is a table" in capsys.readouterr().err
    assert (list(tmp_path.iterdir()), Path("/DMO").exists()) == ([], False)
    assert main(["extract", "T000", "lake"]) == main(["extract", "T000", "./SFLIGHT"]) == 0


def test_each_line_of_the_log_has_its_time_and_v_adds_the_steps(command):
    flags = ["--watermark", "ERSDA,LAEDA", "--overlap", "1h 30min"]
    assert "reads all rows" not in command("extract", "MARA", *flags)[2]
    _, output, log = command("extract", "MARA", *flags, "--verbose")
    assert ("changes up to" in output, "reads the rows with ERSDA from" in log) == (True, True)
    _, output, warning = command("extract", "MARA", *flags, "--columns", "MATNR")
    assert ("a full run" in output, "another value for columns" in warning) == (True, True)
    assert all(datetime.fromisoformat(line.split()[0]).tzinfo for line in (log + warning).splitlines())
    assert json.loads(command("extract", "MARA", *flags, "--full", "--json")[1])["MARA"]["full"]


def test_since_is_put_on_the_clock_of_the_timezone(system, command):
    rows = {"ID": [1, 2], "DAY": ["20260101"] * 2, "AT": ["085959", "090000"]}
    system.add_table("ZLOG", rows, key="ID", types={"DAY": "DATS", "AT": "TIMS"})
    flags = ["--watermark", "DAY,AT", "--since", "2026-01-01T00:00Z", "--timezone", "Asia/Tokyo", "--json"]
    report = json.loads(command("extract", "ZLOG", *flags)[1])["ZLOG"]
    assert rows_of(report)["ID"].to_pylist() == [2]
    assert 0 <= report["seconds"] < 300
