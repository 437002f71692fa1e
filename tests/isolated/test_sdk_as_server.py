"""The native client against a server that we did not write."""

import json
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from judges.sdk_texts import as_the_sdk_returns
from outside import sdk_directory
from random_functions import RandomCall, exactly
from recording import Recorder, records, tls_proxy, websocket_messages

import erpl

PORT = 8000
DICTIONARY = ["RFC_GET_FUNCTION_INTERFACE", "DDIF_FIELDINFO_GET"]


@pytest.fixture(params=["plain", "tls"])
def serve(system, certificates, tmp_path, request):
    """Starts the SDK with these functions of the simulator. Returns a connection, and the relay in front."""
    with ExitStack() as stack:

        def start(*functions):
            logon = {"ASHOST": "127.0.0.1", "SYSNR": "00", "GWHOST": "127.0.0.1", "GWSERV": system.port}
            logon |= {"CLIENT": "001", "USER": "DEMO", "PASSWD": "demo", "LANG": "E", "DELTA": 0}
            command = [sys.executable, Path(__file__).parents[1] / "judges/sdk_server.py", sdk_directory()]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            server = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, text=True, **pipes))
            job = {"port": PORT, "logon": logon, "functions": [*DICTIONARY, *functions]}
            print(json.dumps(job), file=server.stdin, flush=True)
            assert server.stdout.readline() == "ready\n"
            is_plain = request.param == "plain"
            relay = stack.enter_context(Recorder(PORT) if is_plain else tls_proxy(PORT, certificates))
            tls = {"use_tls": 0} if is_plain else {"tls_ca_file": certificates / "ca.pem"}
            url = f"sap://ANYONE:anything@?wshost=localhost&wsport={relay.port}&client=001"
            return stack.enter_context(
                erpl.connect(url, transport="native", retries=0, timeout=60, **tls)
            ), relay

        yield start


def test_a_logon_a_call_and_an_exception(system, serve):
    def refuse(KEY):
        raise erpl.FunctionError(KEY)

    system.add_function("Z_REFUSE", refuse, imports={"KEY": "CHAR(30)"})
    sap, _ = serve("STFC_CONNECTION", "Z_REFUSE")
    with sap.session() as session:
        with pytest.raises(erpl.FunctionError) as raised:
            session.call("Z_REFUSE", KEY="NOT_FOUND")
        assert raised.value.sap_key == "NOT_FOUND"
        assert session.call("STFC_CONNECTION", REQUTEXT="Grüße 東")["ECHOTEXT"] == "Grüße 東"
    with pytest.raises(erpl.Error, match="RFC_NOT_FOUND"):
        sap.call("RFC_READ_TABLE", QUERY_TABLE="T000")


def test_random_calls_with_every_type(system, serve):
    calls = list(map(RandomCall.of_seed, range(100)))
    seen = [call.add_to(system) for call in calls]
    sap, _ = serve(*(call.name for call in calls))
    with sap.session() as session:
        for call, inputs in zip(calls, seen, strict=True):
            result = session.call(call.name, **call.inputs)
            assert exactly(inputs) == exactly([call.inputs]), call.name
            assert exactly(result) == exactly(as_the_sdk_returns(call)), call.name


@pytest.mark.parametrize("route", ["data", "et_data"])
def test_100_000_rows_that_sap_s_code_has_compressed(system, serve, route):
    sap, relay = serve("RFC_READ_TABLE")
    columns = ["PROGNAME", "R3STATE", "UDAT"]
    table = sap.read_table("REPOSRC", columns=columns, max_rows=100_000, route=route)
    assert table.equals(system.rows("REPOSRC", columns, max_rows=100_000))
    replies = b"".join(
        payload for it in relay.received for opcode, payload in websocket_messages(it)[1] if opcode == 2
    )
    assert sum(tag == ("0305" if route == "data" else "3c05") for tag, _ in records(replies)) > 100
