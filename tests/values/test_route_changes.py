"""A value is the same through DATA and ET_DATA, also where the route changes between the pages of one read."""

import datetime
import random
import time
import warnings

import pytest
import random_tables
from random_tables import Column, Table

from erpl._arguments import read as read_arguments

SHAPES = [
    *[
        ("CHAR", 1),
        ("CHAR", 12),
        ("CHAR", 90),
        ("NUMC", 10),
        ("LANG", 1),
        ("ACCP", 6),
        ("DATS", 8),
        ("TIMS", 6),
    ],
    *[("INT1", 3), ("INT2", 5), ("INT4", 10), ("INT8", 19)],
]
# The early generation cannot send these exactly through DATA.
PACKED = [("CURR", 13, 2), ("QUAN", 13, 3), ("DEC", 15, 0), ("DEC", 21, 7), ("DEC", 31, 14), ("DEC", 3, 2)]
FORMATS = ["1.234,5", "1,234.5", "1 234,5"]


@pytest.fixture(autouse=True)
def _no_read_is_short(monkeypatch):
    monkeypatch.setattr(read_arguments, "SHORT_READ", datetime.timedelta(0))


def make_table(chance, shapes, is_valid):
    """The second key column has a random type, and keys from both routes become bounds."""
    key = [Column("K0", "NUMC", 2, is_key=True), Column("K1", *chance.choice(shapes), is_key=True)]
    columns = key + [Column(f"C{index}", *shape) for index, shape in enumerate(shapes)]
    columns += [Column("L", "INT2", 5), Column("LONG", "LCHR", 100)]

    def cell(column):
        while True:
            cell = random_tables.cell(chance, column, 0 if column.is_key else 0.3)
            is_flawed = cell.is_invalid or "\ud83d" in str(cell.value)
            # A number that DATA cuts would move every read to ET_DATA.
            is_cut = column.type in random_tables.INTEGERS and len(cell.given) > column.length
            is_cut |= (column.length, column.decimals) == (21, 7) and cell.value < 0
            if not is_cut and not (is_flawed and (is_valid or column.is_key)):
                return cell

    rows = [{column.name: cell(column) for column in columns} for _ in range(120)]
    for number, row in enumerate(rows):
        row["K0"] = random_tables.Cell(*[f"{number // 3:02}"] * 2)
    by_key = {tuple(column.order(row[column.name]) for column in key): row for row in rows}
    return Table(columns, [by_key[key] for key in sorted(by_key)], False, False)


def read(system, connection, **keywords):
    """The rows, the warnings, and the routes of the pages."""
    system.reset_counters()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        rows = connection.read_table("ZT", package_size=2, on_invalid="null", **keywords)
    routes = {call["et_data"] for call in system.calls if call["table"] == "ZT" and call["count"] == 2}
    return rows, sorted(str(warning.message) for warning in caught), routes


@pytest.mark.parametrize("seed", [0, 5, *(pytest.param(it, marks=pytest.mark.heavy) for it in range(1, 5))])
@pytest.mark.parametrize("generation", ["early", "late"])
def test_no_value_tells_which_route_it_took(system, connect, generation, seed):
    chance, is_valid = random.Random(f"{generation} {seed}"), seed < 4
    table = make_table(chance, SHAPES + PACKED * (generation == "late"), is_valid)
    table.add_to(system, "ZT")
    system._configure(generation=generation)
    system.add_user("DEMO", "demo", number_format=FORMATS[seed % 3])
    connection = connect()
    texts = [column.name for column in table.columns if column.type in ("CHAR", "NUMC", "DATS", "TIMS")]
    form = [{}, {"as_text": texts}, {"time_as": "string"}, {"partitions": 3}][seed % 4]

    *through_data, routes = read(system, connection, route="data", **form)
    assert routes == {False}
    if "as_text" not in form and "time_as" not in form and is_valid:
        stored = [{name: cell.value for name, cell in row.items()} for row in table.rows]
        assert through_data[0].to_pylist() == stored
    assert read(system, connection, route="et_data", **form) == (*through_data, {True})
    system._before_read(lambda call: call["et_data"] or time.sleep(0.001))
    assert read(system, connection, **form) == (*through_data, {False, True})
