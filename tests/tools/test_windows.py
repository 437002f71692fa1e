"""What erpl does differently on Windows, tried on every system with streams and errors like those there."""

import errno
import io
import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from calls import calls_on

import erpl
from erpl import _console
from erpl._cli import main


class Nul(io.StringIO):
    def isatty(self):
        return True


class ClosedPipe(io.RawIOBase):
    def __init__(self, descriptor):
        self._descriptor, self.is_broken = descriptor, True

    def writable(self):
        return True

    def fileno(self):
        return self._descriptor

    def write(self, data):
        if self.is_broken:
            raise OSError(errno.EINVAL, "Invalid argument")
        return len(data)


@pytest.fixture
def windows(system, monkeypatch, tmp_path):
    monkeypatch.setattr(_console, "IS_WINDOWS", True)
    monkeypatch.setenv("ERPL_URL", f"{system.url}&transport=native")
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.chdir(tmp_path)


def pipe(content=b""):
    """As Python opens one on a Western Windows."""
    return io.TextIOWrapper(io.BytesIO(content), "cp1252", newline=None if content else "\r\n")


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
def test_a_piped_password_is_utf_8(windows, system, monkeypatch, start):
    system.add_user("READER", "Größe€")
    monkeypatch.setattr(sys, "stdin", pipe(start + "Größe€\r\n".encode()))
    url = f"sap://READER@127.0.0.1:{system.port}?client=001&transport=native"
    assert main(["describe", "T000", "--url", url, "--password-stdin"]) == 0


def test_piped_output_is_utf_8_with_line_feeds(windows, system, monkeypatch):
    system.add_table("ZJ", {"A": ["x"]}, key="A", description="Größe 日本")
    monkeypatch.setattr(sys, "stdout", pipe())
    assert main(["tables", "ZJ"]) == 0
    assert "Größe 日本\n".encode() in sys.stdout.buffer.getvalue()


@pytest.mark.parametrize(
    ("flag", "words"), [("--password-stdin", "holds no password"), ("--password-prompt", "needs a terminal")]
)
def test_a_scheduled_job_waits_for_no_password(windows, monkeypatch, capsys, flag, words):
    monkeypatch.setattr(sys, "stdin", Nul())
    monkeypatch.setattr("getpass.getpass", lambda prompt: pytest.fail("This would wait for ever."))
    assert main(["describe", "T000", flag]) == 2
    assert words in capsys.readouterr().err


@pytest.mark.parametrize("command", ["read", "describe"])
def test_a_reader_that_has_had_enough_is_no_error(windows, monkeypatch, capsys, tmp_path, command):
    with (tmp_path / "spare").open("wb") as spare, monkeypatch.context() as patch:
        raw = ClosedPipe(spare.fileno())
        patch.setattr(sys, "stdout", io.TextIOWrapper(io.BufferedWriter(raw, 16), "utf-8"))
        assert main([command, "SFLIGHT"]) == 141
        raw.is_broken = False
    assert capsys.readouterr().err == ""


def test_a_file_that_is_open_in_excel_is_named_before_any_row_is_read(windows, system, monkeypatch, capsys):
    Path("flights.csv").write_text("old")
    open_path = Path.open

    def open_unless_in_use(path, mode="r", *arguments, **keywords):
        if path.name == "flights.csv" and mode != "r":
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return open_path(path, mode, *arguments, **keywords)

    monkeypatch.setattr(Path, "open", open_unless_in_use)
    assert main(["read", "SFLIGHT", "--output", "flights.csv"]) == 1
    assert "Excel has it open" in capsys.readouterr().err
    assert (calls_on(system, "SFLIGHT"), Path("flights.csv").read_text()) == (0, "old")


def test_a_run_is_not_taken_for_one_whose_name_differs_in_case(system, tmp_path):
    with system.connect() as sap:
        sap.extract("T000", tmp_path, run="night")
        # Where names keep their case, the copies show what the other spelling leads to on Windows and macOS.
        records = tmp_path / "_erpl" / "T000" / "finished"
        if not (records / "NIGHT.json").exists():
            shutil.copy(records / "night.json", records / "NIGHT.json")
            shutil.copytree(tmp_path / "T000" / "night", tmp_path / "T000" / "NIGHT")
        with pytest.raises(erpl.ExtractError, match='would share its files with run "night"') as refusal:
            sap.extract("T000", tmp_path, run="NIGHT")
    assert not refusal.value.retryable


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows reserves these names")
@pytest.mark.parametrize("run", ["nul", "AUX", "com1.old"])
def test_a_run_cannot_have_the_name_of_a_device(system, tmp_path, run):
    with system.connect() as sap, pytest.raises(erpl.ExtractError, match="Windows reserves the name"):
        sap.extract("T000", tmp_path, run=run)


def test_a_backslash_that_python_has_taken_for_an_escape_is_named(system):
    with system.connect() as sap, pytest.raises(erpl.ConfigError, match="Write r'C:"):
        sap.extract("T000", "C:\temp")


def test_a_time_stamp_goes_into_csv_as_text_in_utc(windows, system):
    stamps = [datetime(2026, 1, 1, 23, 59, 59, 999999, UTC), None]
    system.add_table("ZS", {"ID": [1, 2], "AT": stamps}, key="ID")
    assert main(["read", "ZS", "--output", "s.csv"]) == 0
    assert Path("s.csv").read_text().splitlines()[1:] == ['1,"2026-01-01 23:59:59.999999Z"', "2,"]
