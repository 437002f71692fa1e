"""Whatever SAP, the SDK or the operating system say of a failure, the report can be forwarded."""

import itertools
import json
import re
import socket
from contextlib import closing

import pytest
from forging import DUMP, EXCEPTION, MESSAGE, VARIABLE, fault, utf16

from benchmarks.relay import Relay, joined, records
from erpl._cli import main

SECRETS = ["sapprd01", "10.20.30.40", "/H/gate/W/Hunt3r", "Pa55word", "Walldorf"]
WORDS = " ".join(SECRETS)
FAULTS = {
    "exception": fault((VARIABLE, WORDS[:50]), (VARIABLE + 1, WORDS[-20:]), (EXCEPTION, "OPTION_NOT_VALID")),
    "refusal": fault((VARIABLE, WORDS[:50]), (EXCEPTION, "NOT_AUTHORIZED")),
    "dump": fault((DUMP, "DBIF_RSQL_SQL_ERROR"), (MESSAGE, WORDS)),
    "missing right": fault((DUMP, "RFC_NO_AUTHORITY"), (MESSAGE, WORDS)),
    "message": fault((MESSAGE, WORDS)),
    "odd key": fault((EXCEPTION, SECRETS[0])),
}


@pytest.fixture
def relay(system):
    with closing(Relay(system.port)) as relay:
        yield relay


def assert_discreet(*texts):
    text = " ".join(texts)
    assert not [
        word for word in [*SECRETS, "simulator", "parallel_generators"] if word.lower() in text.lower()
    ], text
    assert not re.search(rf"\d+\.\d+\.\d+\.\d+|/H/|\blocalhost\b|\b{re.escape(socket.gethostname())}\b", text)


def shown(report):
    return str(report), report._repr_html_(), json.dumps(report._plain())


def failing_after(good, fault):
    replies = itertools.count()
    return lambda reply: reply.frames(reply.message) if next(replies) < good else fault(reply)


def test_sap_s_words_stay_out_whichever_call_fails(system, relay, capsys, caplog):
    """The first calls each have code of their own, and meet every fault. The probes share theirs."""
    options = "&transport=native&retries=0&server_group=parallel_generators"
    url = system.url.replace(f"gwserv={system.port}", f"gwserv={relay.port}") + options
    command = ["check", "--url", url, "--json", "--table", "T000"]
    assert main(command) == 0
    calls = system.counters["calls"]
    later = zip(range(16, calls + 1), itertools.cycle(FAULTS))
    for good, kind in [*itertools.product(range(1, 16), FAULTS), *later]:
        relay.change = failing_after(good, FAULTS[kind])
        main(command)
        assert_discreet(capsys.readouterr().out)
    assert SECRETS[0] in caplog.text


@pytest.mark.parametrize(
    "marker", ["DDIF_FIELDINFO_GET", "RFC_GET_FUNCTION_INTERFACE", "QUERY_TABLE", "UKURS"]
)
def test_sap_s_words_stay_out_on_both_transports(connect, relay, marker, caplog):
    relay.marker, relay.change = utf16(marker), FAULTS["message"]
    report = connect(gwserv=relay.port, retries=0).check()
    assert not report.ok
    assert_discreet(*shown(report))
    assert WORDS in caplog.text


def test_the_words_of_a_refused_logon_stay_out(connect, relay, caplog):
    def reworded(reply):
        found = [[tag, WORDS.encode() if tag == MESSAGE else value] for tag, value in records(reply.message)]
        return reply.frames(joined(found))

    relay.change = reworded
    report = connect(gwserv=relay.port, passwd=SECRETS[3]).check()
    assert "SAP refused the logon" in report.findings[-1].text
    assert_discreet(*shown(report))
    assert SECRETS[0] in caplog.text


@pytest.mark.parametrize("trouble", ["route denied", "server down", "server group"])
def test_the_words_of_the_network_stay_out(system, connect, trouble, caplog):
    router = f"/H/127.0.0.1/S/{system._add_router(password='Hunt3r')}"
    options = {
        "route denied": {"saprouter": f"{router}/W/Pa55word"},
        "server down": {"saprouter": f"{router}/W/Hunt3r"},
        "server group": {"server_group": "parallel"},
    }[trouble]
    if trouble == "server down":
        system._stop_server(system._servers[0]["name"])
    report = connect(**options, connect_timeout=2).check()
    assert not report.ok
    assert_discreet(*shown(report))
    assert re.search("127.0.0.1|parallel_generators", caplog.text)


def test_a_working_system_s_report_has_its_versions_and_none_of_its_values(system, connection):
    report = connection.check()
    assert_discreet(*shown(report))
    texts = {finding.topic: finding.text for finding in report.findings}
    assert re.fullmatch(r"erpl \S+, pyarrow \S+, CPython \S+, \w+ \w+", texts["versions"])
    assert texts["generation"] == "late"
    stored = [system.rows(table, column)[0] for table, column in [("TCURR", "UKURS"), ("T006", "DIMID")]]
    assert not [value for values in stored for value in values.to_pylist() if str(value) in str(report)]
