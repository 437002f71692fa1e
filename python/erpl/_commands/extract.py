"""Write tables as Parquet to a folder or to S3, and resume where an earlier attempt stopped.

Exits with 0 when every table is complete, 1 if one failed, 2 if the arguments are wrong, 3 at the deadline, 130 on
Ctrl-C and 143 on SIGTERM. However it ends, the same command resumes.
"""

import argparse
import datetime as dt
import json
import re
import sys
from contextlib import suppress

from erpl._commands import _connection_flags, _read_flags
from erpl._errors import ExtractError
from erpl._extract import Extract, Reports
from erpl._extract_keywords import OVERLAP
from erpl._progress import counted

_AT_THE_DEADLINE = 3
_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tables", nargs="+", metavar="TABLE")
    add("path", metavar="PATH", help="a local folder, or s3://bucket/folder")
    add("--run", dest="run_id", metavar="ID", help="default: the table's unfinished run, or else a new one")
    add(
        "--watermark",
        metavar="A[,B]",
        help="read only rows changed since the last run, by this column or pair",
    )
    add(
        "--overlap",
        type=_duration,
        default=OVERLAP,
        metavar="SPAN",
        help="how far before the mark to start (default: 15m)",
    )
    add("--since", metavar="MOMENT", help="where to start if there is no mark yet, such as 2026-01-31")
    add("--timezone", metavar="ZONE", help="of a DATS and a TIMS, such as Europe/Berlin")
    add("--deadline", type=_deadline, metavar="WHEN", help="stop after 1h30m, or at 2026-12-25T05:30+01:00")
    add("--json", action="store_true", help="print the report as JSON, however the extract ends")
    _read_flags.add(parser)
    _connection_flags.add(parser)


def run(args: argparse.Namespace) -> int:
    own = {name: getattr(args, name) for name in ("watermark", "overlap", "since", "timezone")}
    keywords = {**_read_flags.keywords(args), **own, "run": args.run_id, "progress": True}
    with _connection_flags.connect(args) as sap:
        extract = Extract(sap._link, args.tables, args.path, args.deadline, keywords)
        try:
            extract.run()
        except ExtractError as error:
            if not extract.is_only_late:
                raise
            print(f"erpl extract: {error}", file=sys.stderr)
            return _AT_THE_DEADLINE
        finally:
            print(json.dumps(extract.report) + "\n" if args.json else _summary(extract.report), end="")
    return 0


def _summary(report: Reports) -> str:
    lines = []
    for name, table in report.items():
        if table["finished"]:
            mark = f", up to {table['watermark']}" if table["watermark"] else ""
            lines.append(f"{name}: {counted(table['rows'], 'row')} in {table['path']}{mark}\n")
    return "".join(lines)


def _duration(text: str) -> dt.timedelta:
    term = r"(\d{1,6}(?:\.\d+)?) *(d|h|m|s)(?:(?<=m)in)? *"
    spelled = text.strip().lower()
    if not re.fullmatch(f"0|({term})+", spelled):
        raise argparse.ArgumentTypeError(f"{text!r} is no span of time such as 90s, 15m, 1h30m or 2d")
    return dt.timedelta(seconds=sum(float(count) * _UNITS[unit] for count, unit in re.findall(term, spelled)))


def _deadline(text: str) -> dt.datetime | dt.timedelta:
    with suppress(argparse.ArgumentTypeError):
        return _duration(text)
    with suppress(ValueError):
        if (moment := dt.datetime.fromisoformat(text.strip())).tzinfo:
            return moment
    raise argparse.ArgumentTypeError(
        f"{text!r} is neither a span such as 1h30m nor a moment with its offset, such as 2026-12-25T05:30+01:00"
    )
