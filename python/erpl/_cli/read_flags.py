"""The keywords of a read as flags, for every command that reads tables."""

import argparse
from collections.abc import Collection
from typing import Any

from erpl._errors import ConfigError

_FLAGS: dict[str, dict[str, Any]] = {
    "columns": {"metavar": "A,B", "help": "the columns, in this order (default: all)"},
    "filter": {"metavar": "ABAP", "help": "a condition such as \"GJAHR = '2026'\""},
    "max_rows": {"metavar": "N", "type": int, "help": "read only so many rows"},
    "partitions": {"metavar": "N", "help": "the most calls in flight, or auto (default: 1)"},
    "fetch_size": {"metavar": "SIZE", "help": "the most memory for rows in flight (default: 256MiB)"},
    "package_size": {"metavar": "N", "type": int, "help": "the most rows in one call"},
    "paging": {"choices": ["auto", "keys", "offsets"], "help": "how the table is cut into calls"},
    "route": {
        "choices": ["auto", "data", "et_data"],
        "help": "how SAP sends the rows; data takes the fewest bytes (default: auto, the faster)",
    },
    "on_invalid": {"choices": ["raise", "null"], "help": "what becomes of an invalid value (default: raise)"},
    "as_text": {
        "metavar": "A,B",
        "nargs": "?",
        "const": True,
        "help": "these columns, or all, as SAP's text, unparsed",
    },
    "time_as": {"choices": ["time", "string"], "help": "times as a type of their own, or as HH:MM:SS"},
    "currency": {
        "choices": ["stored", "actual"],
        "help": "actual corrects currencies without two decimals, such as yen (default: stored)",
    },
}
# An extract and a copy do not take these.
_PRESENTATION_FLAGS: dict[str, dict[str, Any]] = {
    "columns": {
        "metavar": "A,B=NAME",
        "help": "the columns, in this order, with any new names (default: all)",
    },
    "names": {"choices": ["technical", "labels"], "help": "labels names the columns by their descriptions"},
    "conversion_exits": {
        "action": "store_true",
        "default": None,
        "help": "values as SAP's screens show them, such as numbers without leading zeros",
    },
    "texts": {"metavar": "A,B", "help": "add the texts of these codes"},
}


def add(parser: argparse.ArgumentParser, *, without: Collection[str] = (), presents: bool = False) -> None:
    """`without` names the keywords that the command does not take."""
    group = parser.add_argument_group("reading")
    for keyword, details in (_FLAGS | _PRESENTATION_FLAGS if presents else _FLAGS).items():
        if keyword not in without:
            group.add_argument("--" + keyword.replace("_", "-"), **details)


def keywords(args: argparse.Namespace) -> dict[str, Any]:
    """Only those that were given."""
    flags = _FLAGS | _PRESENTATION_FLAGS
    given = {name: value for name in flags if (value := getattr(args, name, None)) is not None}
    if "=" in given.get("columns", ""):
        items = [[part.strip() for part in item.split("=", 1)] for item in given["columns"].split(",")]
        given["columns"] = {item[0]: item[1] if len(item) > 1 else None for item in items}
        if len(given["columns"]) < len(items):
            raise ConfigError("--columns names a column twice. Name each column once.")
    return given
