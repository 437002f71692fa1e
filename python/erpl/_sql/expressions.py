"""The expressions of DuckDB's logical plan, in one form for all its versions, and as SQL again.

Names are resolved there, casts are explicit and constants are folded. Only deterministic operations on plain types are
known here. Everything else, a collation included, is `UNKNOWN`.
"""

import datetime as dt
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeAlias

from erpl._sql.database import identifier, literal

Node: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Column:
    name: str
    type: str


@dataclass(frozen=True)
class Constant:
    value: Any
    type: str


@dataclass(frozen=True)
class Call:
    """An operator or a function. A cast is "cast" or "try_cast", to the call's type."""

    name: str
    arguments: tuple["Expression", ...]
    type: str = "BOOLEAN"


Expression: TypeAlias = Column | Constant | Call

UNKNOWN = Call("unknown", ())
INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT")
INSTANT = "TIMESTAMP WITH TIME ZONE"
COMPARISONS = {
    "COMPARE_EQUAL": "=",
    "COMPARE_NOTEQUAL": "<>",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
    "COMPARE_DISTINCT_FROM": "is distinct from",
    "COMPARE_NOT_DISTINCT_FROM": "is not distinct from",
}

_TYPES = {*INTEGERS, INSTANT, "VARCHAR", "BOOLEAN", "DOUBLE", "DATE", "TIME", "TIMESTAMP", "BLOB"}
_OPERATORS = {
    **COMPARISONS,
    "CONJUNCTION_AND": "and",
    "CONJUNCTION_OR": "or",
    "OPERATOR_NOT": "not",
    "OPERATOR_IS_NULL": "is null",
    "OPERATOR_COALESCE": "coalesce",
    "COMPARE_IN": "in",
}
_NEGATED = {"COMPARE_NOT_IN": "in", "OPERATOR_IS_NOT_NULL": "is null"}
_INFIX = {*COMPARISONS.values(), "and", "or"}
# Their arguments in the plan are all that decides their value.
_FUNCTIONS = {
    *("+", "-", "*", "/", "//", "%", "abs"),
    *("~~", "!~~", "~~*", "!~~*", "prefix", "suffix", "contains", "starts_with", "ends_with", "^@"),
    *("||", "upper", "lower", "trim", "ltrim", "rtrim", "left", "right", "substr", "substring", "length"),
    *("year", "quarter", "month", "day", "hour", "date_trunc"),
}
_EPOCH = dt.datetime(1970, 1, 1)


def type_name(node: Node) -> str | None:
    match node:
        case {"id": "DECIMAL", "type_info": {"width": width, "scale": scale}}:
            return f"DECIMAL({width},{scale})"
        case {"id": str(name)} if name in _TYPES:
            details = node.get("type_info") or {}
            return None if details.get("collation") or details.get("alias") else name
    return None


def parse(node: Node, resolve: Callable[[Node], Expression]) -> Expression:
    """`resolve` gives the meaning of a reference to a column of the operator's input."""
    kind = node["type"]
    if kind == "BOUND_REF":
        return resolve(node)
    if kind == "VALUE_CONSTANT":
        return _constant(node["value"])
    # DuckDB 2 writes every operator as a function, and earlier versions name the operands.
    named = [node[key] for key in ("child", "input", "lower", "upper", "left", "right") if key in node]
    arguments = tuple(parse(it, resolve) for it in node.get("children", named))
    details = {**node, **(node.get("function_data") or {})}
    result = type_name(node.get("return_type", {"id": "BOOLEAN"}))
    name = _function_name(node)
    if result is None:
        return UNKNOWN
    if (implied := _implied(kind, name, node.get("children", named), resolve)) is not None:
        # How NULL compares within a tuple or a list depends on DuckDB's version, so the rest stays unknown.
        return Call("and", (implied, UNKNOWN))
    if kind in _OPERATORS:
        return Call(_OPERATORS[kind], arguments, result)
    if kind in _NEGATED:
        return Call("not", (Call(_NEGATED[kind], arguments),))
    if kind == "BOUND_FUNCTION" and name in _FUNCTIONS:
        return Call(name, arguments, result)
    match kind, details:
        case "OPERATOR_CAST", {"try_cast": tries}:
            return Call("try_cast" if tries else "cast", arguments, result)
        case "COMPARE_BETWEEN", {"lower_inclusive": from_low, "upper_inclusive": to_high}:
            value, low, high = arguments
            above, below = ">=" if from_low else ">", "<=" if to_high else "<"
            return Call("and", (Call(above, (value, low)), Call(below, (value, high))))
    return UNKNOWN


def _function_name(node: Node) -> str | None:
    name: str | None = node["qname"]["path"][-1] if "qname" in node else node.get("name")
    return name


def _implied(
    kind: str, name: str | None, operands: list[Node], resolve: Callable[[Node], Expression]
) -> Expression | None:
    """What holds for the rows that meet `(a, b) IN ((1, 2), (3, 4))` or `a IN [1, 2]`."""
    if kind == "BOUND_FUNCTION" and name in ("contains", "list_contains"):
        operand, items = parse(operands[1], resolve), members(operands[0])
        if items and all(isinstance(it, Constant) and it.type == operand.type for it in items):
            return Call("in", (operand, *items))
    if kind not in ("COMPARE_IN", "COMPARE_EQUAL"):
        return None
    row, *tuples = operands
    if row["type"] == "OPERATOR_CAST":
        # This casts each member on its own. Below, only those count that keep their type.
        row = row.get("child") or row["children"][0]
    if row["type"] != "BOUND_FUNCTION" or _function_name(row) != "row":
        return None
    columns = [parse(it, resolve) for it in row["children"]]
    alternatives = []
    for values in map(members, tuples):
        if len(values) != len(columns):
            return None
        equalities = tuple(
            Call("=", (column, value))
            for column, value in zip(columns, values, strict=True)
            if isinstance(column, Column) and isinstance(value, Constant)
            if value.type == column.type and value.value is not None
        )
        if not equalities:
            return None
        alternatives.append(Call("and", equalities))
    return Call("or", tuple(alternatives))


def members(node: Node) -> tuple[Expression, ...]:
    """Those of a constant tuple or list. Any other expression has none."""
    if node["type"] != "VALUE_CONSTANT" or node["value"]["is_null"]:
        return ()
    match node["value"]:
        case {"type": {"id": "LIST", "type_info": {"child_type": kind}}, "value": {"children": items}}:
            kinds = [kind] * len(items)
        case {
            "type": {"id": "STRUCT" | "TUPLE", "type_info": {"child_types": pairs}},
            "value": {"children": items},
        }:
            kinds = [it["second"] for it in pairs]
        case _:
            return ()
    return tuple(_constant({**item, "type": kind}) for item, kind in zip(items, kinds, strict=True))


def _constant(node: Node) -> Expression:
    kind, raw = type_name(node["type"]), node.get("value")
    if kind is None:
        return UNKNOWN
    if node["is_null"]:
        return Constant(None, kind)
    if isinstance(raw, dict) and raw.keys() == {"upper", "lower"}:
        raw = (raw["upper"] << 64) + raw["lower"]
    try:
        match kind, raw:
            case "VARCHAR", str() if "\0" not in raw:
                return Constant(raw, kind)
            case "BLOB", str():
                text = re.sub(r"\\x(..)", lambda found: chr(int(found[1], 16)), raw)
                return Constant(text.encode("latin-1"), kind)
            case "DATE", int():
                return Constant(_EPOCH.date() + dt.timedelta(raw), kind)
            case "TIME", int() if raw < 24 * 3600 * 10**6:
                return Constant((_EPOCH + dt.timedelta(microseconds=raw)).time(), kind)
            case _, int() if kind.startswith("TIMESTAMP"):
                moment = _EPOCH + dt.timedelta(microseconds=raw)
                return Constant(moment.replace(tzinfo=dt.UTC if kind == INSTANT else None), kind)
            case _, int() if kind.startswith("DECIMAL"):
                return Constant(Decimal(f"{raw}E-{node['type']['type_info']['scale']}"), kind)
            case _, int() | float() if kind in (*INTEGERS, "BOOLEAN", "DOUBLE"):
                return Constant(raw, kind)
    except OverflowError:
        pass
    return UNKNOWN


def parts(expression: Expression) -> Iterator[Expression]:
    """The expression and all within it."""
    yield expression
    for argument in expression.arguments if isinstance(expression, Call) else ():
        yield from parts(argument)


def conjuncts(expression: Expression) -> list[Expression]:
    match expression:
        case Call("and", arguments):
            return [it for argument in arguments for it in conjuncts(argument)]
    return [expression]


def is_known(expression: Expression) -> bool:
    return UNKNOWN not in parts(expression)


def as_sql(expression: Expression) -> str:
    """For an expression that `is_known`."""
    if isinstance(expression, Column):
        return identifier(expression.name)
    if isinstance(expression, Constant):
        return f"CAST({_as_literal(expression.value)} AS {expression.type})"
    name, arguments = expression.name, [as_sql(it) for it in expression.arguments]
    match name:
        case "cast" | "try_cast":
            return f"{name}({arguments[0]} AS {expression.type})"
        case "in":
            return f"({arguments[0]} IN ({', '.join(arguments[1:])}))"
        case "not":
            return f"(NOT {arguments[0]})"
        case "is null":
            return f"({arguments[0]} IS NULL)"
        case _ if name in _INFIX:
            return f"({f' {name} '.join(arguments)})"
    return f"{name if name == 'coalesce' else identifier(name)}({', '.join(arguments)})"


def _as_literal(value: object) -> str:
    match value:
        case None:
            return "NULL"
        case bytes():
            return literal("".join(f"\\x{byte:02X}" for byte in value))
        case Decimal():
            return literal(format(value, "f"))
    return literal(str(value))
