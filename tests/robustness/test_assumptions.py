"""`check()` confirms each assumption on every kind of system, and notices a system on which it does not hold."""

import re
from contextlib import closing
from pathlib import Path

import pytest
from forging import EXCEPTION, fault, replaced, rows_changed, utf16

from benchmarks.relay import Relay
from erpl._cli import main

GROUP = "parallel_generators"
LIMITS = Path(__file__).parents[2] / "docs" / "limits.md"


def assumptions(report):
    found = (it for it in report.findings if it.topic.startswith("assumption: "))
    return {finding.topic.removeprefix("assumption: "): finding for finding in found}


def with_status(report, status):
    return {name for name, finding in assumptions(report).items() if finding.status == status}


WITHOUT_SORTING = {"key order"}
WITHOUT_ET_DATA = {"lines", "floats", "decimal mark"}
COULD_DUMP = {"other clients", "clauses", "long clauses", "unknown fields", "integers"}
SYSTEMS = [
    ({"generation": "late"}, {}, set()),
    ({"generation": "early", "glue_lines": True, "strict_parentheses": True}, {}, set()),
    ({"generation": "early", "et_data": False}, {}, WITHOUT_ET_DATA),
    ({"generation": "late", "get_sorted": False}, {}, WITHOUT_SORTING),
    ({"generation": "classic", "alignment_dump": True}, {}, WITHOUT_SORTING | WITHOUT_ET_DATA | COULD_DUMP),
    ({}, {"read_function": "/SAPDS/RFC_READ_TABLE2"}, WITHOUT_SORTING | WITHOUT_ET_DATA | COULD_DUMP),
]


@pytest.mark.parametrize(("settings", "options", "untested"), SYSTEMS)
def test_all_that_can_be_tested_holds_and_takes_little(system, connect, settings, options, untested):
    system._configure(**settings)
    report = connect(server_group=GROUP, **options).check()
    assert with_status(report, "untested") == untested
    assert with_status(report, "ok") == set(assumptions(report)) - untested
    assert report.ok
    assert system.counters["calls"] < 70
    assert all(0 < call["count"] <= 100_000 for call in system.calls if call["rows"])
    assert all(
        "TABNAME" in "".join(call["where"])
        for call in system.calls
        if call["table"] == "DD02L" and call["rows"]
    )


@pytest.mark.parametrize("number_format", ["1,234.5", "1 234,5"])
def test_the_user_s_number_format_raises_no_alarm(system, number_format):
    system.add_user("DEMO", "demo", number_format=number_format)
    with system.connect() as sap:
        assert with_status(sap.check(), "untested") == {"servers"}
        assert sap.check().ok


def test_the_manual_lists_the_assumptions_under_the_report_s_names(system):
    tested = LIMITS.read_text().partition("### Tested by")[2].partition("\n### ")[0]
    with system.connect() as sap:
        assert re.findall(r"^\| `([a-z ]+)`(?: †)? \|", tested, re.MULTILINE) == list(
            assumptions(sap.check())
        )


def test_a_table_that_may_not_be_read_is_asked_for_once_and_fails_nothing(system, generation, connection):
    system.deny(tables=["DD02L", "TCURR", "T006"], functions="EM_*")
    report = connection.check()
    assert report.ok
    assert with_status(report, "ok") <= {"dictionary", "other clients", "authorization query"}
    assert assumptions(report)["amounts"].text == "not tested: not authorized for TCURR."
    further = str(report).partition("To test more, ask for:")[2]
    assert ("TABLE TCURR" in further, "EM_GET_NUMBER" in further, "DD02L" in further) == (True, True, False)
    declined = [call["table"] for call in system.calls if call["outcome"] == "NOT_AUTHORIZED"]
    assert len(declined) == len(set(declined))


def test_a_table_that_is_empty_or_of_another_shape_fails_nothing(system, generation, connection):
    system.delete("TCURR", "")
    system.add_table("T006", {"ID": ["1"], "NOTE": ["x" * 300]}, key="ID")
    report = connection.check()
    assert report.ok
    assert {"amounts", "integers", "floats"} <= with_status(report, "untested")


@pytest.mark.traces
def test_after_a_dump_nothing_more_is_tried(system, connection):
    system.inject("dump", table="DD02L")
    report = connection.check()
    assert (with_status(report, "failed"), with_status(report, "ok")) == ({"whole rows"}, {"dictionary"})
    assert system.counters["dumps"] == 1


def digits_last(rows):
    return sorted(rows, key=lambda row: re.sub(r"\d", r"~\g<0>", row.decode("utf-16-le")))


def without_key_flag(rows):
    return [row[:1052] + utf16(" ") + row[1054:] for row in rows]


def without_first(rows):
    return rows[1:]


# The assumption, a text in the requests concerned, and what becomes of their replies.
FORGERIES = [
    ("dictionary", "T000 ", rows_changed(without_key_flag, table="DFIES_TAB")),
    ("whole rows", "'DD03L' )", replaced("TRANSP", "TRANS")),
    ("lines", "", replaced("TRANSP", "transp", in_rows=False)),
    ("key order", "DD02L ", rows_changed(digits_last)),
    ("key ranges", "", rows_changed(without_first, where="AS4VERS <")),
    ("row limits", "DD02L ", rows_changed(lambda rows: rows[:2] if len(rows) == 3 else rows)),
    ("row limits", "ROWSKIPS", rows_changed(lambda rows: rows[::-1])),
    ("client flag", "USR01 ", rows_changed(lambda rows: [*rows, utf16("000") + rows[0][6:]], where="DDIC")),
    ("clauses", "", rows_changed(without_first, where="LIKE")),
    ("long clauses", "ZZ_NO", rows_changed(without_first)),
    ("field widths", "NO_DATA", replaced("000011P", "000009P")),
    ("amounts", "TCURR ", replaced("184.09000-", "184.09000")),
    ("amounts", "TCURR ", replaced("1.06250", "1.06000", in_rows=False)),
    ("integers", "T006 ", replaced(r"86\.400", "86.040", in_rows=False)),
    ("floats", "T006 ", replaced(r"\d{7}E", "E", in_rows=False)),
    ("authorization query", "IV_FM", replaced("X", "")),
    (
        "row counts",
        "IT_TABLES",
        rows_changed(lambda rows: [row[:-4] + bytes(4) for row in rows], table="IT_TABLES"),
    ),
    ("servers", "SRVNAME", replaced("DIA", "DLG")),
]
HARMLESS = {"long clauses", "unknown fields", "authorization query", "row counts", "servers"}


def assert_broken(report, name):
    finding = assumptions(report)[name]
    assert finding.text.startswith("does not hold"), report
    assert finding.status == ("note" if name in HARMLESS else "failed")
    assert "Please send this report" in str(report)


def check_through_relay(system, marker, spoil):
    with closing(Relay(system.port)) as relay:
        relay.marker, relay.change = utf16(marker), spoil
        with system.connect(gwserv=relay.port, no_compression=1, server_group=GROUP) as sap:
            return sap.check()


@pytest.mark.parametrize(("name", "marker", "spoil"), FORGERIES, ids=[forgery[0] for forgery in FORGERIES])
def test_a_system_that_answers_otherwise_is_found_out(system, name, marker, spoil):
    assert_broken(check_through_relay(system, marker, spoil), name)


def test_an_early_function_that_declines_unknown_fields_is_found_out(system):
    system._configure(generation="early")
    report = check_through_relay(system, "?".ljust(30), fault((EXCEPTION, "FIELD_NOT_VALID")))
    assert_broken(report, "unknown fields")


@pytest.mark.parametrize(
    ("name", "table", "column", "value", "cross_client"),
    [
        ("client flag", "USR01", "DCPFM", "", True),
        ("other clients", "T000", "MTEXT", "Demo", False),
        ("decimal mark", "USR01", "DCPFM", "X", False),
    ],
)
def test_a_table_that_behaves_otherwise_is_found_out(
    system, connection, name, table, column, value, cross_client
):
    rows = {"MANDT": ["000", "001"], "BNAME": ["DEMO", "DEMO"], column: [value, value]}
    system.add_table(
        table,
        rows,
        key=["MANDT", "BNAME"],
        types={"MANDT": "CLNT", "BNAME": "CHAR(12)"},
        cross_client=cross_client,
    )
    assert_broken(connection.check(), name)


def test_a_broken_assumption_does_not_keep_the_command_from_trying_a_table(system, capsys):
    system.add_table("T000", {"MANDT": ["001"]}, key="MANDT")
    assert main(["check", "--url", f"{system.url}&transport=native", "--table", "SFLIGHT"]) == 1
    assert "paging by key is exact" in capsys.readouterr().out
