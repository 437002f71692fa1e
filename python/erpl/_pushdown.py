"""What a query engine may hand down to SAP. The engine applies every condition again, so a filter that is sent must
keep at least the engine's rows, and any filter may be left out.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import TypeAlias

import pyarrow as pa

from erpl._arguments.filter_types import AllOf, AnyOf, Exact, Filter, Keys, Predicate
from erpl._errors import FilterError
from erpl._scan import Scan

# An OR of ANDs of the core's predicates.
Alternatives: TypeAlias = list[list[Predicate]]

EVERY_ROW: Alternatives = [[]]
OPPOSITES = {"in": "not in", "not in": "in", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
EQUALITY = ("in", "not in")
# What a read returns for half a surrogate pair. SAP does not have it.
REPLACEMENT_CHARACTER = "\ufffd"

_MOST_ALTERNATIVES = 32
# A filter with more values may be spread over several calls. Two such would multiply their calls.
_LONG_FILTER = 200

_ORDER = (*EQUALITY, "<", "<=", ">", ">=")
# The operators that SAP evaluates as the engines do. Ranges of texts are missing, because the database may sort
# differently. Floats may arrive rounded, and a UTCLONG has lost its seventh decimal.
_SAFE_FOR_STRINGS = {
    **dict.fromkeys(("CHAR", "CUKY", "UNIT", "LANG", "SSTR", "NUMC"), (*EQUALITY, "like")),
    "ACCP": EQUALITY,
}
_SAFE_FOR_OTHERS = {
    "RAW": EQUALITY,
    **dict.fromkeys(("DATS", "DATN", "TIMS", "TIMN"), _ORDER),
    **dict.fromkeys(("DEC", "CURR", "QUAN", "INT1", "INT2", "INT4", "INT8"), _ORDER),
    "UTCL": ("<", ">", ">="),
}


def safe_operators(field: pa.Field) -> tuple[str, ...]:
    """A date or a number that is read as a string has none, because SAP would not compare that string."""
    safe = _SAFE_FOR_STRINGS if field.type == pa.string() else _SAFE_FOR_OTHERS
    return safe.get(field.metadata[b"sap.type"].decode(), ())


def like(field: pa.Field, pattern: str) -> Alternatives:
    """In `pattern`, `#` escapes a wildcard."""
    if "like" not in safe_operators(field) or REPLACEMENT_CHARACTER in pattern:
        return EVERY_ROW
    return [[Predicate(field.name, "like", [pattern])]]


def escaped(text: str) -> str:
    """The pattern that matches only this text."""
    return re.sub("[#%_]", r"#\g<0>", text)


def both(left: Alternatives, right: Alternatives) -> Alternatives:
    if len(left) * len(right) > _MOST_ALTERNATIVES:
        return left
    return [first + second for first in left for second in right]


def either(left: Alternatives, right: Alternatives) -> Alternatives:
    return EVERY_ROW if EVERY_ROW in (left, right) else left + right


def narrowed(scan: Scan, candidates: Iterable[Filter]) -> Scan:
    """The scan with each of these filters that SAP can take beside those before it."""
    accepted = [own] if (own := scan._options.filter) else []
    candidates = list(candidates)
    # Each try costs a call. As a rule SAP takes them all.
    if len(candidates) > 1 and sum(map(_is_long, [*accepted, *candidates])) <= 1:
        with suppress(FilterError):
            return _checked(scan, [*accepted, *candidates])
    for candidate in candidates:
        if _is_long(candidate) and any(map(_is_long, accepted)):
            continue
        with suppress(FilterError):
            scan = _checked(scan, [*accepted, candidate])
            accepted.append(candidate)
    return scan


def _checked(scan: Scan, filters: list[Filter]) -> Scan:
    narrower = scan._with(filter=AllOf(filters))
    narrower.explain()
    return narrower


def _is_long(filter: Filter) -> bool:
    match filter:
        case Exact(inner):
            return _is_long(inner)
        case AllOf(filters):
            return any(map(_is_long, filters))
        case AnyOf(alternatives):
            return sum(len(it.values) for predicates in alternatives for it in predicates) > _LONG_FILTER
        case Keys(rows=rows):
            return len(rows) > _LONG_FILTER
    return False
