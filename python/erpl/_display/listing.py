"""Small tables for people to read, in a terminal and in a notebook. Control characters from SAP are escaped."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from erpl._display import html
from erpl._extras import require

if TYPE_CHECKING:
    import pandas
    import polars

# Control characters, and those that break a line or turn its direction.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_MOST_SHOWN = 1000


class Listing:
    """A small table. `print` shows all of it, and iterating gives each row as a dict.

    `pyarrow.table`, `pandas.DataFrame`, `polars.DataFrame` and DuckDB take it as it is.
    """

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    def __len__(self) -> int:
        return int(self._table.num_rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self._table.to_pylist())

    def to_pandas(self) -> "pandas.DataFrame":
        require("pandas", "pandas")
        frame: pandas.DataFrame = self._table.to_pandas()
        return frame

    def to_polars(self) -> "polars.DataFrame":
        frame: polars.DataFrame = require("polars", "polars").DataFrame(self._table)
        return frame

    def __str__(self) -> str:
        return as_text(self._table)

    def __repr__(self) -> str:
        return f"{as_text(self._table[:_MOST_SHOWN])}\n{self._rest()}".rstrip("\n")

    def _repr_html_(self) -> str:
        rows = zip(*(column.to_pylist() for column in self._table[:_MOST_SHOWN].columns), strict=True)
        cells = ([value if type(value) is int else printable(cell(value)) for value in row] for row in rows)
        return html.table("", self._table.column_names, cells, note=self._rest())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.__arrow_c_stream__(requested_schema)

    def _rest(self) -> str:
        rest = len(self) - _MOST_SHOWN
        return f"and {rest:,} more rows, which print() shows" if rest > 0 else ""


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def as_text(table: pa.Table) -> str:
    """Aligned columns under their names, with numbers to the right."""
    columns = []
    for field, cells in zip(table.schema, _cells(table), strict=True):
        widths = [_width(cell) for cell in cells]
        widest = max(widths)
        right = pa.types.is_integer(field.type) or pa.types.is_decimal(field.type)
        gaps = (" " * (widest - width) for width in widths)
        head, *body = (gap + cell if right else cell + gap for cell, gap in zip(cells, gaps, strict=True))
        columns.append([head, "-" * widest, *body])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def cell(value: object) -> str:
    match value:
        case None | False:
            return ""
        case True:
            return "X"
        case bytes():
            return value.hex().upper()
        case Decimal():
            return format(value, "f")
    return str(value)


def _cells(table: pa.Table) -> list[list[str]]:
    """Each column, from its name down."""
    return [
        [printable(cell(value)) for value in [name, *column.to_pylist()]]
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]


def _width(text: str) -> int:
    """The places that a text takes in a terminal."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))
