"""Rows, columns and keys of any width."""

import pytest

import erpl
from erpl.testing import assert_same_rows


def add(system, widths, *, keys=1, **options):
    """Three rows that fill columns of these widths."""
    columns = {
        f"C{at}": [f"{row}{at}".ljust(width, "x") for row in range(3)] for at, width in enumerate(widths)
    }
    types = {name: f"CHAR({width})" for name, width in zip(columns, widths, strict=True)}
    system.add_table("ZW", columns, key=list(columns)[:keys], types=types, **options)
    return system.rows("ZW")


@pytest.mark.parametrize(
    ("widths", "keys"),
    [([2, 255, 255], 1), ([3, 255, 255], 1), ([9, 255, 255, 255], 1), ([225, 225, 62, 60, 30], 2)],
)
def test_every_column_of_a_wide_row_comes(system, generation, connection, widths, keys):
    stored = add(system, widths, keys=keys)
    assert_same_rows(connection.read_table("ZW", package_size=2), stored)


@pytest.mark.parametrize("table", ["ACDOCA", "ZWIDE_BSEG"])
def test_hundreds_of_columns_come_under_a_limit_that_costs_little(system, generation, connection, table):
    rows = connection.read_table(table, max_rows=10)
    assert system.counters["rows_delivered"] < (250 if generation == "classic" else 20)
    key = [field.name for field in rows.schema if field.metadata[b"sap.key"] == b"true"]
    stored = system.rows(table, key)
    assert erpl.compare(rows.select(key), stored).only_left.num_rows == 0
    first = system.rows(table, max_rows=30)
    assert_same_rows(connection.read_table(table, filter=first.select(key), fetch_size="1MiB"), first)


@pytest.mark.parametrize(
    ("widths", "options"),
    [([2, 513], {}), ([225, 225, 100], {"keys": 2}), ([2, 300, 300], {"kind": "view"})],
    ids=["one wide column", "no room beside the key", "no unique key"],
)
def test_what_no_row_of_512_holds_needs_et_data_or_a_wider_function(
    system, generation, connect, widths, options
):
    stored = add(system, widths, **options)
    if generation == "classic":
        with pytest.raises(erpl.DataError, match="/SAPDS/RFC_READ_TABLE2"):
            connect().read_table("ZW")
    else:
        assert_same_rows(connect().read_table("ZW"), stored)
    assert_same_rows(connect(read_function="/SAPDS/RFC_READ_TABLE2").read_table("ZW"), stored)


def test_a_long_text_is_read_with_its_length_column(system, modern, connection):
    row = {"ID": "1", "LEN": "900", "TEXT": "y" * 900}
    system.add_table("ZL", [row], key="ID", types={"LEN": "INT2", "TEXT": "LCHR(1000)"})
    assert connection.read_table("ZL", columns=["TEXT"]).to_pydict() == {"TEXT": ["y" * 900]}
