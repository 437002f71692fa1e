"""Call a function module, with JSON in and out.

An object is one call, whose result is printed as an object. An array of objects is many calls, and each gets a line of
JSON: its result, or an object with "error" and "ran". Dates and times are ISO texts, and bytes are hexadecimal.
"""

import argparse
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from erpl._calls import Calls
from erpl._cli import connection_flags, json_values, read_flags
from erpl._errors import ConfigError, Error


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("function", metavar="FUNCTION")
    add(
        "parameters",
        metavar="JSON",
        nargs="?",
        default="{}",
        help="the parameters, their file, or - for standard input",
    )
    add("--describe", action="store_true", help="list the parameters and their fields, and call nothing")
    add(
        "--commit",
        action="store_true",
        help="save the work of each call that succeeds, which is else discarded",
    )
    add("--skip", action="append", metavar="NAMES", help="outputs to leave in SAP, with commas between")
    add("--no-check", action="store_true", help="do not fail for an error message in RETURN")
    add("--timeout", type=float, metavar="SECONDS", help="how long one call may take")
    add(
        "--idempotent",
        action="store_true",
        help="repeat a call whose connection broke, since that does no harm",
    )
    read_flags.add(parser, without=read_flags.all_but("partitions", "on_invalid"))
    connection_flags.add(parser)


def run(args: argparse.Namespace) -> int:
    if args.parameters == "-" and args.password_stdin:
        raise ConfigError(
            "Standard input cannot hold both the parameters and the password. Use --password-env."
        )
    if args.commit and args.no_check:
        raise ConfigError(
            "--commit with --no-check would save the work of calls that failed. Leave --no-check out."
        )
    given = json_values.load(args.parameters)
    is_many = isinstance(given, list)
    keywords = {"progress": None if is_many else False, **read_flags.keywords(args)}
    keywords |= {"commit": args.commit, "idempotent": args.idempotent, "check": not args.no_check}
    with connection_flags.connect(args) as sap:
        if args.describe:
            print(sap.describe_function(args.function, fields=True))
            return 0
        calls = sap.call_many(
            args.function,
            given if is_many else [given],
            skip=args.skip or (),
            timeout=args.timeout,
            **keywords,
        )
        failed = _print_lines(calls, len(given)) if is_many else _print_whole(calls)
    if failed:
        raise Error(f"{failed:,} of {len(given):,} calls failed. Their lines have the errors.")
    return 0


@contextmanager
def _accounting_for(calls: Calls) -> Iterator[None]:
    """Whatever ends the calls early, standard error says which have run. Schedulers stop a job with SIGTERM."""
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with calls:
            yield
    except (KeyboardInterrupt, OSError):
        print(f"erpl call: stopped early: {calls._summary()}.", file=sys.stderr)
        raise
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _print_whole(calls: Calls) -> int:
    with _accounting_for(calls):
        outcome = next(calls)
    result = outcome.result if isinstance(outcome, Error) else outcome
    if result is not None:
        print(json_values.dump(result, indent=""))
    if isinstance(outcome, Error):
        raise outcome
    return 0


def _print_lines(calls: Calls, count: int) -> int:
    """Returns how many calls failed. After an interruption, each of the `count` calls still gets its line."""
    try:
        with _accounting_for(calls):
            return sum(map(_print_line, calls))
    except KeyboardInterrupt:
        for outcome in calls:
            _print_line(outcome)
        for _ in range(count - len(calls.ran)):
            print(json_values.dump({"error": "The call was not started.", "ran": False, "result": None}))
        raise


def _print_line(outcome: dict[str, Any] | Error) -> bool:
    """Returns whether the call failed."""
    line = (
        {"error": str(outcome), "ran": outcome.ran, "result": outcome.result}
        if isinstance(outcome, Error)
        else outcome
    )
    print(json_values.dump(line), flush=True)
    return isinstance(outcome, Error)
