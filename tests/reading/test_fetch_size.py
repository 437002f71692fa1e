"""`fetch_size` bounds strings and blobs too, however their sizes change along the table."""

import pyarrow as pa
import pytest

import erpl

MIB = 2**20


def add(system, sap_type, values, **keywords):
    keys = [f"{number:06}" for number in range(len(values))]
    system.add_table("ZB", {"ID": keys, "V": values}, key="ID", types={"V": sap_type}, **keywords)
    return system.rows("ZB")


@pytest.mark.parametrize("modern", ["early", "late"])
@pytest.mark.parametrize("partitions", [1, 3])
@pytest.mark.parametrize(("sap_type", "unit"), [("RAWSTRING", b"\xa5"), ("STRING", "x")])
def test_large_values_after_small_ones_come_in_small_pages(
    system, modern, connect, partitions, sap_type, unit
):
    system._configure(generation=modern)
    stored = add(system, sap_type, [unit * 0] * 3100 + [unit * 65_536] * 400 + [unit] * 100)
    scan = connect(retries=0).scan_table("ZB", fetch_size="4MiB", partitions=partitions)
    batches = list(scan.batches())
    assert pa.Table.from_batches(batches).sort_by("ID").equals(stored)
    assert max(batch.nbytes for batch in batches) <= 4 * MIB
    assert scan.stats["retries"] == 0


@pytest.mark.parametrize("keywords", [{}, {"replacement_object": "ZB_V"}], ids=["unique", "not unique"])
def test_one_row_may_be_larger_than_fetch_size(system, connection, keywords):
    stored = add(system, "RAWSTRING", [b""] * 50 + [bytes(3 * MIB)] + [b"x"] * 50, **keywords)
    assert connection.read_table("ZB", fetch_size="1MiB").equals(stored)


def test_large_values_that_no_key_divides_are_refused(system, connection):
    system.add_table("ZB", {"V": [bytes(65_536)] * 200}, types={"V": "RAWSTRING"}, kind="view")
    with pytest.raises(erpl.ConfigError, match="fetch_size"):
        connection.read_table("ZB", fetch_size="4MiB")
    assert connection.read_table("ZB").num_rows == 200
