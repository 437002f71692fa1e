"""`erpl check --table` proves paging by key on a system, or says that it does not hold."""

import json

import pytest

from erpl._cli import main


@pytest.fixture
def check(system, capsys):
    def check(table, *flags):
        status = main(
            ["check", "--url", f"{system.url}&transport=native", "--json", "--table", table, *flags]
        )
        findings = json.loads(capsys.readouterr().out)["findings"]
        return status, " ".join(
            finding["text"] for finding in findings if finding["topic"] == f"table {table}"
        )

    return check


def test_a_sample_is_the_same_both_ways(system, generation, check):
    status, text = check("BKPF", "--rows", "5000")
    assert (status, "paging by key is exact" in text, "rows a second" in text) == (0, True, True)
    assert sum("BELNR >" in "".join(call["where"]) for call in system.calls) >= 10
    assert system.rows("BKPF")["BELNR"][0].as_py() not in text


def test_a_system_whose_where_loses_rows_fails(system, check):
    system.add_table("ZK", {"K": [f"{number:03}" for number in range(100)]}, key="K")

    def hide_a_row_from_where_clauses(call):
        system.delete("ZK", "K = '050'") if call["where"] else system.upsert("ZK", {"K": ["050"]})

    system._before_read(hide_a_row_from_where_clauses)
    status, text = check("ZK")
    assert (status, "NOT exact: of 100 rows it lost 1, and it added 0" in text) == (1, True)


def test_a_table_that_is_being_written_is_no_failure(system, check):
    system.add_table("ZK", {"K": range(100)}, key="K")
    system._before_read(lambda _: system.upsert("ZK", {"K": [100 + system.counters["calls"]]}))
    assert check("ZK") == (0, "changed between the reads, so they cannot be compared. Try at a quiet time.")


def test_a_table_that_may_not_be_read_names_the_authorization(system, check):
    system.deny(tables="MARA")
    status, text = check("MARA")
    assert (status, "S_TABU_NAM" in text) == (1, True)
