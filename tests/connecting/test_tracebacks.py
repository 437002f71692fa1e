"""No secret shows in a traceback that prints arguments and variables, as pytest and error trackers do."""

import copy
import os
import pickle
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
from tracebacks import shown

import erpl
from erpl import _core
from erpl._cli import main

SECRET = "Hunt3r"
URL = f"sap://READER:{SECRET}@127.0.0.1?sysnr=00&client=100"
READS = ["scan_table", "read_table", "read_pandas", "read_polars", "scan_polars", "extract"]


class Interrupting:
    def __str__(self):
        raise KeyboardInterrupt


MISTAKES = {
    "a misspelt keyword": lambda system: erpl.connect(ashost="a", passwd=SECRET, partitons=4),
    "a bad URL": lambda system: erpl.connect(URL + "&partitons=4"),
    "a dict": lambda system: erpl.connect({"passwd": SECRET}),
    "bytes": lambda system: erpl.connect(system.url, passwd=SECRET.encode()),
    "half a character": lambda system: erpl.connect(system.url, passwd=SECRET + "\udc80"),
    "Ctrl-C": lambda system: erpl.connect(URL, mysapsso2=SECRET, timeout=Interrupting()),
    "a URL for a connection": lambda system: erpl.Connection(URL),
    "a URL for the default": lambda system: erpl.set_default(URL),
    "the simulator's connect": lambda system: system.connect(saprouter=f"/H/a/W/{SECRET}", partitons=4),
    "the simulator's user": lambda system: system.add_user("", SECRET),
    "a refusal": lambda system: system.connect(passwd=SECRET).read_table("T000"),
    "the command": lambda system: main(["check", "--url", URL, "--rows", "many"]),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_an_argument_stays_out_of_the_traceback(system, mistake, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    monkeypatch.setenv("ERPL_PASSWD", SECRET)
    text = shown(lambda: MISTAKES[mistake](system))
    assert "erpl" in text
    assert SECRET not in text


@pytest.mark.parametrize("read", READS)
@pytest.mark.parametrize("owner", ["connection", "default", "broken default"])
def test_a_password_given_to_a_read_or_in_the_environment_stays_out(
    system, owner, read, monkeypatch, tmp_path
):
    monkeypatch.setenv("ERPL_URL", URL + ("&sysid=/&client=x" if owner == "broken default" else ""))
    function = getattr(system.connect() if owner == "connection" else erpl, read)
    arguments = ["T000", tmp_path] if read == "extract" else ["T000"]
    text = shown(lambda: function(*arguments, passwd=SECRET))
    assert "ConfigError" in text
    assert SECRET not in text


@pytest.mark.parametrize("loads", [pickle.loads, pickle._loads, None], ids=["C", "Python", "copy"])
def test_a_copy_that_cannot_be_made_shows_no_password(system, loads, monkeypatch):
    sap = system.connect(passwd=SECRET)
    saved = pickle.dumps(sap)
    # As on a machine that lacks the SDK.
    monkeypatch.setattr(_core, "Client", MagicMock(side_effect=erpl.ConfigError("No SDK")))
    text = shown(lambda: loads(saved) if loads else copy.deepcopy(sap))
    assert "No SDK" in text
    assert SECRET not in text.replace(repr(saved), "the caller's own pickle")


def test_the_variables_of_the_caller_s_own_error_are_kept():
    def fail(kept):
        raise LookupError

    try:
        fail("for debugging")
    except LookupError as own:
        shown(lambda: erpl.connect(partitons=4))
        assert own.__traceback__.tb_next.tb_frame.f_locals == {"kept": "for debugging"}  # noqa: PT017


@pytest.mark.parametrize("extra", [{"sysnr": "W4D"}, {"mysapsso2": SECRET + "\udc80"}])
def test_an_airflow_connection_stays_out(extra, monkeypatch):
    stored = SimpleNamespace(
        conn_type="sap", host="a", port=None, login="U", password=SECRET, extra_dejson=extra
    )
    monkeypatch.setitem(sys.modules, "airflow", SimpleNamespace(__version__="3.1.0"))
    monkeypatch.setitem(sys.modules, "airflow.sdk", MagicMock(**{"Connection.get.return_value": stored}))
    monkeypatch.setitem(sys.modules, "airflow.sdk.log", MagicMock())
    text = shown(lambda: erpl.airflow.connect("prd", proxy_passwd=SECRET))
    assert "Airflow connection" in text.splitlines()[0]
    assert SECRET not in text


def test_a_spark_task_shows_no_password(system, monkeypatch):
    types, spark = MagicMock(), MagicMock()
    types.from_arrow_schema = lambda schema: [SimpleNamespace() for _ in schema]
    monkeypatch.setitem(sys.modules, "pyspark.sql.pandas.types", types)
    system.add_user("READER", SECRET)
    erpl.spark.read(spark, system.connect(user="READER", passwd=SECRET).scan_table("SFLIGHT"))
    task = pickle.loads(pickle.dumps(spark.range().mapInArrow.call_args.args[0]))
    system.add_user("READER", "another")
    text = shown(lambda: list(task([{"id": MagicMock(to_pylist=lambda: [0])}])))
    assert "LogonError" in text
    assert SECRET not in text + repr(task)


@pytest.mark.parametrize("flags", [[], ["--showlocals", "--full-trace", "--junitxml=report.xml"]], ids=len)
def test_pytest_shows_no_secret(tmp_path, flags):
    (tmp_path / "test_theirs.py").write_text("""
import os, erpl
def test_keywords(): erpl.connect(ashost="a", passwd=os.environ["THEIRS"], partitons=4)
def test_default(): erpl.read_table("T000")
def test_simulator(sap_simulator): sap_simulator.connect(passwd=os.environ["THEIRS"], partitons=4)
def test_fixture(sap): ...
""")
    variables = os.environ | {"THEIRS": SECRET, "ERPL_URL": URL + "&client=x"}
    command = [sys.executable, "-m", "pytest", "-vv", *flags]
    output = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True).stdout
    assert "3 failed, 1 error" in output
    assert SECRET not in output + "".join(file.read_text() for file in tmp_path.glob("*.xml"))


class ExpiredToken(BaseHTTPRequestHandler):
    """Answers as S3 does, with the token that it was sent."""

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = (
            '<?xml version="1.0"?>\n<Error><Code>ExpiredToken</Code><Message>The token has expired.</Message>'
            f"<Token-0>{self.headers['x-amz-security-token']}</Token-0></Error>"
        ).encode()
        self.send_response(400)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_PUT = do_GET


def test_a_session_token_that_s3_repeats_stays_out(system, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_") or "proxy" in name.lower()]:
        monkeypatch.delenv(name)
    with HTTPServer(("127.0.0.1", 0), ExpiredToken) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
            for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"):
                monkeypatch.setenv(f"AWS_{name}", SECRET)
            text = shown(lambda: system.connect().extract("T000", "s3://bucket/lake"))
        finally:
            server.shutdown()
    assert "ExpiredToken: The token has expired" in text
    assert SECRET not in text
