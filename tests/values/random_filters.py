"""Random filters in every form, each with its meaning in plain Python. Nothing here uses erpl."""

import operator
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from random_tables import INTEGERS, PACKED, Cell, Column, Table, cell, comparable

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SUSPECT = re.compile(r"[{}|()]|left|delete|right", re.IGNORECASE)

Triple = tuple[Column, str, Any]


@dataclass(frozen=True)
class Filter:
    argument: Any
    alternatives: list[list[Triple]]

    def holds(self, row: dict[str, Cell]) -> bool:
        return any(all(_holds(row[c.name].value, *rest) for c, *rest in terms) for terms in self.alternatives)

    def unwritable_columns(self, *, is_screened: bool) -> set[str]:
        """Those with a value that a WHERE clause may be unable to spell."""
        return {
            column.name
            for terms in self.alternatives
            for column, _, operand in terms
            for value in (operand if isinstance(operand, list) else [operand])
            if not is_writable(column, value, is_screened=is_screened)
        }


def is_writable(column: Column, value: Any, *, is_screened: bool) -> bool:
    if isinstance(value, bytes):
        return 2 * len(value) <= 69
    if not isinstance(value, str):
        return True
    too_long = len(comparable(value.replace("'", "''"))) > 2 * 69
    odd = re.search("[\0-\x1f\ud800-\udfff]", value) or (is_screened and _SUSPECT.search(value))
    return not (too_long or odd or (column.type == "NUMC" and not value))


def _holds(value: Any, symbol: str, operand: Any) -> bool:
    match symbol:
        case "=" | "in":
            return value in (operand if symbol == "in" else [operand])
        case "not in" if not operand:
            return True
        case "!=" | "not in":
            return value is not None and value not in (operand if symbol == "not in" else [operand])
    return value is not None and _ORDERS[symbol](comparable(value), comparable(operand))


def choose(chance: random.Random, table: Table) -> Filter:
    usable = [
        column
        for column in table.columns
        if column.type not in ("STRING", "RAWSTRING", "LCHR", "LRAW")
        and not any(row[column.name].is_invalid for row in table.rows)
    ]

    def value(column: Column) -> Any:
        stored = table.rows and chance.random() < 0.8
        return (chance.choice(table.rows)[column.name] if stored else cell(chance, column)).value

    def triple(column: Column, symbols: list[str]) -> Triple:
        symbol, operand = chance.choice(symbols), value(column)
        if symbol.endswith("in"):
            return column, symbol, [value(column) for _ in range(chance.choice([0, 2, 2, 9]))]
        return column, "=" if operand is None and symbol in _ORDERS else symbol, operand

    form = chance.choice([None, None, "dict", "tuples", "tuples", "nested", "keys", "abap"])
    if form == "abap":
        # ABAP text is SQL, so it tells the database's NULL from the initial value.
        plain = [c for c in usable if c.type in ("CHAR", "NUMC", *INTEGERS, *PACKED)]
        usable = [c for c in plain if all(row[c.name].given is not None for row in table.rows)]
    if not usable or form is None:
        return Filter(None, [[]])
    columns = chance.sample(usable, chance.randint(1, min(2, len(usable))))
    if form == "dict":
        terms = [triple(column, ["=", "in"]) for column in columns]
        return Filter({column.name.lower(): operand for column, _, operand in terms}, [terms])
    if form == "keys":
        return _keys(chance, table, columns)
    symbols = ["=", "!=", *_ORDERS, *([] if form == "abap" else ["in", "not in"])]
    alternatives = [[triple(c, symbols) for c in columns] for _ in range(1 if form == "tuples" else 2)]
    spell: Callable[..., Any] = _abap if form == "abap" else lambda column, *rest: (column.name, *rest)
    spelled = [[spell(*term) for term in terms] for terms in alternatives]
    if form == "abap":
        return Filter(" or ".join(f"({' AND '.join(terms)})" for terms in spelled), alternatives)
    return Filter(spelled[0] if form == "tuples" else spelled, alternatives)


def _abap(column: Column, symbol: str, value: Any) -> str:
    text = format(value, "f") if column.type in PACKED else str(value).replace("'", "''")
    return f"{column.name}{symbol}'{text}'"


def _keys(chance: random.Random, table: Table, columns: list[Column]) -> Filter:
    rows = chance.choices(table.rows, k=6) if table.rows else []
    rows = [
        row for row in rows if not any(re.search("[\ud800-\udfff]", str(row[c.name].value)) for c in columns)
    ]
    keys = pa.table({column.name: [row[column.name].value for row in rows] for column in columns})
    return Filter(keys, [[(column, "=", row[column.name].value) for column in columns] for row in rows])
