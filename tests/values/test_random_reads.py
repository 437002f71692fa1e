"""Any read of any table gives the stored rows that its filter selects, or an error that this read must allow.

`SEEDS=1000:5000 pytest tests/values/test_random_reads.py` tries other seeds.
"""

import datetime
import os
import random
import re
import warnings
from decimal import Decimal

import random_filters
import random_tables
from random_tables import INTEGERS, PACKED

import erpl

SEEDS = range(*map(int, os.environ.get("SEEDS", "0:120").split(":")))
WIDE_FUNCTION = "/SAPDS/RFC_READ_TABLE2"


class Read:
    """One random read, and what the documentation promises for it."""

    def __init__(self, chance, generation):
        self.function = WIDE_FUNCTION if chance.random() < 0.1 else "RFC_READ_TABLE"
        self.is_classic = generation == "classic" or self.function == WIDE_FUNCTION
        strings = chance.random() < (0.05 if self.is_classic else 0.5) and self.function != WIDE_FUNCTION
        self.table = table = random_tables.table(chance, with_strings=strings)
        self.filter = random_filters.choose(chance, table)
        self.rows = [row for row in table.rows if self.filter.holds(row)]
        self.columns = chance.sample(table.columns, chance.randint(1, len(table.columns)))
        self.is_sorted = not (self.is_classic or table.is_view)
        self.keywords = {
            "columns": [column.name for column in self.columns],
            "filter": self.filter.argument,
            "package_size": chance.choice([None, 1, 2, 3, 10]),
            "partitions": chance.choice([1, 1, 2, 5]),
            "max_rows": chance.choice([None, None, None, 1, 6]),
            "paging": "offsets" if self.is_sorted and chance.random() < 0.15 else "auto",
            "on_invalid": chance.choice(["raise", "null"]),
        }

    def is_lost(self, column, cell):
        longest = 0 if self.is_classic else 127
        return cell.is_invalid or (column.type in ("RAW", "LRAW") and column.length > longest)

    def overflows(self, column, cell):
        is_number = column.type in (*INTEGERS, *PACKED)
        text = cell.given or format(0, f".{column.decimals}f")
        return self.is_classic and is_number and len(text) > column.length

    def has_plain_key(self):
        """Whether each row can be told from the others, and with max_rows also be asked for."""
        cells = [(column, row[column.name]) for column in self.table.key for row in self.rows]
        if self.table.is_view or any(
            column.type == "RAW" or self.overflows(column, cell) or "\ud83d" in str(cell.value)
            for column, cell in cells
        ):
            return False
        return self.keywords["max_rows"] is None or all(
            random_filters.is_writable(column, cell.value, is_screened=True)
            and cell.value not in (None, "", datetime.time.max)
            for column, cell in cells
        )

    def may_be_lost(self, column, cell):
        may_be_rounded = self.is_classic and column.type.startswith(("FLTP", "DECFLOAT"))
        return (
            self.is_lost(column, cell)
            or may_be_rounded
            or (self.overflows(column, cell) and not self.has_plain_key())
        )

    def may_be_too_wide(self):
        if not self.is_classic or self.function == WIDE_FUNCTION:
            return False
        key = sum(column.length for column in self.table.key)
        others = [c.length + 5 * (c.type in ("LCHR", "LRAW")) for c in self.columns if not c.is_key]
        joinable = (
            self.has_plain_key() and not self.table.is_view and all(c.type != "RAW" for c in self.table.key)
        )
        return key + (max(others, default=0) if joinable else sum(others)) > 512

    def allows(self, error):
        if isinstance(error, erpl.ServerError):
            return self.is_classic and any(c.type in random_tables.STRING_TYPES for c in self.table.columns)
        if isinstance(error, erpl.FilterError):
            unwritable = self.filter.unwritable_columns(is_screened=not self.is_classic)
            return error.column in unwritable or (bool(unwritable) and "surrogate" in str(error))
        if not isinstance(error, erpl.DataError) or error.raw is None:
            return isinstance(error, erpl.DataError) and self.may_be_too_wide()
        column = next(column for column in self.columns if column.name == error.column)
        lost = any(self.may_be_lost(column, row[column.name]) for row in self.rows)
        return lost and self.keywords["on_invalid"] == "raise"

    def shows(self, column, cell, got, warned):
        """Whether `got` is the cell's value, or differs from it in a documented way and with a warning."""
        value = cell.value
        if self.is_lost(column, cell) or (got is None and self.may_be_lost(column, cell)):
            return got is None and warned and self.keywords["on_invalid"] == "null"
        if column.type.startswith("DECFLOAT"):
            got = Decimal(got)
        if isinstance(value, str) and "\ud83d" in value:
            return warned and got == value.replace("\ud83d", "\ufffd")
        return got == value and (warned or value != datetime.time.max)

    def check(self, result, messages):
        assert result.column_names == self.keywords["columns"]
        limit = self.keywords["max_rows"]
        assert result.num_rows == len(self.rows[:limit])
        warned = set(re.findall(r"ZT-(\w+):", " ".join(messages)))

        def fits(got, row):
            return all(self.shows(c, row[c.name], got[c.name], c.name in warned) for c in self.columns)

        returned = result.to_pylist()
        if self.is_sorted and (limit is None or self.keywords["partitions"] == 1):
            for got, row in zip(returned, self.rows, strict=False):
                assert fits(got, row), (got, row)
        else:
            candidates = [[at for at, row in enumerate(self.rows) if fits(got, row)] for got in returned]
            taken = {}
            for index, got in enumerate(returned):
                assert pair(index, candidates, taken, set()), got


def pair(index, candidates, taken, tried):
    """Finds a stored row of its own for a returned one, moving earlier pairs aside where it must."""
    for at in sorted(candidates[index], key=taken.__contains__):
        if at not in tried:
            tried.add(at)
            if at not in taken or pair(taken[at], candidates, taken, tried):
                taken[at] = index
                return True
    return False


def test_a_read_gives_the_stored_rows_or_an_error_that_it_must_allow(system, generation, transport):
    with_rows = 0
    for seed in SEEDS:
        chance = random.Random(f"{generation} {seed}")
        read = Read(chance, generation)
        read.table.add_to(system, "ZT")
        system.add_user("DEMO", "demo", number_format=chance.choice(["1.234,5", "1,234.5", "1 234,5"]))
        system._configure(glue_lines=chance.random() < 0.5, strict_parentheses=chance.random() < 0.5)
        try:
            with_rows += attempt(read, system.connect(**transport, read_function=read.function))
            assert (system.counters["dumps"], system.counters["audit_events"]) == (0, 0)
        except Exception as failure:
            failure.add_note(f"Seed {seed}: {read.function}, {read.keywords!r}, {read.table.columns}")
            raise
    assert with_rows > 0.3 * len(SEEDS)


def attempt(read, connection):
    """Whether rows came."""
    with connection, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = connection.read_table("ZT", **read.keywords)
        except erpl.Error as error:
            if not read.allows(error):
                raise
            return False
    read.check(result, [str(warning.message) for warning in caught])
    return result.num_rows > 0
