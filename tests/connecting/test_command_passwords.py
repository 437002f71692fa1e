"""The command takes a password where `ps` does not show it, and never repeats one."""

import io
import os
import subprocess
import sys

import pytest
from platforms import posix_only

from erpl._cli import main

SECRET = " Hunt3r ä"
URL = "sap://READER:Hunt3r@127.0.0.1?sysnr=00&client=100"
COMMAND = [sys.executable, "-m", "erpl", "describe", "T000"]


@pytest.fixture(params=["--url", "--dest", "ERPL_URL"])
def naming(request, system, tmp_path, monkeypatch):
    """The arguments that name `system`, with a password that is out of date."""
    system.add_user("READER", SECRET)
    url = f"sap://READER:old@127.0.0.1:{system.port}?client=001"
    (tmp_path / "sapnwrfc.ini").write_text(
        f"DEST=QA\nASHOST=127.0.0.1\nGWSERV={system.port}\nCLIENT=001\nUSER=READER\nPASSWD=old"
    )
    monkeypatch.setenv("RFC_INI", str(tmp_path))
    monkeypatch.setenv("ERPL_TRANSPORT", "native")
    if request.param == "ERPL_URL":
        monkeypatch.setenv("ERPL_URL", url)
    return {"--url": ["--url", url], "--dest": ["--dest", "QA"], "ERPL_URL": []}[request.param]


@pytest.mark.parametrize("text", [SECRET, f"{SECRET}\nmore", f"\ufeff{SECRET}\r\n"])
def test_the_password_comes_from_standard_input(naming, text, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO(text))
    assert main(["describe", "T000", *naming, "--password-stdin"]) == 0


def test_the_password_comes_from_a_variable(naming, monkeypatch):
    monkeypatch.setenv("THEIRS", SECRET)
    assert main(["describe", "T000", *naming, "--password-env", "THEIRS"]) == 0


@posix_only("pseudo-terminals")
@pytest.mark.parametrize("flag", ["--password-prompt", "--password-stdin"])
def test_a_password_that_is_typed_is_not_echoed(system, flag):
    system.add_user("READER", SECRET)
    ours, theirs = os.openpty()
    url = f"sap://READER@127.0.0.1:{system.port}?client=001&transport=native"
    streams = {"stdin": theirs, "stderr": theirs, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "--url", url, flag], **streams, start_new_session=True) as process:
        screen = b""
        while not screen.endswith(b"password: "):
            screen += os.read(ours, 1000)
        os.write(ours, SECRET.encode() + b"\n")
        assert b"MANDT" in process.stdout.read()
    assert b"Hunt3r" not in os.read(ours, 1000)
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    ("flags", "given", "words"),
    [
        (["--password-stdin"], b"\n", "holds no password"),
        (["--password-stdin"], b"Hunt3r\xff", "Unicode|encoding"),
        (["--password-prompt"], b"Hunt3r\n", "needs a terminal"),
        (["--password-env", "Hunt3r"], b"", "empty or not exported"),
    ],
)
def test_a_password_that_cannot_be_had_brings_no_logon(system, flags, given, words):
    command = [*COMMAND, "--url", system.url, *flags]
    done = subprocess.run(command, input=given, capture_output=True, start_new_session=True)
    assert done.returncode == 2
    assert any(word.encode() in done.stderr for word in words.split("|"))
    assert b"Hunt3r" not in done.stderr
    assert system.counters["bytes_received"] == 0


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (URL, "after --url"),
        (f"check {URL}", "after --url"),
        (f"describe {URL}", "after --url"),
        (f"check --dest={URL}", "after --url"),
        (f"--url {URL} check", "invalid choice (choose from"),
        (f"--url={URL} check", "unrecognized flag --url."),
        (f"simulate --url {URL}", "unrecognized flag --url."),
        ("extract T000 s3://key:Hunt3r@bucket", "no other URL"),
        ("check READER:Hunt3r@host", "an argument too many"),
        ("check --passwd Hunt3r", "unrecognized flag --passwd."),
        ("check --passwd=Hunt3r", "unrecognized flag --passwd."),
        ("check -pHunt3r", "an argument too many"),
        ("check --password Hunt3r", "could match --password-prompt"),
        ("check --password=Hunt3r", "could match --password-prompt"),
        ("check --password-stdin=Hunt3r", "ignored explicit argument"),
        ("check --password-prompt Hunt3r", "an argument too many"),
        (f"completion --url {URL}", "invalid choice (choose from"),
        ("--passwd Hunt3r check", "invalid choice (choose from"),
    ],
    ids=range(18),
)
def test_a_mistake_on_the_command_line_is_named_and_not_repeated(line, words, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(line.split())
    said = "".join(capsys.readouterr())
    assert words in said
    assert "Hunt3r" not in said
