"""Rows as an Excel workbook. A text stays text, and so does any value that Excel would change."""

import datetime as dt
import math
import shutil
import tempfile
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from erpl._display.listing import cell
from erpl._errors import Error
from erpl._extras import require

# Excel's limits. One row is the header.
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT, _DIGITS = 1_048_575, 16_384, 32_767, 15
# Excel has no earlier year, and takes 1900 for a leap year.
_FIRST_DAY = dt.date(1900, 3, 1)
_WIDEST_COLUMN = 50
_WAY_OUT = "Write .csv or .parquet instead"


def write(schema: pa.Schema, batches: Iterable[pa.RecordBatch], sink: BinaryIO) -> None:
    xlsxwriter = require("xlsxwriter", "xlsx")
    if len(schema) > _MOST_COLUMNS:
        raise Error(f"Excel holds at most {_MOST_COLUMNS:,} columns. {_WAY_OUT}.")
    # The library completes a workbook even after a failure, so the sink gets a copy.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "rows.xlsx")
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        try:
            with xlsxwriter.Workbook(path, options) as workbook:
                sheet = _Sheet(workbook, schema)
                for batch in batches:
                    sheet.add(batch)
                sheet.finish()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        with path.open("rb") as file:
            shutil.copyfileobj(file, sink)


class _Sheet:
    def __init__(self, workbook: Any, schema: pa.Schema) -> None:
        self._sheet = workbook.add_worksheet()
        self._names = schema.names
        self._text_format = workbook.add_format({"num_format": "@"})
        self._formats = [workbook.add_format({"num_format": _number_format(kind)}) for kind in schema.types]
        self._widths = [0] * len(schema)
        self._row = 0
        bold = workbook.add_format({"bold": True, "num_format": "@"})
        for column, name in enumerate(schema.names):
            self._write_text(column, name, bold)

    def add(self, batch: pa.RecordBatch) -> None:
        if self._row + batch.num_rows > _MOST_ROWS:
            raise Error(f"Excel holds at most {_MOST_ROWS:,} rows. {_WAY_OUT}, or select fewer rows.")
        for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            self._row += 1
            for column, value in enumerate(values):
                if value is None or value == "":
                    continue
                if _is_kept(value):
                    self._sheet.write(self._row, column, value, self._formats[column])
                    self._widths[column] = max(self._widths[column], len(str(value)) * 5 // 4)
                else:
                    self._write_text(column, cell(value), self._text_format)

    def finish(self) -> None:
        self._sheet.freeze_panes(1, 0)
        self._sheet.autofilter(0, 0, self._row, len(self._names) - 1)
        self._sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        for column, width in enumerate(self._widths):
            self._sheet.set_column(column, column, min(width + 4, _WIDEST_COLUMN))

    def _write_text(self, column: int, text: str, form: object) -> None:
        if len(text.encode("utf-16-le")) > 2 * _LONGEST_TEXT:
            raise Error(
                f"{self._names[column]} in row {self._row} has more than the {_LONGEST_TEXT:,} characters that "
                f"Excel holds in a cell. {_WAY_OUT}, or leave that column out."
            )
        if text.startswith("<r>") and text.endswith("</r>"):
            # The library would take the whole text for its own XML.
            self._sheet.write_rich_string(self._row, column, text[0], text[1], text[2:], form)
        else:
            self._sheet.write_string(self._row, column, text, form)
        self._widths[column] = max(self._widths[column], len(text))


def _is_kept(value: object) -> bool:
    """Whether Excel has a type that holds this value."""
    match value:
        case int() | Decimal():
            return len("".join(map(str, Decimal(value).as_tuple().digits)).rstrip("0")) <= _DIGITS
        case float():
            return math.isfinite(value)
        case dt.datetime():
            return value.tzinfo is None and not value.microsecond and value.date() >= _FIRST_DAY
        case dt.date():
            return value >= _FIRST_DAY
        case dt.time():
            return value.tzinfo is None and not value.microsecond
    return False


def _number_format(kind: pa.DataType) -> str:
    if pa.types.is_decimal(kind) and kind.scale > 0:
        # An actual amount has five decimals, of which most currencies use two.
        return "#,##0." + ("0" * min(kind.scale, 2)).ljust(kind.scale, "#")
    if pa.types.is_decimal(kind) or pa.types.is_integer(kind):
        return "0"
    if pa.types.is_date(kind):
        return "yyyy-mm-dd"
    if pa.types.is_time(kind):
        return "hh:mm:ss"
    return "yyyy-mm-dd hh:mm:ss" if pa.types.is_timestamp(kind) else "General"
