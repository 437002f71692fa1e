"""Rows as CSV in UTF-8, in which SAP's text stays text."""

import warnings
from contextlib import suppress
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from erpl._display.listing import cell, printable
from erpl._display.progress import counted
from erpl._scan import Scan

_FORMULA = r"^(\s*[=+@-]|[\t\r])"
# A spreadsheet runs neither a lone sign nor a negative number.
_HARMLESS = r"^([+-]|-\d+(\.\d+)?(E[+-]?\d+)?)$"
# With more decimals than these, Arrow writes small numbers with an exponent.
_PLAIN_SCALE = 6


def write(scan: Scan, sink: BinaryIO, *, guard_formulas: bool) -> None:
    writer = _Writer(sink, scan.schema, guard_formulas=guard_formulas)
    try:
        for batch in scan.batches():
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
    def __init__(self, sink: BinaryIO, schema: pa.Schema, *, guard_formulas: bool) -> None:
        self.guarded = 0
        self._sink = sink
        self._guards = guard_formulas
        self._to_terminal = sink.isatty()
        self._names = [printable(name) for name in schema.names]
        self._header_due = True

    def write(self, batch: pa.RecordBatch) -> None:
        columns = [self._column(column) for column in batch.columns]
        if len(columns) == 1 and columns[0].null_count:
            # A lone null would be an empty line, which readers skip.
            columns = [columns[0].cast(pa.string()).fill_null("")]
        text = pa.BufferOutputStream()
        options = pyarrow.csv.WriteOptions(include_header=self._header_due)
        pyarrow.csv.write_csv(pa.record_batch(columns, names=self._names), text, options)
        self._header_due = False
        self._sink.write(text.getvalue())

    def finish(self) -> None:
        if self._header_due:
            self.write(pa.record_batch([pa.array([], pa.string())] * len(self._names), names=self._names))

    def abandon(self) -> None:
        """What went into a pipe cannot be taken back. A last line that is no CSV keeps it from looking whole."""
        if not self._header_due:
            self._sink.write(b"," * len(self._names) + b'"INCOMPLETE: erpl read did not finish\n')

    def _column(self, column: pa.Array) -> pa.Array:
        if column.type == pa.binary() or getattr(column.type, "scale", 0) > _PLAIN_SCALE:
            return pa.array([None if v is None else cell(v) for v in column.to_pylist()], pa.string())
        if column.type != pa.string():
            return column
        if self._guards and pc.any(suspect := pc.match_substring_regex(column, _FORMULA)).as_py():
            formulas = pc.and_not(suspect, pc.match_substring_regex(column, _HARMLESS))
            self.guarded += formulas.true_count
            column = pc.if_else(formulas, pc.binary_join_element_wise("'", column, ""), column)
        if self._to_terminal:
            return pa.array([text and printable(text) for text in column.to_pylist()], pa.string())
        return column
