"""Keep Delta tables equal to SAP's, deletes included, and resume where an earlier attempt stopped.

Without a hint, each run reads the whole table. Give each table its own hints in a file, with --config.

Exits with 0 when every table is up to date, 1 after a failure that a retry may fix, 2 after one that you must fix,
3 at the deadline, 130 on Ctrl-C and 143 on SIGTERM. However it ends, the same command resumes.
"""

import argparse
from collections.abc import Mapping
from typing import Any

from erpl._arguments.sync import MAX_DELETES, RECHECK, SYNC
from erpl._cli import config_file, job
from erpl._display.progress import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    config_file.add(parser)
    add("--watermark", metavar="A,B", help="a hint: columns that tell when a row was created or changed")
    add("--change-documents", metavar="CLASS", help="a hint: the table's class in CDHDR, such as DEBI")
    add(
        "--recheck",
        type=int,
        metavar="RUNS",
        help=f"with hints, compare every row within so many runs (default: {RECHECK})",
    )
    add(
        "--on-missed",
        choices=["reread", "mend"],
        help="if the hints missed a change, read all, or correct what was found (default: reread)",
    )
    add("--deletes", choices=["remove", "mark"], help="mark keeps deleted rows (default: remove)")
    add(
        "--max-deletes",
        type=float,
        metavar="SHARE",
        help=f"refuse to delete more of a copy (default: {MAX_DELETES})",
    )
    add("--full", action="store_true", default=None, help="read all rows, whatever the hints")
    job.add_flags(parser, without=("max_rows", "time_as", "paging"))


def run(args: argparse.Namespace) -> int:
    return job.run(SYNC, args, {name: getattr(args, name, None) for name in SYNC.keywords}, _summary)


def _summary(table: Mapping[str, Any]) -> str:
    notes = [f"{table[change]:,} {change}" for change in ("inserted", "updated", "deleted") if table[change]]
    missed = ", in ".join(
        filter(None, [f"{table['missed']:,} missed by the hints", " and ".join(table["missed_columns"])])
    )
    notes = [*(notes or ["no change"]), *[missed] * bool(table["missed"]), *["read whole"] * table["full"]]
    return (
        f"{counted(table['rows'], 'row')} in {table['path']}, version {table['version']}: {', '.join(notes)}"
    )
