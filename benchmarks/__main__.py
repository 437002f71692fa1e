"""Runs the suites, and prints each figure beside its target."""

import argparse
import importlib
import json
import sys
import time
from dataclasses import asdict
from pathlib import Path

from benchmarks import plot
from benchmarks.figures import Figure
from benchmarks.harness import processor

SUITES = (
    "cpu",
    "floor",
    "et_data",
    "encryption",
    "scaling",
    "start",
    "memory",
    "load",
    "count",
    "sql",
    "calls",
    "virtual",
    "published",
    "trial",
    "routes",
    "servers",
    "widths",
    "extract",
    "nights",
    "sync",
)


def main() -> int:
    parser = argparse.ArgumentParser(prog="make bench BENCH=", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)} (default: all)")
    parser.add_argument("--quick", action="store_true", help="fewer rows; the targets are for the full size")
    parser.add_argument("--json", type=Path, metavar="FILE", help="append the figures here, one on each line")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the suite `published` there")
    args = parser.parse_args()
    if unknown := set(args.suites) - set(SUITES):
        parser.error(f"there is no suite {unknown.pop()}; choose from {', '.join(SUITES)}")
    print(f"Processor: {processor()}")
    figures: list[Figure] = []
    for name in args.suites or SUITES:
        suite, started = importlib.import_module(f"benchmarks.{name}"), time.monotonic()
        print(f"\n{name}: {suite.__doc__}", flush=True)
        for figure in suite.measure(args.quick):
            print(f"  {figure}", flush=True)
            figures.append(figure)
            if args.json:
                with args.json.open("a") as file:
                    print(json.dumps({"suite": name, **asdict(figure)}), file=file)
        print(f"  ({time.monotonic() - started:.0f} s)")
    if args.plot:
        plot.draw(figures, args.plot)
    missed = [figure for figure in figures if figure.is_met is False]
    print(f"\nTargets missed: {len(missed)}", *missed, sep="\n  ")
    return 1 if missed and not args.quick else 0


sys.exit(main())
