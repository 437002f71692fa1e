"""Write tables as Parquet to a folder or to S3, and resume where an earlier attempt stopped.

Exits with 0 when every table is complete, 1 after a failure that a retry may fix, 2 after one that you must fix,
3 at the deadline, 130 on Ctrl-C and 143 on SIGTERM. However it ends, the same command resumes.
"""

import argparse
import json
from collections.abc import Collection

from erpl._cli import config_file, connection_flags, read_flags
from erpl._display.progress import counted
from erpl._errors import Error, is_retryable
from erpl._extract import Extract, Reports
from erpl._handle import logger

_FAILED, _NOT_RETRYABLE, _AT_THE_DEADLINE = 1, 2, 3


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
    add(
        "--overlap",
        metavar="SPAN",
        help="how far before the last run's newest change to start (default: 15m)",
    )
    add("--since", metavar="MOMENT", help="leave out the rows last stamped before this, such as 2026-01-31")
    add("--timezone", metavar="ZONE", help="the time zone of SAP's dates and times, such as Europe/Berlin")
    add(
        "--full",
        action="store_true",
        default=None,
        help="read all rows, which also drops those deleted in SAP",
    )
    add("--deadline", metavar="WHEN", help="stop after 1h30m, or at 2026-12-25T05:30+01:00")
    add("--json", action="store_true", help="print the report as JSON, however the extract ends")
    read_flags.add(parser)
    connection_flags.add(parser)


def run(args: argparse.Namespace) -> int:
    names = ("watermark", "overlap", "since", "timezone", "full")
    own = {name: value for name in names if (value := getattr(args, name)) is not None}
    keywords = {**read_flags.keywords(args), **own, "progress": True}
    if args.run_id is not None:
        keywords["run"] = args.run_id
    tables: Collection[str] = ()
    extract, reason = None, "The extract was interrupted."
    try:
        tables, path = config_file.tables_and_path(args)
        if args.config is not None:
            tables, keywords = config_file.select(args.config, tables, keywords, (*names, "run"))
        with connection_flags.connect(args) as sap:
            extract = Extract(sap._handle, tables, path, args.deadline, keywords)
            extract.run()
    except Error as error:
        reason = str(error)
        for line in reason.splitlines():
            logger.error("%s", line)
        if extract and extract.is_only_late:
            return _AT_THE_DEADLINE
        return _FAILED if is_retryable(error) else _NOT_RETRYABLE
    finally:
        not_begun = {table.strip().upper(): {"finished": False, "error": reason} for table in tables}
        report = extract.report if extract and extract.report else not_begun
        print(json.dumps(report) + "\n" if args.json else _summary(report), end="")
    return 0


def _summary(report: Reports) -> str:
    lines = []
    for name, table in report.items():
        if table["finished"]:
            notes = [
                table["watermark"]
                and f"{'a full run' if table['full'] else 'changes'} up to {table['watermark']}",
                table["nulled"] and f"{counted(sum(table['nulled'].values()), 'value')} read as null",
                table["vanished"] and f"{counted(table['vanished'], 'row')} gone during the read",
            ]
            stored = f"{name}: {counted(table['rows'], 'row')} in {table['path']}"
            lines.append(", ".join([stored, *filter(None, notes)]) + "\n")
    return "".join(lines)
