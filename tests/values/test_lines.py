"""ET_DATA is decoded as it arrives, before the end of the reply can say anything about it."""

import subprocess
import sys
from decimal import Decimal

import pytest


@pytest.mark.parametrize("columns", [["ID", "S"], ["S"]])
def test_a_delimiter_at_the_end_of_a_long_reply_costs_one_more_call(system, modern, connection, columns):
    texts = ["^", "~", "|", *(f"{row:0100}" for row in range(5000)), "`", ""]
    key = "ID" if "ID" in columns else "S"
    system.add_table("ZT", {"ID": range(len(texts)), "S": texts}, key=key, types={"S": "SSTRING(100)"})
    scan = connection.scan_table("ZT", columns=columns, partitions=1)
    system.reset_counters()
    assert sorted(text for batch in scan.batches() for text in batch["S"].to_pylist()) == sorted(texts)
    assert [call["delimiter"] for call in system.calls if call["table"] == "ZT" and call["delimiter"]] == [
        "`",
        "¦",
    ]


def test_columns_that_change_places_during_a_read_keep_their_values(system, connection):
    system._configure(generation="early")
    rows, types = (
        {"ID": [1, 2, 3], "A": ["a1", "a2", "a3"], "B": ["b1", "b2", "b3"]},
        {"A": "STRING", "B": "STRING"},
    )
    system.add_table("ZT", rows, key="ID", types=types)

    def swap(call):
        if call["table"] == "ZT" and call["et_data"]:
            system.add_table("ZT", {name: rows[name] for name in ("ID", "B", "A")}, key="ID", types=types)

    system._before_read(swap)
    assert connection.read_table("ZT").to_pydict() == rows


def test_a_page_of_chinese_text_fits_fetch_size(system, connection):
    texts = dict.fromkeys("ABCD", ["中" * 250] * 3000)
    system.add_table("ZT", {"ID": range(3000), **texts}, key="ID", types=dict.fromkeys(texts, "CHAR(250)"))
    for fetch_size in (1_100_000, 2_200_000, 3_200_000):
        assert (
            max(batch.nbytes for batch in connection.scan_table("ZT", fetch_size=fetch_size).batches())
            <= fetch_size
        )


@pytest.mark.skipif(sys.platform != "linux", reason="counts the mappings that Linux lists")
def test_small_results_keep_no_memory_mapping_each(system):
    amounts = {f"A{column}": [Decimal("1.00")] for column in range(60)}
    system.add_table("ZT", {"ID": [1], "F": [1.5], **amounts}, key="ID")
    script = f"""
import erpl
sap = erpl.connect({system.url!r}, transport="native")
kept = [sap.read_table("ZT") for _ in range(50)]
print(len(open("/proc/self/maps").readlines()))
"""
    assert int(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout) < 1500
