"""DuckDB's errors as erpl's, with what to write instead where SAP's types are the likely cause."""

import re

import duckdb

from erpl._errors import ConfigError, DataError, Error
from erpl._sql.database import literal

_ADVICE = {
    "Cannot compare values of type VARCHAR and": (
        "SAP stores years and document numbers as text. Compare them with a text, as in GJAHR >= '2025'."
    ),
    "Cannot mix values of type VARCHAR and": (
        "SAP stores years and document numbers as text. Compare them with texts, as in GJAHR BETWEEN '2024' AND '2025'."
    ),
    "Could not convert string": "To compare a text column, put the value in quotes. To skip such rows, use TRY_CAST.",
    "date field": "Write a date as '2026-12-31'. An empty date is NULL, so find it with IS NULL.",
    "time field": "Write a time as '23:59:59'.",
    "disabled by configuration": "A query sees only SAP's tables. Join its result with files in a DuckDB of your own.",
    " extension": "erpl loads no extension into DuckDB. Use that on the result, in a DuckDB of your own.",
}
_MISSING_COLUMN = (
    r'Referenced column "(?P<column>[^"]+)" not found',
    r'"(?P<alias>[^"]+)" does not have a column named "(?P<column>[^"]+)"',
    r'Column "(?P<column>[^"]+)" (does not exist on|in (EXCLUDE|REPLACE) list not found)',
)


def syntax_error(query: str, message: str, position: str | None) -> ConfigError:
    where = ""
    if position is not None:
        # DuckDB 1 counts characters, and later versions bytes.
        is_first = duckdb.__version__.startswith("1.")
        text = query[: int(position)] if is_first else query.encode()[: int(position)].decode(errors="ignore")
        before = text.split("\n")
        where = f" (line {len(before)}, column {len(before[-1]) + 1})"
    advice = ""
    if re.search(r'(?<!["\w])/\w+/\w', query):
        advice = ' Put a name with slashes in double quotes, as in "/BIC/AZSALES00".'
    elif re.search(r"\w~\w|\bUP\s+TO\b|\bSELECT\s+(TOP|SINGLE)\b", query, re.IGNORECASE):
        advice = " This is DuckDB's SQL: write VBAK.VBELN for VBAK~VBELN, and LIMIT 10 for TOP 10 or UP TO 10 ROWS."
    return ConfigError(f"The query is not valid SQL: {message.rstrip('.')}{where}.{advice}")


def translated(error: duckdb.Error) -> Error:
    # DuckDB goes on to quote the statement, which may be one of erpl's own.
    message = re.split(r"\n+(?:LINE \d+:|Please try installing)", str(error))[0].strip()
    advice = next((f"\n{text}" for sign, text in _ADVICE.items() if sign in message), "")
    kind = Error
    if isinstance(error, duckdb.DataError):
        kind = DataError
    elif isinstance(error, duckdb.ProgrammingError | duckdb.NotSupportedError | duckdb.PermissionException):
        kind = ConfigError
    return kind(f"DuckDB cannot run the query. {message}{advice}")


def missing_column(error: duckdb.Error) -> tuple[str | None, str] | None:
    """The alias and the column that DuckDB has not found. It names them only in its message."""
    for pattern in _MISSING_COLUMN:
        if found := re.search(pattern, str(error)):
            return found.groupdict().get("alias"), found["column"]
    return None


def raise_for_quoted_text(query: str, name: str) -> None:
    """For a column that no table has, if it stands in double quotes where a value would."""
    if re.search(rf'([=<>]|LIKE|BETWEEN|\bIN\s*\()\s*"{re.escape(name)}"', query, re.IGNORECASE):
        raise ConfigError(
            f'There is no column "{name}". Double quotes name a column. Put a text in single quotes: {literal(name)}.'
        ) from None
