"""Rows as CSV in UTF-8, in which SAP's text stays text."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from erpl import _console
from erpl._display.listing import cell, printable
from erpl._display.progress import counted

_FORMULA = r"^(\s*[=+@-]|[\t\r])"
# A spreadsheet runs neither a lone sign nor a negative number.
_HARMLESS = r"^([+-]|-\d+(\.\d+)?(E[+-]?\d+)?)$"
# With more decimals than these, Arrow writes small numbers with an exponent.
_PLAIN_SCALE = 6


def write(
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
    sink: BinaryIO,
    separator: str,
    *,
    guard_formulas: bool,
) -> None:
    writer = _Writer(sink, schema, separator, guard_formulas=guard_formulas)
    try:
        for batch in batches:
            writer.write(batch)
    except BaseException:
        with suppress(OSError):
            writer.abandon()
        raise
    writer.finish()
    if writer.guarded:
        cells = counted(writer.guarded, "cell")
        warnings.warn(
            f"Put a ' before the text of {cells} that a spreadsheet would run as a formula. "
            "--no-formula-guard writes the text unchanged.",
            stacklevel=1,
        )


class _Writer:
    def __init__(self, sink: BinaryIO, schema: pa.Schema, separator: str, *, guard_formulas: bool) -> None:
        self.guarded = 0
        self._separator = separator
        self._sink = sink
        self._guards = guard_formulas
        self._to_terminal = _console.is_terminal(sink)
        self._names = self._column(pa.array(map(printable, schema.names), pa.string())).to_pylist()
        self._header_due = True

    def write(self, batch: pa.RecordBatch) -> None:
        columns = [self._column(column) for column in batch.columns]
        if len(columns) == 1 and columns[0].null_count:
            # A lone null would be an empty line, which readers skip.
            columns = [columns[0].cast(pa.string()).fill_null("")]
        text = pa.BufferOutputStream()
        options = pyarrow.csv.WriteOptions(include_header=self._header_due, delimiter=self._separator)
        pyarrow.csv.write_csv(pa.record_batch(columns, names=self._names), text, options)
        self._header_due = False
        self._sink.write(text.getvalue())

    def finish(self) -> None:
        if self._header_due:
            self.write(pa.record_batch([pa.array([], pa.string())] * len(self._names), names=self._names))

    def abandon(self) -> None:
        """What went into a pipe cannot be taken back. A last line that is no CSV keeps it from looking whole."""
        if not self._header_due:
            self._sink.write(
                self._separator.encode() * len(self._names) + b'"INCOMPLETE: erpl read did not finish\n'
            )

    def _column(self, column: pa.Array) -> pa.Array:
        kind = column.type
        if _console.IS_WINDOWS and getattr(kind, "tz", None):
            # There Arrow's writer needs a database of time zones that must be downloaded, even for UTC.
            return pc.binary_join_element_wise(
                column.cast(pa.timestamp(kind.unit)).cast(pa.string()), "Z", ""
            )
        if getattr(kind, "scale", 0) > _PLAIN_SCALE:
            return _as_texts(column)
        if kind != pa.string():
            if pa.types.is_primitive(kind) or pa.types.is_decimal(kind):
                return column
            column = _as_texts(column)
        if self._guards and pc.any(suspect := pc.match_substring_regex(column, _FORMULA)).as_py():
            formulas = pc.and_not(suspect, pc.match_substring_regex(column, _HARMLESS))
            self.guarded += formulas.true_count
            column = pc.if_else(formulas, pc.binary_join_element_wise("'", column, ""), column)
        if self._to_terminal:
            return pa.array([text and printable(text) for text in column.to_pylist()], pa.string())
        return column


def _as_texts(column: pa.Array) -> pa.Array:
    return pa.array([None if value is None else cell(value) for value in column.to_pylist()], pa.string())
