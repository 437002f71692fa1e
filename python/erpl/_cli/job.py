"""What `erpl extract` and `erpl sync` share: their common flags, their output and their exit codes."""

import argparse
import json
from collections.abc import Callable, Collection, Mapping
from typing import Any

from erpl._arguments.job import Kind
from erpl._cli import config_file, connection_flags, read_flags, storage_flags
from erpl._errors import Error, is_retryable
from erpl._handle import logger
from erpl._job import Job

_FAILED, _NOT_RETRYABLE, _AT_THE_DEADLINE = 1, 2, 3


def exit_code(error: Error) -> int:
    return _FAILED if is_retryable(error) else _NOT_RETRYABLE


def add_flags(parser: argparse.ArgumentParser, *, without: Collection[str] = ()) -> None:
    """`without` names the keywords of a read that the command does not take."""
    add = parser.add_argument
    add(
        "--overlap",
        metavar="SPAN",
        help="how far before the last run's newest change to start (default: 15m)",
    )
    add("--timezone", metavar="ZONE", help="the time zone of SAP's dates and times, such as Europe/Berlin")
    add("--deadline", metavar="WHEN", help="stop after 1h30m, or at 2026-12-25T05:30+01:00")
    add("--json", action="store_true", help="print the report as JSON, however the command ends")
    storage_flags.add(parser)
    read_flags.add(parser, without=without)
    connection_flags.add(parser)


def run(
    kind: Kind[Any],
    args: argparse.Namespace,
    own: Mapping[str, Any],
    summary: Callable[[Mapping[str, Any]], str],
) -> int:
    """`own` has the values of the command's own flags, and `summary` words the report of a finished table."""
    given = {name: value for name, value in own.items() if value is not None}
    keywords = {**read_flags.keywords(args), **given, "progress": True}
    tables: Collection[str] = ()
    job, reason = None, f"The {kind.name} was interrupted."
    try:
        tables, path = config_file.tables_and_path(args)
        if args.config is not None:
            tables, keywords = config_file.select(args.config, tables, keywords, kind)
        storage_options = storage_flags.options(path, args)
        with connection_flags.connect(args) as sap:
            job = Job(kind, sap._handle, tables, path, args.deadline, keywords, storage_options)
            job.run()
    except Error as error:
        reason = str(error)
        for line in reason.splitlines():
            logger.error("%s", line)
        if job and job.is_only_late:
            return _AT_THE_DEADLINE
        return exit_code(error)
    finally:
        not_begun = {table.strip().upper(): {"finished": False, "error": reason} for table in tables}
        report = job.report if job and job.report else not_begun
        lines = [f"{name}: {summary(table)}\n" for name, table in report.items() if table["finished"]]
        print(json.dumps(report) + "\n" if args.json else "".join(lines), end="")
    return 0
