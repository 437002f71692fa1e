"""How a command writes its rows: the flags, and the choice of format."""

import argparse
import os
import stat
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from erpl import _console
from erpl._cli import output
from erpl._display.listing import as_text
from erpl._errors import ConfigError
from erpl._scan import Scan

PREVIEW_ROWS = 20
_SUFFIXES = {".csv": "csv", ".tsv": "csv", ".parquet": "parquet", ".pq": "parquet", ".xlsx": "xlsx"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "-o",
        "--output",
        type=lambda name: None if name == "-" else Path(name),
        metavar="FILE",
        help="a .csv, .parquet or .xlsx file (default: standard output)",
    )
    add("--format", choices=["table", "csv", "parquet", "xlsx"], help="default: by the file's name")
    add(
        "--separator",
        type=_separator,
        metavar="CHARACTER",
        help="in CSV, what stands between two values, such as ';' or tab (default: a comma)",
    )
    add(
        "--formula-guard",
        action=argparse.BooleanOptionalAction,
        help="in CSV, put a ' before a text that looks like a formula (default: unless it goes into a pipe)",
    )


def _separator(text: str) -> str:
    separator = "\t" if text.lower() in ("tab", r"\t") else text
    # Numbers, dates and times have no quotes, so their characters cannot separate.
    if len(separator) != 1 or separator not in ",;\t|~^!#$%&*/=?@\\`":
        raise argparse.ArgumentTypeError(
            "it takes one character that no number has, such as ';' or '|', or tab"
        )
    return separator


def format_of(args: argparse.Namespace) -> str:
    if args.format:
        form: str = args.format
    elif args.output is None:
        form = "table" if _console.is_terminal(sys.stdout) and not args.separator else "csv"
    elif args.output.suffix.lower() in _SUFFIXES:
        form = _SUFFIXES[args.output.suffix.lower()]
    else:
        raise ConfigError(
            f"The name {args.output} does not tell the format. End it in .csv, .parquet or .xlsx, or add --format."
        )
    if args.separator and form != "csv":
        raise ConfigError(f"--separator is for CSV, and the format is {form}. Leave it out.")
    return form


def is_preview(args: argparse.Namespace) -> bool:
    """Whether only the first rows are shown."""
    return format_of(args) == "table" and getattr(args, "max_rows", None) is None and args.output is None


def write(args: argparse.Namespace, rows: Scan | pa.Table) -> None:
    form = format_of(args)
    with output.opened(args.output) as sink:
        if form == "table":
            _write_table(rows._table() if isinstance(rows, Scan) else rows, sink, is_preview(args))
        else:
            _write_batches(
                args, rows.schema, rows.batches() if isinstance(rows, Scan) else rows.to_batches(), sink
            )
    if args.output:
        count = rows.stats["rows"] if isinstance(rows, Scan) else rows.num_rows
        print(f"Wrote {count:,} rows to {args.output}", file=sys.stderr)


def _write_batches(
    args: argparse.Namespace, schema: pa.Schema, batches: Iterable[pa.RecordBatch], sink: BinaryIO
) -> None:
    """The modules for the formats are slow to import."""
    form = format_of(args)
    if form == "csv":
        from erpl._cli import csv

        is_tsv = args.output is not None and args.output.suffix.lower() == ".tsv"
        guards = _is_for_people(sink) if args.formula_guard is None else args.formula_guard
        csv.write(schema, batches, sink, args.separator or ("\t" if is_tsv else ","), guard_formulas=guards)
    elif _console.is_terminal(sink):
        raise ConfigError(f"The format {form} is not for a terminal. Name a file with --output.")
    elif form == "xlsx":
        from erpl._cli import xlsx

        xlsx.write(schema, batches, sink)
    else:
        from erpl._cli import parquet

        parquet.write(schema, batches, sink)


def _is_for_people(sink: BinaryIO) -> bool:
    """A file may be opened in a spreadsheet, also one that a shell has made of the output. PowerShell's `>` looks
    like a pipe.
    """
    if _console.IS_WINDOWS:
        return True
    try:
        return _console.is_terminal(sink) or stat.S_ISREG(os.fstat(sink.fileno()).st_mode)
    except OSError:
        return False


def _write_table(table: pa.Table, sink: BinaryIO, is_preview: bool) -> None:
    text = as_text(table[:PREVIEW_ROWS] if is_preview else table) + "\n"
    sink.write(
        text.encode(sys.stdout.encoding if _console.is_terminal(sink) else "utf-8", "backslashreplace")
    )
    sink.flush()
    if is_preview and table.num_rows > PREVIEW_ROWS:
        print(
            f"These are the first {PREVIEW_ROWS} rows. For all, use --output or --format csv.",
            file=sys.stderr,
        )
