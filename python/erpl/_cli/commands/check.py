"""Try the connection and erpl's assumptions about SAP, and say what works and what is missing.

The report holds no password, host name or table contents, so it can go to a Basis team or into a bug report.
The exit status is 0 if erpl is ready to read, and 1 if not.
"""

import argparse
import json

from erpl._arguments.read import table_name, whole_number
from erpl._check import check
from erpl._cli import connection_flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    connection_flags.add(parser)
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")
    parser.add_argument(
        "--table", metavar="T", help="also read T's first rows by key and by offset, and compare"
    )
    parser.add_argument(
        "--rows", type=int, default=200_000, metavar="N", help="how many rows --table reads (default: 200000)"
    )


def run(args: argparse.Namespace) -> int:
    rows = whole_number("--rows", args.rows, 2)
    with connection_flags.connect(args) as sap:
        report = check(sap._handle, None if args.table is None else (table_name(args.table), rows))
    print(json.dumps(report._plain(), indent=2) if args.json else report)
    return 0 if report.ok else 1
