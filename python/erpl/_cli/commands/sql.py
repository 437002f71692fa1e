"""Run a query in DuckDB's SQL on SAP's tables.

SAP gets the columns, conditions, limit and join keys that it can take. A terminal shows the first 20 rows of the
result. A pipe gets all rows as CSV.
"""

import argparse
import os
import sys
from pathlib import Path

import pyarrow as pa

from erpl._cli import connection_flags, read_flags, rows
from erpl._errors import ConfigError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "query", metavar="QUERY", help="the query, a file that holds it, or - for standard input"
    )
    parser.add_argument(
        "--explain", action="store_true", help="say what SAP would be asked, and read no rows"
    )
    rows.add_arguments(parser)
    read_flags.add(parser, without=read_flags.all_but("partitions", "currency", "on_invalid"))
    connection_flags.add(parser)


def run(args: argparse.Namespace) -> int:
    text, max_rows = _text(args.query), rows.PREVIEW_ROWS + 1 if rows.is_preview(args) else None
    with connection_flags.connect(args) as sap:
        query = sap._query(text, **read_flags.keywords(args))
        if args.explain:
            print(query.explain())
            return 0
        result = query.run(max_rows)
    if rows.format_of(args) != "parquet":
        # DuckDB is an extra, and slow to import.
        from erpl._sql.texts import with_texts

        result = with_texts(result)
    try:
        rows.write(args, result)
    except pa.ArrowNotImplementedError as error:
        raise ConfigError(
            f"This format cannot hold a type in the result ({error}). Cast that column to VARCHAR."
        ) from error
    return 0


def _text(argument: str) -> str:
    """No query is one word, or ends in .sql."""
    is_file = len(argument.split()) == 1 or argument.lower().endswith(".sql") or os.path.isfile(argument)
    if not is_file:
        return argument
    try:
        return (sys.stdin.buffer.read() if argument == "-" else Path(argument).read_bytes()).decode()
    except OSError as error:
        raise ConfigError(
            f"The file {argument} cannot be read: {error.strerror}. Name a file, or give the query itself in quotes."
        ) from error
    except UnicodeDecodeError as error:
        raise ConfigError(f"The query is not in UTF-8 (byte {error.start}). Save it as UTF-8.") from error
