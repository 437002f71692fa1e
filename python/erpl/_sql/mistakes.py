"""Tells of a value in a query that can hardly be what its author meant, before any table is read."""

import warnings
from collections.abc import Iterator

from erpl._arguments import filters
from erpl._errors import FilterError
from erpl._scan import Scan
from erpl._sql.conditions import column_first, listed_values
from erpl._sql.database import Database, literal
from erpl._sql.expressions import Call, Column, Constant, as_sql, parts
from erpl._sql.plan import Need

# The caller of `Connection.sql`.
_STACK_LEVEL = 6
# A material number that is all digits is padded to these, also in a longer column.
_MATERIAL_DIGITS = 18
# So few digits in a bound may well mean a number range, as in BELNR >= '49' AND BELNR < '50'.
_RANGE_DIGITS = 2


def check(database: Database, template: Scan, need: Need) -> None:
    """Also makes `need` ask for no rows, if it asks for those of a client that the logon cannot see."""
    for part in (it for condition in need.conditions for it in parts(condition)):
        match part:
            # DuckDB has folded every such cast that works, so this raises.
            case Call("cast", (Constant(),), "DATE" | "TIME"):
                database.value(f"SELECT {as_sql(part)}")
    for warning in _misspellings(template, need):
        warnings.warn(warning, stacklevel=_STACK_LEVEL)
    scan = template._with(table=need.use.table, columns=need.columns)
    if clients := _other_clients(scan, need):
        warnings.warn(
            f"The query asks for the rows of client {', '.join(clients)} in {need.use.table}, and the logon is to "
            "another. Leave the condition out, or connect with that client.",
            stacklevel=_STACK_LEVEL,
        )
        if scan._plan.is_limited_to_client():
            need.conditions.append(Constant(False, "BOOLEAN"))


def _misspellings(template: Scan, need: Need) -> Iterator[str]:
    """Values that are written as SAP's screens show or take them, and so find nothing. One for each column."""
    use = need.use
    told, tried_case = set(), set()
    for name, value, is_bound in _compared_texts(need):
        if name in told:
            continue
        length, kind = use.length(name), use.sap_type(name)
        digits = {"ALPHA": length, "MATN1": min(length, _MATERIAL_DIGITS)}.get(use.conversion_exits[name], 0)
        digits = length if kind == "NUMC" else digits
        is_prefix = is_bound and (value.startswith("0") or (kind != "NUMC" and len(value) <= _RANGE_DIGITS))
        advice = None
        if value.isascii() and value.isdigit() and len(value) < digits and not is_prefix:
            advice = f"SAP stores it with leading zeros, as {value.zfill(digits)!r}"
        elif kind == "LANG" and len(value) > length:
            advice = "SAP stores a language as one character, such as 'E' for English"
        elif not is_bound and value != value.upper() and len(value) <= length and name not in tried_case:
            tried_case.add(name)
            if kind != "LANG" and _is_upper_case(
                template._with(table=use.table, columns=[name]), name, value
            ):
                advice = f"SAP stores this column in upper case, as {value.upper()!r}"
        if advice:
            told.add(name)
            yield f"The query compares {use.table}.{name} with {value!r}, exactly as written. {advice}."


def _compared_texts(need: Need) -> Iterator[tuple[str, str, bool]]:
    """Each column with a text that it is compared with, and whether that is the bound of a range."""
    for part in (it for condition in need.conditions for it in parts(condition)):
        match listed_values(part), column_first(part):
            case (name, values), _:
                yield from ((name, it, False) for it in values if isinstance(it, str))
            case _, Call("<" | "<=" | ">" | ">=", (Column(name, _), Constant(str(bound), _))):
                yield name, bound, True


def _is_upper_case(scan: Scan, column: str, value: str) -> bool:
    """The core knows which columns are case-sensitive, and for the others adds a filter's value in upper case."""
    try:
        sent = scan._with(filter=filters.parse({column: value})).explain()
    except FilterError:
        return False
    return literal(value.upper()) in sent


def _other_clients(scan: Scan, need: Need) -> list[str]:
    """The clients that a condition lists, if the core refuses each because the logon is to another."""
    column = need.use.schema.names[0]
    for name, values in filter(None, map(listed_values, need.conditions)):
        if (
            name == column
            and need.use.sap_type(name) == "CLNT"
            and all(_is_other(scan, name, it) for it in values)
        ):
            return values
    return []


def _is_other(scan: Scan, column: str, client: str) -> bool:
    if not (client.isascii() and client.isdigit() and len(client) == 3):
        return False
    try:
        scan._with(filter=filters.parse({column: client})).explain()
    except FilterError as error:
        return error.column == column
    return False
