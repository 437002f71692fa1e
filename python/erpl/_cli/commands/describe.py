"""List a table's columns, with their keys, types and descriptions."""

import argparse

from erpl._cli import connection_flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", metavar="TABLE")
    connection_flags.add(parser)


def run(args: argparse.Namespace) -> int:
    with connection_flags.connect(args) as sap:
        print(sap.describe(args.table))
    return 0
