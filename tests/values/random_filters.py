"""Random filters in every form, each with its meaning in plain Python. Nothing here uses erpl."""

import datetime
import operator
import random
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import pyarrow as pa
from random_tables import INTEGERS, PACKED, Cell, Column, Table, cell, comparable

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SUSPECT = re.compile(r"[{}|()]|left|delete|right", re.IGNORECASE)
_TEXTS = ("CHAR", "LANG", "SSTRING")
_OPPOSITES = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}

Triple = tuple[Column, str, Any]


@dataclass(frozen=True)
class Filter:
    argument: Any
    alternatives: list[list[Triple]]
    is_exact: bool = False

    def holds(self, row: dict[str, Cell]) -> bool:
        return any(
            all(self._holds(row[term[0].name].value, *term) for term in terms) for terms in self.alternatives
        )

    def _holds(self, value: Any, column: Column, symbol: str, operand: Any) -> bool:
        if symbol in _ORDERS:
            bound = _steps(column, operand)[-1] if column.type in _TEXTS else operand
            return value is not None and _ORDERS[symbol](comparable(value), comparable(bound))
        wanted = operand if isinstance(operand, list) else [operand]
        if column.type in _TEXTS and not self.is_exact:
            wanted = [meaning for text in wanted for meaning in _meanings(column, text)]
        return value in wanted if symbol in ("=", "in") else not wanted or value not in (None, *wanted)

    def unwritable_columns(self, *, is_screened: bool) -> set[str]:
        """Those with a value that a WHERE clause may be unable to spell, or that could mean two things."""
        return {
            column.name
            for terms in self.alternatives
            for column, symbol, operand in terms
            for value in (operand if isinstance(operand, list) else [operand])
            if not is_writable(column, value, is_screened=is_screened)
            or (column.type in _TEXTS and not self.is_exact and _is_ambiguous(column, symbol, value))
        }


def is_writable(column: Column, value: Any, *, is_screened: bool) -> bool:
    if isinstance(value, bytes):
        return 2 * len(value) <= 69
    if not isinstance(value, str):
        return True
    too_long = len(comparable(value.replace("'", "''"))) > 2 * 69
    odd = re.search("[\0-\x1f\ud800-\udfff]", value) or (is_screened and _SUSPECT.search(value))
    return not (too_long or odd or (column.type == "NUMC" and not value))


def _steps(column: Column, text: str) -> list[str]:
    """From a text as it is given to what SAP's screens store. No random column keeps lower case."""
    shown = re.sub("[\t\n\r]", " ", re.sub("[\0\x1b]", "", text)).strip(" ")
    quoted = re.fullmatch(r"""(["'])(.*)\1|(')(.*)""", shown)
    plain = ((quoted and (quoted[2] or quoted[4] or "").strip(" ")) or shown).replace("#*", "*")
    is_key = column.type == "LANG" and plain == "a"
    return [text, text.strip(" \t\n\r"), shown, plain, plain if is_key else plain.upper()]


def _meanings(column: Column, text: str) -> list[str]:
    steps = _steps(column, text)
    if not (number := re.fullmatch(r"(\d+)([.,]0{0,2})?", steps[-1])):
        return steps
    digits = number[1]
    lengths = [0, *(range(min(column.length, 20) + 1) if number[2] else ())]
    has_its_zeros = column.length > 10 and re.match(r"0\d", digits)
    return [
        *steps,
        *(digits.zfill(n) for n in lengths),
        *([] if has_its_zeros else [digits.zfill(column.length)]),
    ]


def _is_ambiguous(column: Column, symbol: str, text: str) -> bool:
    is_number = re.fullmatch(r"\d+([.,]0{0,2})?", _steps(column, text)[-1])
    return "*" in text or bool(is_number and symbol in _ORDERS)


def _respelled(chance: random.Random, column: Column, value: Any) -> Any:
    """A value that is no text, or the same as people write it."""
    if chance.random() < 0.6:
        return value
    if column.type == "NUMC" and value:
        return chance.choice([int(value), f"{int(value)}.0", f"'{value}\xa0"])
    if isinstance(value, datetime.date) and column.type == "DATS":
        return chance.choice([f"{value.day}.{value.month}.{value.year:04}", f"\ufeff{value} 00:00:00"])
    if column.type in (*INTEGERS, *PACKED):
        grouped = f"{Decimal(value).copy_abs():,.{column.decimals + 4}f}" + "-" * (value < 0)
        return grouped.translate(str.maketrans(",.", chance.choice([".,", ",.", " ,", "'."])))
    return value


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

    def typed(column: Column, operand: Any) -> Any:
        if isinstance(operand, list):
            return [_respelled(chance, column, item) for item in operand]
        return _respelled(chance, column, operand)

    form = chance.choice([None, None, "dict", "tuples", "tuples", "nested", "keys", "abap"])
    if form == "abap":
        usable = [column for column in usable if column.type in ("CHAR", "NUMC", *INTEGERS, *PACKED)]
    if not usable or form is None:
        return Filter(None, [[]])
    columns = chance.sample(usable, chance.randint(1, min(2, len(usable))))
    if form == "dict":
        terms = [triple(column, ["=", "in"]) for column in columns]
        return Filter({c.name.lower(): typed(c, operand) for c, _, operand in terms}, [terms])
    if form == "keys":
        return _keys(chance, table, columns)
    symbols = ["=", "!=", *_ORDERS, *([] if form == "abap" else ["in", "not in"])]
    alternatives = [[triple(c, symbols) for c in columns] for _ in range(1 if form == "tuples" else 2)]
    if form == "abap":
        texts = [" AND ".join(_abap(chance, *term) for term in terms) for terms in alternatives]
        return Filter(" or ".join(f"({text})" for text in texts), alternatives)
    spelled = [
        [(c.name, symbol, typed(c, operand)) for c, symbol, operand in terms] for terms in alternatives
    ]
    return Filter(spelled[0] if form == "tuples" else spelled, alternatives)


def _abap(chance: random.Random, column: Column, symbol: str, value: Any) -> str:
    # A fourth decimal tells 1.234 from a thousand times as much.
    text = (
        format(value, f".{column.decimals + 4}f") if column.type in PACKED else str(value).replace("'", "''")
    )
    if chance.random() < 0.3:
        return f"NOT ({column.name}{_OPPOSITES[symbol]}'{text}')"
    return f"{column.name}{symbol}'{text}'"


def _keys(chance: random.Random, table: Table, columns: list[Column]) -> Filter:
    rows = chance.choices(table.rows, k=6) if table.rows else []
    rows = [
        row for row in rows if not any(re.search("[\ud800-\udfff]", str(row[c.name].value)) for c in columns)
    ]
    keys = pa.table({column.name: [row[column.name].value for row in rows] for column in columns})
    if is_exact := chance.random() < 0.5:
        marked = [
            field.with_metadata({"sap.type": c.type}) for field, c in zip(keys.schema, columns, strict=True)
        ]
        keys = pa.table(keys.columns, schema=pa.schema(marked))
    return Filter(keys, [[(c, "=", row[c.name].value) for c in columns] for row in rows], is_exact)
