"""Turns a query's conditions on one table into filters that each keep at least its rows.

Whatever is unknown here, or could mean something else to SAP's database, widens to "every row".
"""

import datetime as dt
import os
import re
import string
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from erpl._arguments import filters
from erpl._arguments.filter_types import Abap, AnyOf, Exact, Filter, Keys
from erpl._errors import FilterError
from erpl._pushdown import (
    EVERY_ROW,
    OPPOSITES,
    REPLACEMENT_CHARACTER,
    Alternatives,
    both,
    either,
    escaped,
    like,
    safe_operators,
)
from erpl._sql.expressions import INSTANT, INTEGERS, Call, Column, Constant, Expression
from erpl._sql.tables import TableUse

_NO_ROW: Alternatives = []
_OPERATORS = {"=": "in", "<>": "not in", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_MIRRORED = {"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_PATTERNS = {
    **dict.fromkeys(("prefix", "starts_with", "^@"), "{}%"),
    **dict.fromkeys(("suffix", "ends_with"), "%{}"),
    "contains": "%{}%",
}
# With these, a text can be cast to an integer whose digits it does not have: 4e2, 399.6, 4_00, 0x190 and 0b1.
_NUMBER_SIGNS = ("e", "E", ".", "#_", "x", "X", "b", "B")
_MOST_EXCLUDED_PREFIXES = 200
_FEW_TUPLES = 32


def sap_filters(use: TableUse, conditions: Sequence[Expression]) -> list[Filter]:
    """Any of the filters can be left out."""
    translator = _Translator(use)
    each = (translator.where(condition, True) for condition in conditions)
    found: list[Filter] = [Exact(_as_filter(it)) for it in each if it != EVERY_ROW]
    return found + list(_text_ranges(use, conditions))


def _as_filter(alternatives: Alternatives) -> Filter:
    """Many tuples become a table of keys, which the core can spread over several calls."""
    shapes = {tuple(it.column for it in predicates) for predicates in alternatives}
    if len(alternatives) > _FEW_TUPLES and len(shapes) == 1:
        columns = list(shapes.pop())
        if len(set(columns)) == len(columns) and all(
            it.operator == "in" and len(it.values) == 1 and it.values != [None]
            for predicates in alternatives
            for it in predicates
        ):
            return Keys(
                columns, [tuple(it.values[0] for it in predicates) for predicates in alternatives], []
            )
    return AnyOf(alternatives)


def listed_values(condition: Expression) -> tuple[str, list[Any]] | None:
    """The column and the values of a condition `column = value` or `column IN (values)`."""
    match column_first(condition):
        case Call("=" | "in", (Column(name, _), *items)) if (values := _values(items)) is not None:
            return name, values
    return None


def column_first(condition: Expression) -> Expression:
    match condition:
        case Call(name, (Constant() as value, other)) if name in _MIRRORED:
            return Call(_MIRRORED[name], (other, value))
    return condition


def _values(items: Sequence[Expression]) -> list[Any] | None:
    """Without NULL, which equals nothing."""
    constants = [it for it in items if isinstance(it, Constant)]
    return [it.value for it in constants if it.value is not None] if len(constants) == len(items) else None


class _Translator:
    def __init__(self, use: TableUse) -> None:
        self._use = use

    def where(self, condition: Expression, outcome: bool) -> Alternatives:
        """Covers the rows for which `condition` is `outcome`. A NULL is neither."""
        match column_first(condition):
            case Call("and" | "or" as connective, (first, *others)):
                join = both if (connective == "and") == outcome else either
                alternatives = self.where(first, outcome)
                for other in others:
                    alternatives = join(alternatives, self.where(other, outcome))
                return alternatives
            case Constant(bool(value), _) if value != outcome:
                return _NO_ROW
            case Call("not", (inner,)):
                return self.where(inner, not outcome)
            case Call("is null", (Column(name, _),)):
                if self._use.invalid_as_null:
                    return EVERY_ROW
                if not self._use.is_nullable(name):
                    return _NO_ROW if outcome else EVERY_ROW
                return [[filters.predicate(name, "in" if outcome else "not in", None)]]
            case Call(name, (operand, *items)) if name == "in" or name in _OPERATORS:
                operator = _OPERATORS.get(name, name)
                if values := _values(items):
                    with suppress(FilterError, OverflowError):
                        return self._compare(operand, operator if outcome else OPPOSITES[operator], values)
            case Call("~~" | "!~~" as name, (Column(column, _), Constant(str(pattern), _))):
                if outcome == (name == "~~"):
                    # SAP counts a character beyond U+FFFF as two, so its `_` is not DuckDB's.
                    return self._like(column, re.sub("[%_]+", "%", pattern.replace("#", "##")))
            case Call(name, (Column(column, _), Constant(str(text), _))) if name in _PATTERNS and outcome:
                return self._like(column, _PATTERNS[name].format(escaped(text)))
        return EVERY_ROW

    def _compare(self, operand: Expression, operator: str, values: list[Any]) -> Alternatives:
        match operand:
            case Column(name, "VARCHAR"):
                return self._compare_text(name, operator, values)
            case Column(name, _) if operator in safe_operators(self._use.fields[name]):
                return [[filters.predicate(name, operator, values if "in" in operator else values[0])]]
            case Call("cast" | "try_cast", (Column(name, "VARCHAR"),), kind) if kind in INTEGERS:
                if operator == "in":
                    return self._any_like(
                        name, [*(f"%{abs(it)}%" for it in values), *map("%{}%".format, _NUMBER_SIGNS)]
                    )
            case Call("cast", (Column(_, "DATE") as column,), kind) if kind in ("TIMESTAMP", INSTANT):
                return self._compare_periods(
                    column, operator, [(it.date(), it.date()) for it in values], values
                )
            case Call("cast", (Column(_, own) as column,), kind) if _is_widening(own, kind):
                return self._compare(column, operator, values)
            case Call("year", (Column(_, "DATE") as column,)) if all(1 <= it <= 9999 for it in values):
                years = [(dt.date(it, 1, 1), dt.date(it, 12, 31)) for it in values]
                return self._compare_periods(column, operator, years, [])
            case Call("left", (Column(name, _), Constant(int(count), _))) if count > 0 and operator == "in":
                return self._any_like(name, [escaped(it) + "%" for it in values])
            case Call("substr" | "substring", (column, Constant(1, _), count)):
                return self._compare(Call("left", (column, count)), operator, values)
        return EVERY_ROW

    def _compare_text(self, name: str, operator: str, values: list[str]) -> Alternatives:
        if operator not in safe_operators(self._use.fields[name]) or REPLACEMENT_CHARACTER in "".join(values):
            return EVERY_ROW
        length = self._use.length(name)
        possible = [it for it in values if len(it) <= length and not it.endswith(" ")]
        if self._use.sap_type(name) != "NUMC":
            return (
                [[filters.predicate(name, operator, possible)]] if possible or operator == "in" else EVERY_ROW
            )
        # SAP would pad a short value with zeros.
        whole = [it for it in possible if len(it) == length]
        exact = [[filters.predicate(name, operator, whole)]] if whole else _NO_ROW
        if operator == "not in":
            return exact or EVERY_ROW
        return either(exact, self._any_like(name, [escaped(it) + "%" for it in possible if len(it) < length]))

    def _compare_periods(
        self,
        column: Column,
        operator: str,
        periods: list[tuple[dt.date, dt.date]],
        moments: list[dt.datetime],
    ) -> Alternatives:
        """Compares a date with the periods in which the values lie. `moments` are those values, for days."""
        first, last = periods[0]
        if operator == "in":
            ranges = (
                both(self._compare(column, ">=", [first]), self._compare(column, "<=", [last]))
                for first, last in periods
            )
            found = _NO_ROW
            for alternatives in ranges:
                found = either(found, alternatives)
            return found
        if moments and moments[0].time() != dt.time():
            operator = {"<": "<=", ">=": ">"}.get(operator, operator)
        if operator == "not in":
            return EVERY_ROW
        return self._compare(column, operator, [first if operator in ("<", ">=") else last])

    def _any_like(self, name: str, patterns: list[str]) -> Alternatives:
        each = [self._like(name, pattern) for pattern in patterns]
        return EVERY_ROW if EVERY_ROW in each else [it for alternatives in each for it in alternatives]

    def _like(self, name: str, pattern: str) -> Alternatives:
        return like(self._use.fields[name], pattern) if pattern.strip("% ") else EVERY_ROW


def _is_widening(source: str, target: str) -> bool:
    """Whether a cast between these types keeps the value of every exact number that it accepts."""
    scales = [
        0
        if kind in INTEGERS
        else int(found[1])
        if (found := re.fullmatch(r"DECIMAL\(\d+,(\d+)\)", kind))
        else None
        for kind in (source, target)
    ]
    return scales[0] is not None and scales[1] is not None and scales[0] <= scales[1]


def _text_ranges(use: TableUse, conditions: Sequence[Expression]) -> Iterator[Filter]:
    """SAP's database may sort texts differently, so a range is sent as the prefixes that lie outside it.

    `GJAHR >= '2025'` excludes those that start with 0, 1, 200, 201, and 2020 to 2024.
    """
    lows: dict[str, str] = {}
    highs: dict[str, str] = {}
    for condition in conditions:
        match column_first(condition):
            case Call("<" | "<=" | ">" | ">=" as operator, (Column(name, _), Constant(str(bound), _))):
                if "like" in safe_operators(use.fields[name]):
                    bounds, tightest = (highs, min) if "<" in operator else (lows, max)
                    bounds[name] = tightest(bound, bounds.get(name, bound))
                    if "=" not in operator and len(bound) == use.length(name) and bound.isalnum():
                        yield Exact(AnyOf([[filters.predicate(name, "not in", bound)]]))
    for name in {**lows, **highs}:
        low, high = (re.split("[^0-9A-Z]", it.get(name, ""))[0][: use.length(name)] for it in (lows, highs))
        shared = os.path.commonprefix([low, high])  # noqa: RUF071
        outside = [
            bound[:at] + other
            for at in range(len(shared), max(len(low), len(high)))
            for bound, is_low in ((low, True), (high, False))
            if at < len(bound)
            for other in (string.digits if bound[at].isdigit() else string.digits + string.ascii_uppercase)
            if (other < bound[at] if is_low else other > bound[at])
        ]
        if shared:
            yield Exact(AnyOf(like(use.fields[name], shared + "%")))
        if outside:
            terms = (f"{name} NOT LIKE '{prefix}%'" for prefix in outside[:_MOST_EXCLUDED_PREFIXES])
            yield Exact(Abap(" AND ".join(terms)))
