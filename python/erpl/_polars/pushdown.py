"""Turns a Polars predicate into filters that keep at least its rows. Polars then applies the predicate itself.

Whatever is unknown here, or could mean something else to SAP's database, widens to "every row". The core refuses
a value that SAP would not compare as Polars does, and that filter is then left out.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

import polars as pl
import pyarrow as pa

from erpl._arguments import filters
from erpl._arguments.filter_types import AnyOf, Exact, Filter
from erpl._arguments.read import ReadOptions
from erpl._errors import FilterError
from erpl._pushdown import (
    EQUALITY,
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

Node: TypeAlias = Mapping[str, Any]

_OPERATORS = {"Eq": "in", "NotEq": "not in", "Lt": "<", "LtEq": "<=", "Gt": ">", "GtEq": ">="}
_BOUNDS = {"Both": (">=", "<="), "Left": (">=", "<"), "Right": (">", "<="), "None": (">", "<")}


class Pushdown:
    """Translates predicates for a scan with this schema and these options."""

    def __init__(self, schema: pa.Schema, options: ReadOptions) -> None:
        self._invalid_as_null = options.invalid_as_null
        self._fields = {field.name: field for field in schema}

    def filters(self, predicate: pl.Expr) -> list[Filter]:
        """Filters that each keep all rows of the predicate, so that any of them can be left out."""
        try:
            tree = json.loads(predicate.meta.serialize(format="json"))
        except (pl.exceptions.PolarsError, ValueError):
            return []
        conditions = (self._where(node, True) for node in _conjuncts(tree))
        return [Exact(AnyOf(alternatives)) for alternatives in conditions if alternatives != EVERY_ROW]

    def _where(self, node: Node, outcome: bool) -> Alternatives:
        """Covers the rows for which `node` is `outcome`. A null is neither."""
        match node:
            case {"BinaryExpr": {"op": "And" | "Or" as connective, "left": left, "right": right}}:
                join = both if (connective == "And") == outcome else either
                return join(self._where(left, outcome), self._where(right, outcome))
            case {"BinaryExpr": {"op": str(name), "left": column, "right": value}} if name in _OPERATORS:
                return self._compare(column, _OPERATORS[name], value, outcome)
            case {"Function": {"function": function, "input": inputs}}:
                return self._function(function, inputs, outcome)
        return EVERY_ROW

    def _function(self, function: object, inputs: list[Node], outcome: bool) -> Alternatives:
        match function, inputs:
            case {"Boolean": "Not"}, [inner]:
                return self._where(inner, not outcome)
            case {"Boolean": {"IsIn": {"nulls_equal": False}}}, [column, values]:
                return self._compare(column, "in", values, outcome)
            case {"Boolean": {"IsBetween": {"closed": str(closed)}}}, [column, low, high] if (
                closed in _BOUNDS
            ):
                above, below = _BOUNDS[closed]
                sides = (
                    self._compare(column, above, low, outcome),
                    self._compare(column, below, high, outcome),
                )
                return both(*sides) if outcome else either(*sides)
            case {"Boolean": "IsNull" | "IsNotNull" as test}, [{"Column": name}] if name in self._fields:
                wants_null = (test == "IsNull") == outcome
                # An invalid value that is read as null is not empty in SAP.
                if pa.types.is_temporal(self._fields[name].type) and not (
                    wants_null and self._invalid_as_null
                ):
                    return [[filters.predicate(name, "in" if wants_null else "not in", None)]]
            case {"StringExpr": "StartsWith"}, [{"Column": name}, {"Literal": {"Scalar": {"String": start}}}]:
                if outcome and name in self._fields:
                    return like(self._fields[name], escaped(start) + "%")
        return EVERY_ROW

    def _compare(self, column: Node, operator: str, literal: Node, outcome: bool) -> Alternatives:
        name, operator = self._name(column), operator if outcome else OPPOSITES[operator]
        if self._allows(name, operator):
            values = _values(literal, self._fields[name].type)
            if values is not None and not any(
                REPLACEMENT_CHARACTER in it for it in values if isinstance(it, str)
            ):
                with suppress(FilterError):
                    return [
                        [filters.predicate(name, operator, values if operator in EQUALITY else values[0])]
                    ]
        return EVERY_ROW

    def _name(self, column: Node) -> str:
        """Polars often casts a decimal to more digits before it compares it, which changes no value."""
        match column:
            case {
                "Cast": {
                    "expr": {"Column": str(name)},
                    "dtype": {"Literal": {"Decimal": [int(digits), int(scale)]}},
                }
            }:
                own = self._fields[name].type if name in self._fields else pa.null()
                if pa.types.is_decimal(own) and own.scale <= scale <= digits - own.precision + own.scale:
                    return name
            case {"Column": str(name)}:
                return name
        return ""

    def _allows(self, name: str, operator: str) -> bool:
        return name in self._fields and operator in safe_operators(self._fields[name])


def _conjuncts(node: Node) -> Iterator[Node]:
    match node:
        case {"BinaryExpr": {"op": "And", "left": left, "right": right}}:
            yield from _conjuncts(left)
            yield from _conjuncts(right)
        case _:
            yield node


def _values(node: Node, column_type: pa.DataType) -> list[Any] | None:
    """The value of a literal, or those of a list, if they are of the column's kind and Python holds them exactly."""
    if "Scalar" not in node.get("Literal", ()):
        return None
    try:
        series = pl.select(pl.Expr.deserialize(json.dumps(node).encode(), format="json")).to_series()
        if series.null_count():
            return None
        series = series[0].drop_nulls() if series.dtype == pl.List else series
        wanted = pl.Series(pa.array([], column_type)).dtype
        if series.dtype != wanted and not (_is_exact_number(series.dtype) and _is_exact_number(wanted)):
            return None
        # Through Arrow, which refuses a year beyond 9999 and a cast that drops nanoseconds.
        array = series.to_arrow()
        return list((array.cast(column_type) if wanted.is_temporal() else array).to_pylist())
    except (pl.exceptions.PolarsError, pa.ArrowException, OverflowError, ValueError):
        return None


def _is_exact_number(kind: pl.DataType) -> bool:
    return kind.is_integer() or kind.is_decimal()
