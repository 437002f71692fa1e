"""Read a table to the terminal, to CSV, to Parquet or to Excel.

A terminal shows the first 20 rows, unless --max-rows says otherwise. A pipe gets all rows as CSV. A file gets its
name only when it is complete.
"""

import argparse

from erpl._cli import connection_flags, read_flags, rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", metavar="TABLE")
    rows.add_arguments(parser)
    read_flags.add(parser, presents=True)
    connection_flags.add(parser)


def run(args: argparse.Namespace) -> int:
    keywords = read_flags.keywords(args)
    if rows.format_of(args) != "parquet":
        keywords.setdefault("time_as", "string")
    if rows.is_preview(args):
        keywords |= {"max_rows": rows.PREVIEW_ROWS + 1, "partitions": 1}
    with connection_flags.connect(args) as sap:
        rows.write(args, sap.scan_table(args.table, **keywords))
    return 0
