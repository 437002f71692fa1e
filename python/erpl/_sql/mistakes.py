"""Tells of a value in a query that can hardly be what its author meant, before any table is read."""

import warnings
from collections.abc import Iterator

from erpl._arguments import filters
from erpl._errors import FilterError
from erpl._scan import Scan
from erpl._sql.conditions import listed_values
from erpl._sql.database import Database
from erpl._sql.expressions import Call, Constant, as_sql, parts
from erpl._sql.plan import Need

# The caller of `Connection.sql`.
_STACK_LEVEL = 6
# A material number that is all digits is padded to these, also in a longer column.
_MATERIAL_DIGITS = 18


def check(database: Database, template: Scan, need: Need) -> None:
    """Also makes `need` ask for no rows, if it asks for those of a client that the logon cannot see."""
    for part in (it for condition in need.conditions for it in parts(condition)):
        match part:
            # DuckDB has folded every such cast that works, so this raises.
            case Call("cast", (Constant(),), "DATE" | "TIME"):
                database.value(f"SELECT {as_sql(part)}")
    for warning in _misspellings(need):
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


def _misspellings(need: Need) -> Iterator[str]:
    """Values that are written as SAP's screens show them, and so find nothing."""
    use = need.use
    for name, values in filter(None, (listed_values(it) for whole in need.conditions for it in parts(whole))):
        length, kind = use.length(name), use.sap_type(name)
        digits = {"ALPHA": length, "MATN1": min(length, _MATERIAL_DIGITS)}.get(use.conversion_exits[name], 0)
        digits = length if kind == "NUMC" else digits
        for value in (it for it in values if isinstance(it, str)):
            if value.isascii() and value.isdigit() and len(value) < digits:
                advice = f"SAP stores it with leading zeros, as {value.zfill(digits)!r}"
            elif kind == "LANG" and len(value) > length:
                advice = "SAP stores a language as one character, such as 'E' for English"
            else:
                continue
            yield f"The query compares {use.table}.{name} with {value!r}, exactly as written. {advice}."
            break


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
