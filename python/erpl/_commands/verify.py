"""Compare a finished extract with what SAP holds now, and show the rows that differ.

It reads the table again with the run's own columns and filter. Rows that wait for their twin go to temporary files.
Exits with 0 if the rows are the same, 3 if they differ, 1 if the work failed, and 2 if the arguments are wrong.
"""

import argparse
import json

import pyarrow as pa

from erpl import _core, _extract_keywords, _keywords
from erpl._commands import _connection_flags, _read_flags
from erpl._listing import as_text, cell
from erpl._progress import counted

_DIFFERENT = 3
_SET_BY_THE_RUN = ("columns", "filter", "max_rows", "on_invalid", "as_text", "time_as", "currency")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", metavar="TABLE")
    add("path", metavar="PATH", help="the folder that was given to `erpl extract`")
    add("--run", dest="run_id", metavar="ID", help="default: the last run that finished")
    add("--show", type=int, default=20, metavar="N", help="the most rows to show of each side (default: 20)")
    add("--json", action="store_true", help="print the result as JSON")
    _read_flags.add(parser, without=_SET_BY_THE_RUN)
    _connection_flags.add(parser)


def run(args: argparse.Namespace) -> int:
    options = _core.Options(json.dumps(_keywords.encode(args.table, _read_flags.keywords(args))))
    path, shown = _extract_keywords.folder(args.path), _keywords.whole_number("--show", args.show, 0)
    wanted = _extract_keywords.run_id(args.run_id)
    with _connection_flags.connect(args) as sap, sap._link.logging_on() as client:
        run, stored, live = _core.verify(client, path, wanted, options, shown)
    name, equal = args.table.strip().upper(), not (stored[1] or live[1])
    if args.json:
        sides = {
            side: {"rows": rows, "unmatched": unmatched, "examples": pa.table(examples).to_pylist()}
            for side, (rows, unmatched, examples) in (("extract", stored), ("sap", live))
        }
        print(json.dumps({"table": name, "run": run, "equal": equal, **sides}, default=cell))
    elif equal:
        print(f"Run {run} of {name} and SAP hold the same {counted(stored[0], 'row')}.")
    else:
        print(f"Run {run} of {name} holds {counted(stored[0], 'row')} and SAP {live[0]:,}, and they differ.")
        for place, (_, unmatched, examples) in (("the extract", stored), ("SAP", live)):
            if unmatched:
                print(f"\n{unmatched:,} only in {place}:\n{as_text(pa.table(examples))}")
    return 0 if equal else _DIFFERENT
