"""`erpl call`, with JSON in and out."""

import _thread
import io
import json
import signal
import threading
from decimal import Decimal

import pytest

from erpl._cli import main


@pytest.fixture
def erpl_call(system, capsys, monkeypatch):
    monkeypatch.setenv("ERPL_URL", f"{system.url}&transport=native")

    def run(*arguments):
        status = main(["call", *map(str, arguments)])
        return status, *capsys.readouterr()

    return run


def test_every_type_goes_in_as_it_came_out(system, erpl_call):
    types = {
        "D": "DATS",
        "T": "TIMS",
        "U": "UTCLONG",
        "P": "DEC(31,3)",
        "E": "DECFLOAT34",
        "X": "RAWSTRING",
        "S": "STRING",
    }
    system.add_function("Z_ECHO", lambda ROWS: None, changing={"ROWS": [types]})
    given = """{"ROWS": [{"D": "2026-12-31", "T": "08:30:00", "U": "2026-12-31T08:30:00.000001+00:00",
        "P": 1234567890123456789012345678.901, "E": 1.50E+40, "X": "CAFE", "S": "cafe \\"東\\""}]}"""
    status, out, _ = erpl_call("z_echo", given)
    assert (status, json.loads(out, parse_float=Decimal)) == (0, json.loads(given, parse_float=Decimal))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_parameters_come_from_a_file_or_from_standard_input(erpl_call, tmp_path, monkeypatch, encoding):
    content = '{"REQUTEXT": "Grüße"}\r\n'.encode(encoding)
    (tmp_path / "in.json").write_bytes(content)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    for source in (tmp_path / "in.json", "-"):
        assert json.loads(erpl_call("STFC_CONNECTION", source, "--skip", "RESPTEXT")[1]) == {
            "ECHOTEXT": "Grüße"
        }


def test_an_array_is_many_calls_with_a_line_for_each(erpl_call, ledger):
    status, out, err = erpl_call(
        "Z_POST", '[{"N": 1}, {"N": -1}, {}]', "--commit", "--partitions", 2, "--idempotent"
    )
    first, second, third = map(json.loads, out.splitlines())
    assert (first["DONE"], second["ran"], second["result"]["DONE"], third["ran"]) == (1, True, -1, False)
    assert (status, ledger.saved) == (1, [1])
    assert "2 of 3 calls failed" in err


def test_json_lines_are_many_calls_and_a_stop_says_which_have_run(erpl_call, ledger):
    release = threading.Event()
    ledger.during = lambda number: number == 2 and (_thread.interrupt_main(signal.SIGTERM), release.wait(30))
    status, out, err = erpl_call("Z_POST", '{"N": 1}\r\n\n{"N": 2}\n{"N": 3}\n')
    release.set()
    assert (status, [json.loads(line).get("ran", "done") for line in out.splitlines()]) == (
        130,
        ["done", None, False],
    )
    assert "1 call ran (0), 1 call may have run (1), and no other has" in err


def test_a_failure_in_return_prints_the_result_too(erpl_call, ledger):
    status, out, err = erpl_call("Z_POST", '{"N": -1}', "--timeout", 30)
    assert (status, json.loads(out)["RETURN"]["TYPE"], "Negative" in err) == (1, "E", True)
    assert erpl_call("Z_POST", '{"N": -1}', "--no-check", "--on-invalid", "null")[:2] == (0, out)


def test_describe_calls_nothing(erpl_call, ledger):
    assert "RETURN.MESSAGE_V1" in erpl_call("Z_POST", "--describe")[1]
    assert ledger.ran == []


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("{N: 1}", "not valid JSON"),
        ('{"N": 1, "N": 2}', "N twice"),
        ("N=secret", "cannot be read"),
        ('{"N": NaN}', "NaN"),
    ],
)
def test_wrong_parameters_exit_with_2(erpl_call, ledger, given, words):
    status, _, err = erpl_call("Z_POST", given)
    assert (status, words in err, "secret" in err, ledger.ran) == (2, True, False, [])
