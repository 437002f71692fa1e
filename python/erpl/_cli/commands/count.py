"""Print the exact number of a table's rows, or of those that meet a filter."""

import argparse

from erpl._cli import connection_flags, read_flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", metavar="TABLE")
    read_flags.add(parser, without=read_flags.all_but("filter", "partitions", "currency"))
    connection_flags.add(parser)


def run(args: argparse.Namespace) -> int:
    with connection_flags.connect(args) as sap:
        print(sap.count(args.table, **read_flags.keywords(args)))
    return 0
