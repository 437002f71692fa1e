"""Find tables and views by name or by description."""

import argparse
import json
import sys

from erpl._cli import connection_flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help="a part of the name, or a pattern with * and ?"
    )
    parser.add_argument("--text", metavar="WORDS", help="words that the description holds, in either case")
    parser.add_argument("--json", action="store_true", help="print a list with an object for each table")
    connection_flags.add(parser)


def run(args: argparse.Namespace) -> int:
    with connection_flags.connect(args) as sap:
        found = sap.search_tables(args.name, args.text)
    if args.json:
        print(json.dumps(list(found), indent=2))
    elif found:
        print(found)
    else:
        print("No table or view matches.", file=sys.stderr)
    return 0
