"""Try the connection, and say what works and what is missing.

The report holds no password, host name or table contents, so it can be forwarded to a Basis team.
The exit status is 0 if erpl is ready to read, and 1 if not.
"""

import argparse
import json

from erpl._commands import _connection_flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _connection_flags.add(parser)
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")


def run(args: argparse.Namespace) -> int:
    with _connection_flags.connect(args) as sap:
        report = sap.check()
    print(json.dumps(report._plain(), indent=2) if args.json else report)
    return 0 if report.ok else 1
