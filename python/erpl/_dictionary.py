"""Finding things: the columns of a table, and the tables of a system."""

import itertools
import json
import re
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from erpl import _filters, _keywords
from erpl._errors import AuthorizationError, ConfigError
from erpl._link import Link, logger
from erpl._listing import Listing
from erpl._scan import Scan

_KINDS = {"TRANSP": "table", "VIEW": "view", "POOL": "pool table", "CLUSTER": "cluster table"}
_ENGLISH = "E"
# SAP's LIKE tells upper from lower case. So it gets a few letters of a few words in every spelling, and what it
# returns is narrowed here.
_WORDS_SENT, _LETTERS_SENT = 2, 4
_ACTIVE = _filters.predicate("AS4LOCAL", "=", "A")


def describe(link: Link, table: str) -> Listing:
    with link.logging_on() as client:
        described, schema = client.describe(_keywords.table_name(table))
    rows = [
        {
            "name": field["name"],
            "key": field["key"],
            "type": field["datatype"],
            "length": field["length"],
            "decimals": field["decimals"],
            "arrow_type": str(arrow_type).replace("[day]", "").replace("double", "float64"),
            "description": field["description"],
            "reference": ".".join((field["reference"] or {}).values()),
            "conversion_exit": field["conversion_exit"],
        }
        for field, arrow_type in zip(json.loads(described), pa.schema(schema).types, strict=True)
    ]
    return Listing(pa.Table.from_pylist(rows))


def search_tables(link: Link, name: str | None, text: str | None) -> Listing:
    for keyword, value in (("name", name), ("text", text)):
        if not isinstance(value, str | None):
            raise ConfigError(f"{keyword} is a text such as 'FLIGHT', not {type(value).__name__}.")
    named = [_filters.like("TABNAME", _pattern(name))] if name and name.strip() else []
    if words := (text or "").lower().split():
        found = _descriptions(link, named, _spellings(words))
        matches = {
            table: [d for d in texts if all(w in d.lower() for w in words)] for table, texts in found.items()
        }
        descriptions = {table: texts for table, texts in matches.items() if texts}
        kinds = _kinds(link, [_filters.predicate("TABNAME", "in", list(descriptions))])
    else:
        kinds = _kinds(link, named)
        try:
            descriptions = _descriptions(link, named, []) if kinds else {}
        except AuthorizationError as error:
            logger.warning("Listing tables without their descriptions. %s", error)
            descriptions = {}
    names = sorted(kinds)
    columns = {
        "name": names,
        "kind": [kinds[table] for table in names],
        "description": [descriptions.get(table, [""])[0] for table in names],
    }
    return Listing(pa.table(columns, pa.schema((column, pa.string()) for column in columns)))


def _pattern(name: str) -> str:
    """A name without wildcards is looked for anywhere in the tables' names."""
    name = name.strip().upper()
    escaped = re.sub("[#_]", r"#\g<0>", name).replace("?", "_")
    return re.sub("[*%]+", "%", escaped if re.search("[*%?]", name) else f"%{escaped}%")


def _spellings(words: list[str]) -> list[list[str]]:
    """For the longest runs of letters and digits, patterns of which every matching text meets one."""
    runs = sorted(re.findall(r"[^\W_]+", " ".join(words)), key=len, reverse=True)[:_WORDS_SENT]
    cases = [[{c, c.upper() if len(c.upper()) == 1 else c} for c in run[:_LETTERS_SENT]] for run in runs]
    return [sorted(f"%{''.join(letters)}%" for letters in itertools.product(*run)) for run in cases]


def _kinds(link: Link, predicates: list[dict[str, Any]]) -> dict[str, str]:
    wanted = [*predicates, _ACTIVE, _filters.predicate("TABCLASS", "in", list(_KINDS))]
    return {name: _KINDS[kind] for name, kind in _rows(link, "DD02L", ["TABNAME", "TABCLASS"], [[wanted]])}


def _descriptions(
    link: Link, predicates: list[dict[str, Any]], spellings: list[list[str]]
) -> dict[str, list[str]]:
    """By table: the text in the logon language, then the English one."""
    with link.logging_on() as client:
        language = client.language()
    wanted = [*predicates, _ACTIVE, _filters.predicate("DDLANGUAGE", "in", [language, _ENGLISH])]
    texts = [[[_filters.like("DDTEXT", pattern)] for pattern in patterns] for patterns in spellings]
    rows = _rows(link, "DD02T", ["TABNAME", "DDLANGUAGE", "DDTEXT"], [[wanted], *texts])
    found: dict[str, list[str]] = {}
    for name, _, text in sorted(rows, key=lambda row: row[1] != language):
        found.setdefault(name, []).append(text)
    return found


def _rows(link: Link, table: str, columns: list[str], filters: list[Any]) -> Iterable[tuple[str, ...]]:
    options = _keywords.encode(table, {"columns": columns})
    options["filter"] = {"all": [_filters.exact(alternatives) for alternatives in filters]}
    return zip(*Scan(link, options, False)._table().to_pydict().values(), strict=True)
