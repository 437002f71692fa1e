"""Compare copies, or the current rows of extracts, with what SAP holds now, and show the rows that differ.

It reads each table again with the stored columns and filter. Rows that do not fit into memory go to temporary
files. Exits with 0 if the rows are the same, 3 if they differ, 1 after a failure that a retry may fix, and 2 after
one that you must fix.
"""

import argparse
import json
import sys
from contextlib import ExitStack
from typing import Any

import pyarrow as pa

import erpl
from erpl import _core
from erpl._arguments import extract as extract_arguments
from erpl._arguments import read as read_arguments
from erpl._arguments import storage
from erpl._cli import connection_flags, job, read_flags, storage_flags
from erpl._delta import DeltaLog
from erpl._display import differences
from erpl._display.listing import as_text, cell, printable
from erpl._display.progress import counted
from erpl._errors import Error

_DIFFERENT = 3
_SET_BY_THE_RUN = ("columns", "filter", "max_rows", "on_invalid", "as_text", "time_as", "currency")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tables", nargs="+", metavar="TABLE")
    add("path", metavar="PATH", help="the folder or URL that was given to `erpl sync` or `erpl extract`")
    add("--run", dest="run_id", metavar="ID", help="check only this run, against the rows that it asked for")
    add("--show", type=int, default=20, metavar="N", help="the most keys to show (default: 20)")
    add("--json", action="store_true", help="print a line of JSON for each table")
    storage_flags.add(parser)
    read_flags.add(parser, without=_SET_BY_THE_RUN)
    connection_flags.add(parser)


def run(args: argparse.Namespace) -> int:
    """One table's failure does not keep the others from being checked."""
    statuses, sap = {0}, None
    with ExitStack() as stack:
        for table in args.tables:
            name = table.strip().upper()
            try:
                sap = sap or stack.enter_context(connection_flags.connect(args))
                result = _Result(name, _verify(sap, table, args), args.show)
            except Error as error:
                statuses.add(job.exit_code(error))
                print(f"erpl verify: {error}", file=sys.stderr)
                if args.json:
                    print(json.dumps({"table": name, "equal": None, "error": str(error)}))
            else:
                statuses.add(0 if result.equal else _DIFFERENT)
                print(json.dumps(result.as_json(), default=cell) if args.json else result.as_text())
    return min(statuses - {0}, default=0)


def _verify(sap: erpl.Connection, table: str, args: argparse.Namespace) -> dict[str, Any]:
    options = _core.Options(read_arguments.parse(table, read_flags.keywords(args)))
    path = storage.parse(args.path, storage_flags.options(args.path, args))
    shown = read_arguments.whole_number("--show", args.show, 0)
    with sap._handle.use() as client:
        return _core.verify(
            client, path, extract_arguments.run_id(args.run_id), options, shown, DeltaLog(path)
        )


class _Result:
    def __init__(self, table: str, verification: dict[str, Any], shown: int) -> None:
        self._table, self._verification = table, verification
        self._rows, self._unmatched, examples = zip(*verification["sides"], strict=True)
        self._examples = stored, live = [pa.table(rows) for rows in examples]
        self._keys = (
            differences.by_key(stored, live, verification["key"])[:shown] if verification["key"] else []
        )
        self._stored = "the extract" if verification["version"] is None else "the copy"
        self.equal = not (any(self._unmatched) or verification["strays"])

    def as_json(self) -> dict[str, Any]:
        sides = zip(("extract", "sap"), self._rows, self._unmatched, self._examples, strict=True)
        by_key = [
            {
                "key": difference.key,
                "only_in_extract": len(difference.left),
                "only_in_sap": len(difference.right),
                "columns": {
                    name: {"extract": one, "sap": other} for name, (one, other) in difference.columns.items()
                },
            }
            for difference in self._keys
        ]
        return {
            "table": self._table,
            "equal": self.equal,
            "error": None,
            "run": next(reversed(self._verification["runs"]), None),
            **{name: self._verification[name] for name in ("runs", "version", "not_checked", "strays")},
            **{
                side: {"rows": rows, "unmatched": unmatched, "examples": examples.to_pylist()}
                for side, rows, unmatched, examples in sides
            },
            "differences": by_key,
        }

    def as_text(self) -> str:
        runs, (stored, live) = self._verification["runs"], self._rows
        several = f"{len(runs)} runs" if runs else f"Version {self._verification['version']}"
        what = f"{f'Run {runs[0]}' if len(runs) == 1 else several} of {self._table}"
        if any(self._unmatched):
            lines = [f"{what} and SAP differ, with {stored:,} and {counted(live, 'row')}.", *self._listing()]
        else:
            lines = [f"{what} and SAP hold the same {counted(stored, 'row')}."]
        lines += [f"Not checked: {rows}." for rows in self._verification["not_checked"]]
        lines += [
            f"{printable(file)} is no file of its run. Move it away." for file in self._verification["strays"]
        ]
        return "\n".join(lines)

    def _listing(self) -> list[str]:
        if self._verification["key"]:
            counts = "{1:,} only in {0}, and {2:,} only in SAP:".format(self._stored, *self._unmatched)
            return [counts, *(f"  {it.text(f'in {self._stored}', 'in SAP')}" for it in self._keys)]
        sides = zip((self._stored, "SAP"), self._unmatched, self._examples, strict=True)
        return [f"{count:,} only in {place}:\n{as_text(rows)}" for place, count, rows in sides if count]
