"""Read a table to the terminal, to CSV or to Parquet.

A terminal shows the first 20 rows, unless --max-rows says otherwise. A pipe gets all rows as CSV. A file gets its
name only when it is complete.
"""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from erpl._commands import _connection_flags, _read_flags
from erpl._errors import ConfigError, Error
from erpl._listing import as_text
from erpl._scan import Scan

_PREVIEW_ROWS = 20
_SUFFIXES = {".csv": "csv", ".parquet": "parquet", ".pq": "parquet"}
_ROW_GROUP_BYTES = 64 << 20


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
    _read_flags.add(parser)
    _connection_flags.add(parser)


def run(args: argparse.Namespace) -> int:
    if args.output == Path("-"):
        args.output = None
    form = args.format or _format(args.output)
    keywords = _read_flags.keywords(args)
    if form != "parquet":
        keywords.setdefault("time_as", "string")
    is_preview = form == "table" and args.max_rows is None and args.output is None
    if is_preview:
        keywords |= {"max_rows": _PREVIEW_ROWS + 1, "partitions": 1}
    with _connection_flags.connect(args) as sap:
        scan = sap.scan_table(args.table, **keywords)
        with _opened(args.output) as sink:
            if form == "table":
                _write_table(scan._table(), sink, is_preview)
            elif form == "csv":
                _write_csv(scan, sink, not args.no_formula_guard)
            else:
                _write_parquet(scan, sink)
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


@contextmanager
def _opened(output: Path | None) -> Iterator[BinaryIO]:
    try:
        if output is None:
            yield sys.stdout.buffer
        elif output.exists() and not output.is_file():
            with output.open("wb") as device:
                yield device
        else:
            with _replacing(output.resolve()) as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(f"Cannot write {output or 'the output'}: {error.strerror or error}.") from error


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """The file appears whole or not at all, and one that it replaces lends it its permissions."""
    partial = path.with_name(f".erpl-{os.urandom(6).hex()}.partial")
    try:
        with partial.open("xb") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _write_table(table: pa.Table, sink: BinaryIO, is_preview: bool) -> None:
    text = as_text(table[:_PREVIEW_ROWS] if is_preview else table) + "\n"
    sink.write(text.encode(sys.stdout.encoding if sink.isatty() else "utf-8", "backslashreplace"))
    sink.flush()
    if is_preview and table.num_rows > _PREVIEW_ROWS:
        print(
            f"These are the first {_PREVIEW_ROWS} rows. For more, use --max-rows or --output.",
            file=sys.stderr,
        )


def _write_csv(scan: Scan, sink: BinaryIO, guard_formulas: bool) -> None:
    from erpl._commands._csv import CsvWriter

    writer = CsvWriter(sink, scan.schema, guard_formulas=guard_formulas)
    try:
        for batch in scan.batches():
            writer.write(batch)
    except BaseException:
        with suppress(OSError):
            writer.abandon()
        raise
    writer.finish()
    if writer.guarded:
        cells = "1 cell" if writer.guarded == 1 else f"{writer.guarded:,} cells"
        warnings.warn(
            f"Put a ' before the text of {cells} that a spreadsheet would run as a formula. "
            "--no-formula-guard writes the text unchanged.",
            stacklevel=1,
        )


def _write_parquet(scan: Scan, sink: BinaryIO) -> None:
    import pyarrow.parquet

    if sink.isatty():
        raise ConfigError("Parquet is not for a terminal. Name a file with --output.")
    # The writer adds a valid footer even when it is only dropped. So it writes here, and a failure passes nothing on.
    held = _Held()
    with pyarrow.parquet.ParquetWriter(held, scan.schema, compression="zstd") as writer:
        for group in _row_groups(scan):
            writer.write_table(group)
            held.pass_on(sink)
    held.pass_on(sink)


def _row_groups(scan: Scan) -> Iterator[pa.Table]:
    batches, size = [], 0
    for batch in scan.batches():
        batches.append(batch)
        size += batch.nbytes
        if size >= _ROW_GROUP_BYTES:
            yield pa.Table.from_batches(batches)
            batches, size = [], 0
    if batches:
        yield pa.Table.from_batches(batches)


class _Held(io.BytesIO):
    def pass_on(self, sink: BinaryIO) -> None:
        sink.write(self.getvalue())
        self.seek(0)
        self.truncate()
