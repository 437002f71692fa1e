"""Progress in a terminal, in the log and to a callback."""

import logging
import os
import re
import subprocess
import sys
from contextlib import suppress

import pytest

import erpl
from erpl._display.progress import Progress

DONE = r"MARA: 50,000 rows in [\d.]+ s, [\d,]+ rows/s, \d+ calls?, "


def in_terminal(code):
    """What the program wrote, and the lines that stay on the screen."""
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    program = f"from erpl.testing import Simulator\nsystem = Simulator()\nsap = system.connect()\n{code}"
    with subprocess.Popen(
        [sys.executable, "-c", program], stderr=theirs, env={**os.environ, "COLUMNS": "200"}
    ):
        os.close(theirs)
        written = b""
        with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(4096):
                written += chunk
    text = written.decode().replace("\r\n", "\n")
    return text, re.sub(r"[^\n]*?\r\x1b\[J", "", text).splitlines()


def stats(table, rows, **others):
    usual = {"finished": False, "seconds": 10.0, "calls": 3, "calls_in_flight": 2, "retries": 0}
    usual |= {"waiting": None, "total_rows": None}
    return {"table": table, "rows": rows, **usual, **others}


def test_a_terminal_shows_a_slow_read_and_keeps_only_warnings_and_the_result():
    written, screen = in_terminal(
        "system.inject('stall', table='MARA', times=1, seconds=1)\n"
        "system.inject('drop', table='MARA', after=1, times=1)\n"
        "sap.read_table('MARA', columns='MATNR', package_size=10_000)"
    )
    assert "rows/s, 1 in flight, 0 retries" in written
    assert "%" not in written
    warning, result = screen
    assert warning.startswith("Retrying a call on MARA")
    assert re.fullmatch(DONE + "1 retry", result)


def test_without_a_terminal_only_the_log_reports(connection, capfd, caplog):
    with caplog.at_level(logging.INFO, "erpl"):
        connection.read_table("mara", columns="MATNR")
    assert capfd.readouterr() == ("", "")
    assert re.fullmatch(DONE + "0 retries", caplog.messages[-1])


def test_progress_that_is_asked_for_comes_as_plain_lines_without_a_terminal(connection, capsys):
    connection.read_table("MARA", columns="MATNR", progress=True)
    written = capsys.readouterr().err
    assert re.fullmatch(DONE + "0 retries", written.splitlines()[-1])
    assert "\x1b" not in written


def test_a_callback_sees_the_rows_grow_and_the_end_once(connection):
    seen = []
    scan = connection.scan_table("MARA", columns="MATNR", package_size=10_000, progress=seen.append)
    assert sum(batch.num_rows for batch in scan.batches()) == 50_000
    rows = [each["rows"] for each in seen]
    assert rows == sorted(rows)
    assert [each for each in seen if each["finished"]] == [scan.stats]


def test_a_failed_read_is_never_shown_as_done(system, connect, capsys):
    system.inject("drop", table="MARA", after=2)
    with pytest.raises(erpl.CommunicationError):
        connect(retries=0).read_table("MARA", columns="MATNR", package_size=1000, progress=True)
    assert capsys.readouterr().err.splitlines()[-1].startswith("MARA: stopped after")


@pytest.mark.parametrize(
    ("total", "line"),
    [
        (None, "1,000 rows, 100 rows/s, 2 in flight, 0 retries, 10.0 s"),
        (4000, "1,000 of 4,000 rows (25%), 30.0 s left, 100 rows/s, 2 in flight, 0 retries"),
        (1000, "1,000 of 1,000 rows (99%), 100 rows/s, 2 in flight, 0 retries, 10.0 s"),
    ],
)
def test_a_total_gives_a_percentage_and_the_time_left(capsys, total, line):
    Progress(True).update(stats("T", 1000, total_rows=total))
    assert capsys.readouterr().err == f"T: {line}\n"


def test_a_terminal_shows_the_percentage_of_a_long_first_read():
    written, screen = in_terminal(
        "import datetime, erpl._arguments.read as read; read.SHORT_READ = datetime.timedelta(0)\n"
        "system.inject('stall', table='MARA', after=3, times=1, seconds=1)\n"
        "sap.read_table('MARA', columns='MATNR', package_size=10_000)"
    )
    assert re.search(r"MARA: [234]0,000 of 50,000 rows \([468]0%\), [\d.]+ s left", written)
    assert re.fullmatch(DONE + "0 retries", *screen)


def test_each_of_several_tables_ends_in_one_line(capsys):
    with Progress(True) as progress:
        for update in (
            stats("A", 1, finished=True),
            stats("B", 5),
            stats("C", 7),
            stats("B", 9, finished=True),
        ):
            progress.update(update)
    lines = [line.partition(" in ")[0] for line in capsys.readouterr().err.splitlines()]
    assert lines == ["A: 1 row", "B: 9 rows", "C: stopped after 7 rows"]


def test_an_outage_shows_as_waiting(capsys):
    Progress(True).update(stats("T", 1000, waiting=75.0))
    assert capsys.readouterr().err == "T: 1,000 rows, waiting for SAP, unreachable for 1 min 15 s\n"
