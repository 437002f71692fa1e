"""Finds the SAP tables in a query, and gives each use of a table a DuckDB schema of its own.

Two uses of one table can then hold different rows. Nothing but the name of that schema is added to the query's text.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow as pa

from erpl._arguments.read import ReadOptions
from erpl._errors import ConfigError, TableNotFoundError
from erpl._handle import ClientHandle
from erpl._sql import errors
from erpl._sql.database import STREAM, Database, identifier
from erpl._sql.expressions import Node

# The function by which DataZoo's ERPL names a table.
_READ_FUNCTION = "sap_read_table"
# White space or a comment.
_GAP = r"\s|--[^\n]*|/\*.*?\*/"
# A view ends in this limit, so that DuckDB leaves the conditions above the scan, as plain expressions.
BARRIER = 4 * 10**18
# `currency="actual"` gives an amount this many decimals, and as many more digits.
_ACTUAL_DECIMALS = 5


@dataclass(eq=False)
class TableUse:
    """One place in a query that names an SAP table. Places that cannot be told apart share a use."""

    number: int
    table: str
    # All columns, as a read returns them.
    schema: pa.Schema
    conversion_exits: Mapping[str, str]
    # The DuckDB schema in which the query finds the table.
    namespace: str
    # Any column, even a text, may then be NULL where SAP holds a value.
    invalid_as_null: bool
    aliases: list[str] = field(default_factory=list)

    @cached_property
    def fields(self) -> dict[str, pa.Field]:
        return {it.name: it for it in self.schema}

    @cached_property
    def key(self) -> list[str]:
        """The primary key without the client."""
        keys = [it.name for it in self.schema if it.metadata[b"sap.key"] == b"true"]
        return [name for name in keys if self.sap_type(name) != "CLNT"]

    @property
    def label(self) -> str:
        return " ".join([self.table, *(it for it in self.aliases[:1] if it.upper() != self.table)])

    @property
    def placeholder(self) -> str:
        """The empty table on which the query is planned."""
        return f"erpl_empty_{self.number}"

    @property
    def rows(self) -> str:
        """The table that takes the rows from SAP."""
        return f"erpl_rows_{self.number}"

    @property
    def view(self) -> str:
        return f"{self.namespace}.{identifier(self.table)}"

    def sap_type(self, column: str) -> str:
        return str(self.fields[column].metadata[b"sap.type"].decode())

    def length(self, column: str) -> int:
        return int(self.fields[column].metadata[b"sap.length"])

    def is_nullable(self, column: str) -> bool:
        """A read returns the database's NULL as a blank or a zero, except in dates and times."""
        return bool(pa.types.is_temporal(self.fields[column].type)) or self.invalid_as_null

    def view_of(self, source: str, columns: list[str]) -> str:
        """The statement that shows `source` to the query. The columns that decide nothing are NULL."""
        return (
            f"CREATE OR REPLACE VIEW {self.view} AS FROM {self.placeholder} UNION ALL BY NAME "
            f"SELECT {', '.join(map(identifier, columns))} FROM {source}"
        )


@dataclass(frozen=True)
class _Reference:
    name: str
    alias: str
    # The offset of the name in the query's UTF-8, if DuckDB gives one.
    offset: int | None
    # A WITH around it defines this name too, and DuckDB decides which is meant.
    may_be_cte: bool = False
    is_function: bool = False


def define(database: Database, handle: ClientHandle, query: str, options: ReadOptions) -> "Tables":
    """Describes the tables of the query, and makes an empty view for each use."""
    text = query.encode()
    references = list(dict.fromkeys(_references(_only_query(database, query), frozenset(), frozenset())))
    described: dict[str, tuple[pa.Schema, dict[str, str]]] = {}
    uses: dict[tuple[str, int | None], TableUse] = {}
    for reference in sorted(references, key=lambda it: it.offset or 0):
        table = reference.name.upper()
        try:
            described[table] = described.get(table) or _describe(handle, table, options.actual_currency)
        except TableNotFoundError:
            if reference.may_be_cte:
                continue
            raise
        place = (table, reference.offset if _can_be_qualified(reference, text) else None)
        if place not in uses:
            namespace = "main" if place[1] is None else f"erpl_{len(uses)}"
            uses[place] = TableUse(len(uses), table, *described[table], namespace, options.invalid_as_null)
            _create(database, uses[place])
        use = uses[place]
        use.aliases.append(reference.alias or reference.name)
        if reference.is_function and use.namespace != "main":
            database.execute(f"CREATE MACRO {use.namespace}.{_READ_FUNCTION}(name) AS TABLE FROM {use.view}")
    database.execute(f"CREATE MACRO {_READ_FUNCTION}(name) AS TABLE FROM query_table(name)")
    # For the query as it was written, which names the result's columns and is what errors speak of.
    for use in uses.values():
        database.execute(f"CREATE VIEW IF NOT EXISTS main.{identifier(use.table)} AS FROM {use.view}")
    for (_, offset), use in reversed(uses.items()):
        if offset is not None:
            text = text[:offset] + f" {use.namespace}.".encode() + text[offset:]
    return Tables(text.decode(), list(uses.values()))


@dataclass(frozen=True)
class Tables:
    # The query, with the schema of each use.
    query: str
    uses: list[TableUse]


def _only_query(database: Database, query: str) -> Node:
    tree = database.syntax_tree(query)
    if tree["error"] and tree["error_type"] == "parser":
        raise errors.syntax_error(query, tree["error_message"], tree.get("position"))
    if tree["error"] and re.match(rf"(?:{_GAP})*+EXPLAIN\b", query, re.I | re.S):
        raise ConfigError(
            "To see what SAP would be asked, leave out EXPLAIN and use explain_sql, or --explain."
        )
    if tree["error"]:
        raise ConfigError(
            "erpl runs only a query that reads, such as SELECT, and a PIVOT only if it lists its values with IN. "
            "To keep the result, write the table that you get, or use --output."
        )
    if len(tree["statements"]) != 1:
        raise ConfigError(f"erpl runs one query at a time, and this text has {len(tree['statements'])}.")
    statement: Node = tree["statements"][0]
    return statement


def _references(node: Any, ctes: frozenset[str], near: frozenset[str]) -> Iterator[_Reference]:
    """`ctes` are the names that surely mean a CTE here, and `near` those that may."""
    if isinstance(node, list):
        for item in node:
            yield from _references(item, ctes, near)
    if not isinstance(node, dict):
        return
    # DuckDB 1.4 repeats each CTE around the query that has it.
    if node.get("type") == "CTE_NODE" and node["child"]["cte_map"]["map"]:
        yield from _references(node["child"], ctes, near)
        return
    definitions = node.get("cte_map", {}).get("map", [])
    near |= {it["key"].upper() for it in definitions}
    for definition in definitions:
        yield from _references(definition["value"], ctes, near)
        ctes |= {definition["key"].upper()}
    match node:
        case {"type": "BASE_TABLE", "table_name": name, "schema_name": "", "alias": alias}:
            if name.upper() not in ctes:
                yield _Reference(name, alias, node.get("query_location"), may_be_cte=name.upper() in near)
        case {"type": "BASE_TABLE", "table_name": name, "schema_name": schema} if (
            name.upper() not in ctes | near
        ):
            raise ConfigError(f"SAP's tables have no schema here. Write {name} for {schema}.{name}.")
        case {"type": "TABLE_FUNCTION", "function": {"function_name": str(name)} as call, "alias": alias}:
            if name.lower() == _READ_FUNCTION:
                yield _Reference(_table_argument(call), alias, node.get("query_location"), is_function=True)
            elif name.lower().startswith("sap_"):
                raise ConfigError(
                    f"{name} is a function of DataZoo's ERPL. Here, name a table as in SELECT * FROM BKPF. "
                    "describe() lists its columns, and search_tables() finds tables."
                )
    yield from _references([value for key, value in node.items() if key != "cte_map"], ctes, near)


def _table_argument(call: Node) -> str:
    match call.get("children") or [it["expression"] for it in call.get("arguments", ())]:
        case [{"value": {"value": str(name)}}] | [{"literal": {"kind": "STRING", "text": str(name)}}]:
            return name
    raise ConfigError(
        f"Here {_READ_FUNCTION} takes only a table's name. Write its COLUMNS, FILTER and MAX_ROWS as SQL, as in "
        "SELECT BELNR FROM BKPF WHERE GJAHR = '2026' LIMIT 10, and give PARTITIONS or THREADS as partitions."
    )


def _can_be_qualified(reference: _Reference, text: bytes) -> bool:
    if reference.offset is None or reference.may_be_cte:
        return False
    name = _READ_FUNCTION if reference.is_function else reference.name
    spellings = b"|".join(re.escape(it.encode()) for it in (name, identifier(name)))
    # In `alias: table`, the offset may be that of the alias, which can start with the name or equal it.
    whole_name = rb'(?:%b)(?![\w$"\x80-\xff]|(?:%b)*+:)' % (spellings, _GAP.encode())
    return bool(re.match(whole_name, text[reference.offset :].replace("\u00a0".encode(), b" "), re.I | re.S))


def _describe(handle: ClientHandle, table: str, actual_currency: bool) -> tuple[pa.Schema, dict[str, str]]:
    """Unlike a scan's schema, this also has the columns that a read would refuse."""
    with handle.use() as client:
        columns, described = client.describe(table)
    fields = [
        it.with_type(pa.decimal128(it.type.precision + _ACTUAL_DECIMALS, _ACTUAL_DECIMALS))
        if actual_currency and it.metadata[b"sap.type"] == b"CURR"
        else it
        for it in pa.schema(described)
    ]
    return pa.schema(fields), {it["name"]: it["conversion_exit"] for it in columns}


def _create(database: Database, use: TableUse) -> None:
    database.execute(f"CREATE SCHEMA IF NOT EXISTS {use.namespace}")
    database.consume(
        use.schema,
        (it for it in use.schema.empty_table().to_batches()),
        f"CREATE TABLE {use.placeholder} AS FROM {STREAM}",
    )
    database.execute(f"CREATE VIEW {use.view} AS FROM {use.placeholder} LIMIT {BARRIER}")
