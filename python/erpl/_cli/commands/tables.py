"""Find tables and views by name or by description."""

import argparse
import sys

from erpl._cli import connection_flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help="a part of the name, or a pattern with * and ?"
    )
    parser.add_argument("--text", metavar="WORDS", help="words that the description holds, in either case")
    connection_flags.add(parser)


def run(args: argparse.Namespace) -> int:
    with connection_flags.connect(args) as sap:
        found = sap.search_tables(args.name, args.text)
    if found:
        print(found)
    else:
        print("No table or view matches.", file=sys.stderr)
    return 0
