"""Write tables as Parquet to a folder or a cloud, and resume where an earlier attempt stopped.

Exits with 0 when every table is complete, 1 after a failure that a retry may fix, 2 after one that you must fix,
3 at the deadline, 130 on Ctrl-C and 143 on SIGTERM. However it ends, the same command resumes.
"""

import argparse
from collections.abc import Mapping
from typing import Any

from erpl._arguments.extract import EXTRACT
from erpl._cli import config_file, job
from erpl._display.progress import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    config_file.add(parser)
    add(
        "--run",
        dest="run_id",
        metavar="ID",
        help="default: the last run if it is unfinished, or else a new one",
    )
    add(
        "--watermark",
        metavar="A,B",
        help="read only the rows that one of these columns shows to be new or changed",
    )
    add("--since", metavar="MOMENT", help="leave out the rows last stamped before this, such as 2026-01-31")
    add(
        "--full",
        action="store_true",
        default=None,
        help="read all rows, which also drops those deleted in SAP",
    )
    job.add_flags(parser)


def run(args: argparse.Namespace) -> int:
    own = {name: getattr(args, "run_id" if name == "run" else name) for name in EXTRACT.keywords}
    return job.run(EXTRACT, args, own, _summary)


def _summary(table: Mapping[str, Any]) -> str:
    notes = [
        table["watermark"] and f"{'a full run' if table['full'] else 'changes'} up to {table['watermark']}",
        table["nulled"] and f"{counted(sum(table['nulled'].values()), 'value')} read as null",
        table["vanished"] and f"{counted(table['vanished'], 'row')} gone during the read",
    ]
    return ", ".join([f"{counted(table['rows'], 'row')} in {table['path']}", *filter(None, notes)])
