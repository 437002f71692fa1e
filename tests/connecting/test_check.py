"""`Connection.check()` and `erpl check`."""

import json
import socket

import pytest

import erpl
from erpl._cli import main

FUNCTIONS = ["DDIF_FIELDINFO_GET", "RFC_GET_FUNCTION_INTERFACE", "RFC_READ_TABLE"]


def topics(report, status):
    return [finding.topic for finding in report.findings if finding.status == status]


def test_a_working_system_is_described(system, generation, transport, connection):
    report = connection.check()
    assert report.ok
    assert report.findings[0].text.startswith(transport["transport"])
    assert "user DEMO in client 001 of system SIM, release 7" in str(report)
    assert topics(report, "note") == [
        "encryption",
        *(["GET_SORTED", "ET_DATA"] if generation == "classic" else []),
    ]
    assert {finding.topic: finding.text for finding in report.findings}["generation"] == generation


@pytest.mark.traces
@pytest.mark.parametrize("function", ["RFCPING", *FUNCTIONS])
def test_the_report_and_a_read_ask_for_the_same_authorization(system, connection, function):
    system.deny(functions=function)
    advice = f"S_RFC with ACTVT 16, RFC_TYPE FUNC and RFC_NAME {function}"
    report = connection.check()
    assert not report.ok
    assert str(report).endswith(f"Ask your Basis team for:\n  - {advice}")
    with pytest.raises(erpl.AuthorizationError, match=advice):
        connection.read_table("T000")


@pytest.mark.traces
def test_all_missing_authorizations_are_named_at_once(system, connection):
    system.deny(functions=FUNCTIONS)
    assert topics(connection.check(), "failed") == FUNCTIONS


@pytest.mark.traces
def test_tables_that_reads_can_do_without_are_notes(system, connection):
    system.deny(tables=["DD02*", "TCURX"])
    report = connection.check()
    assert report.ok
    assert topics(report, "note") == ["encryption", "table DD02L", "table DD02T", "table TCURX"]
    advice = "S_TABU_NAM with ACTVT 03 and TABLE TCURX"
    assert advice in str(report)
    with pytest.raises(erpl.AuthorizationError, match=advice):
        connection.read_table("TCURX")


@pytest.mark.traces
def test_the_right_that_spares_extracts_a_dump_is_asked_for(system, connection):
    system.deny(functions="RFC_SIMULATE_AUTH_CHECK")
    report = connection.check()
    assert report.ok
    assert "RFC_NAME RFC_SIMULATE_AUTH_CHECK" in str(report)


@pytest.mark.traces
def test_what_a_server_group_needs_is_tried_only_if_there_is_one(system, connect):
    system.deny(functions="TH_*", tables="RZLLITAB")
    assert connect().check().ok
    report = connect(server_group="parallel_generators").check()
    assert topics(report, "failed") == ["table RZLLITAB", "TH_SERVER_LIST"]
    assert "TH_WPINFO" in topics(report, "note")


def test_only_the_chosen_read_function_is_tried(system, connect):
    system.add_read_function("Z_READ_TABLE")
    system.deny(functions="RFC_READ_TABLE")
    assert connect(read_function="Z_READ_TABLE").check().ok
    assert connect(read_function="/SAPDS/RFC_READ_TABLE2").check().ok


def test_a_read_function_that_is_not_there_fails_and_is_escaped_in_html(connect):
    report = connect(read_function="<B>Z").check()
    assert topics(report, "failed") == ["<B>Z"]
    assert "&lt;B&gt;Z" in report._repr_html_()
    assert "<B>" not in report._repr_html_()


def test_a_wrong_password_ends_the_check_after_one_attempt(system, connect):
    report = connect(passwd="wrong").check()
    assert topics(report, "failed") == ["logon"]
    assert "incorrect" in report.findings[-1].text
    assert system.counters["failed_logons"] == 1


def test_hosts_stand_in_the_log_and_not_in_the_report(connect, closed_port, caplog):
    reports = [connect(gwserv=closed_port).check(), connect().check()]
    assert "connection was refused" in reports[0].findings[-1].text
    assert f"127.0.0.1:{closed_port}" in caplog.text
    words = {word.strip("'.,:") for report in reports for word in str(report).replace(":", " ").split()}
    assert not words & {"127.0.0.1", "localhost", "simulator", socket.gethostname()}


@pytest.mark.traces
def test_the_command_s_status_says_whether_all_is_well(system, capsys, monkeypatch):
    monkeypatch.setenv("ERPL_TRANSPORT", "native")
    assert main(["check", "--url", system.url]) == 0
    assert "Ready to read" in capsys.readouterr().out
    system.deny(functions="RFC_READ_TABLE")
    monkeypatch.setenv("ERPL_URL", system.url)
    assert main(["check", "--json"]) == 1
    printed = json.loads(capsys.readouterr().out)
    assert printed["ok"] is False
    assert printed["findings"][-1] == {
        "topic": "RFC_READ_TABLE",
        "status": "failed",
        "text": "not authorized. It is needed for every read.",
        "authorization": "S_RFC with ACTVT 16, RFC_TYPE FUNC and RFC_NAME RFC_READ_TABLE",
    }
