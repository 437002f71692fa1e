"""The command `erpl verify`."""

import json
import shutil
from pathlib import Path

import pyarrow as pa
from lake import add_items, half_finished
from orders import Orders


def test_it_checks_the_table_and_not_the_last_window(system, command, tmp_path):
    orders = Orders(system)
    orders.extract(tmp_path, run="a")
    orders.change(3)
    orders.extract(tmp_path, run="b")
    assert command("verify", "zorders")[:2] == (0, "2 runs of ZORDERS and SAP hold the same 100 rows.\n")
    orders.write(5, TEXT="unstamped")
    orders.write(200)
    orders.delete(7)
    status, output, _ = command("verify", "ZORDERS")
    assert (status, output.splitlines()[2:]) == (
        3,
        [
            "  ID = '0005': TEXT is 'old' in the extract and 'unstamped' in SAP",
            "  ID = '0007': 1 row only in the extract",
            "  ID = '0200': 1 row only in SAP",
        ],
    )
    (first,) = json.loads(command("verify", "ZORDERS", "--json", "--show", "1")[1])["differences"]
    assert (first["key"], first["columns"]) == (
        {"ID": "0005"},
        {"TEXT": {"extract": "old", "sap": "unstamped"}},
    )
    status, output, _ = command("verify", "ZORDERS", "--run", "b")
    assert (status, "Not checked: all rows but those with ERDAT from 2024-" in output) == (0, True)


def test_it_takes_several_tables_and_one_failure_stops_no_other(command):
    command("extract", "T000 SFLIGHT")
    assert command("verify", "T000 SFLIGHT")[0] == 0
    status, output, _ = command("verify", "T000 MARA SFLIGHT", "--json")
    results = [json.loads(line) for line in output.splitlines()]
    assert (status, [result["equal"] for result in results]) == (2, [True, None, True])
    assert "no finished run of MARA. Check the names, or sync or extract" in results[1]["error"]


def test_it_reads_with_the_selection_of_the_run(command):
    flags = ["--columns", "BELNR,CPUTM", "--filter", "BUKRS = '1000'", "--watermark", "CPUDT,CPUTM"]
    report = json.loads(command("extract", "BKPF", *flags, "--since", "2025-07-01", "--json")[1])["BKPF"]
    assert 0 < report["rows"] < 10_000
    status, output, _ = command("verify", "bkpf", "--partitions", "3")
    assert (status, output.splitlines()) == (
        0,
        [
            f"Run {report['run']} of BKPF and SAP hold the same {report['rows']:,} rows.",
            "Not checked: the rows outside the extract's filter.",
            "Not checked: all rows but those with CPUDT from 2025-07-01T00:00:00, or with no stamp.",
        ],
    )


def test_it_finds_a_filter_that_no_flag_could_give(system, connection, command, tmp_path):
    connection.extract("ZITEMS", tmp_path, filter=add_items(system).select(["DOC", "POS"])[:5])
    connection.extract("SFLIGHT", tmp_path, filter=pa.table({"CONNID": [400]}))
    assert command("verify", "ZITEMS SFLIGHT")[0] == 0


def test_without_the_key_it_shows_whole_rows(system, command):
    add_items(system)
    command("extract", "ZITEMS", "--columns", "AMOUNT")
    system.upsert("ZITEMS", [{"DOC": "D00000", "POS": "001", "AMOUNT": "7.77"}])
    status, output, _ = command("verify", "ZITEMS")
    in_the_extract, in_sap = output.split("1 only in")[1:]
    assert (status, "-463.25" in in_the_extract, "7.77" in in_sap) == (3, True, True)
    result = json.loads(command("verify", "ZITEMS", "--json")[1])
    assert result["sap"] == {"rows": 1000, "unmatched": 1, "examples": [{"AMOUNT": "7.77"}]}


def test_it_reports_an_unfinished_run_a_stray_file_and_a_damaged_one(system, command, tmp_path):
    add_items(system)
    half_finished(system, tmp_path, run="a")
    status, _, errors = command("verify", "ZITEMS", "--run", "a")
    assert (status, 'no finished run "a" of ZITEMS' in errors) == (2, True)
    file = Path(json.loads(command("extract", "ZITEMS", "--json")[1])["ZITEMS"]["files"][0])
    stray = shutil.copy(file, file.with_name("twice.parquet"))
    status, output, _ = command("verify", "ZITEMS")
    assert (status, f"{stray} is no file of its run" in output) == (3, True)
    file.write_bytes(bytes(file.stat().st_size))
    status, _, errors = command("verify", "ZITEMS")
    assert (status, f"{file} is damaged" in errors) == (2, True)
