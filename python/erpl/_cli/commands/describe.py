"""List a table's columns, with their keys, types and descriptions."""

import argparse
import json

from erpl._cli import connection_flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", metavar="TABLE")
    parser.add_argument("--json", action="store_true", help="print a list with an object for each column")
    connection_flags.add(parser)


def run(args: argparse.Namespace) -> int:
    with connection_flags.connect(args) as sap:
        columns = sap.describe(args.table)
    print(json.dumps(list(columns), indent=2) if args.json else columns)
    return 0
