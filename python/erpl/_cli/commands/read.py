"""Read a table to the terminal, to CSV or to Parquet.

A terminal shows the first 20 rows, unless --max-rows says otherwise. A pipe gets all rows as CSV. A file gets its
name only when it is complete.
"""

import argparse
import sys
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from erpl._cli import connection_flags, output, read_flags
from erpl._display.listing import as_text
from erpl._errors import ConfigError

_PREVIEW_ROWS = 20
_SUFFIXES = {".csv": "csv", ".parquet": "parquet", ".pq": "parquet"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", metavar="TABLE")
    add(
        "-o", "--output", type=Path, metavar="FILE", help="a .csv or .parquet file (default: standard output)"
    )
    add("--format", choices=["table", "csv", "parquet"], help="default: by the file's name")
    add(
        "--no-formula-guard",
        action="store_true",
        help="in CSV, put no ' before a text that looks like a formula",
    )
    read_flags.add(parser)
    connection_flags.add(parser)


def run(args: argparse.Namespace) -> int:
    if args.output == Path("-"):
        args.output = None
    form = args.format or _format(args.output)
    keywords = read_flags.keywords(args)
    if form != "parquet":
        keywords.setdefault("time_as", "string")
    is_preview = form == "table" and args.max_rows is None and args.output is None
    if is_preview:
        keywords |= {"max_rows": _PREVIEW_ROWS + 1, "partitions": 1}
    with connection_flags.connect(args) as sap:
        scan = sap.scan_table(args.table, **keywords)
        with output.opened(args.output) as sink:
            # pyarrow's modules for the formats are slow to import.
            if form == "table":
                _write_table(scan._table(), sink, is_preview)
            elif form == "csv":
                from erpl._cli import csv

                csv.write(scan, sink, guard_formulas=not args.no_formula_guard)
            else:
                from erpl._cli import parquet

                parquet.write(scan, sink)
    if args.output:
        print(f"Wrote {scan.stats['rows']:,} rows to {args.output}", file=sys.stderr)
    return 0


def _format(output: Path | None) -> str:
    if output is None:
        return "table" if sys.stdout.isatty() else "csv"
    if output.suffix.lower() not in _SUFFIXES:
        raise ConfigError(
            f"The name {output} does not tell the format. End it in .csv or .parquet, or add --format."
        )
    return _SUFFIXES[output.suffix.lower()]


def _write_table(table: pa.Table, sink: BinaryIO, is_preview: bool) -> None:
    text = as_text(table[:_PREVIEW_ROWS] if is_preview else table) + "\n"
    sink.write(text.encode(sys.stdout.encoding if sink.isatty() else "utf-8", "backslashreplace"))
    sink.flush()
    if is_preview and table.num_rows > _PREVIEW_ROWS:
        print(
            f"These are the first {_PREVIEW_ROWS} rows. For more, use --max-rows or --output.",
            file=sys.stderr,
        )
