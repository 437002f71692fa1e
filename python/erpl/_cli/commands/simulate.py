"""Run a simulated SAP system that any RFC client can log on to.

In a terminal, Enter lets a business day pass, which changes the demo's orders, postings and master data.
"""

import argparse
import json
import os
import signal
import sys
import time
from contextlib import suppress
from typing import get_args

from erpl import _console
from erpl.testing._simulator import CLIENT, PASSWORD, USER, Compression, Generation, Profile, Simulator

_SETTINGS = ("port", "generation", "work_processes", "profile", "time_scale", "compression", "seed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=int, default=0, help="the gateway's port on 127.0.0.1 (default: any free one)")
    add(
        "--generation",
        choices=get_args(Generation),
        default="late",
        help="the version of RFC_READ_TABLE to imitate (default: late)",
    )
    add("--work-processes", type=int, default=8, metavar="N", help="calls that run at once (default: 8)")
    add(
        "--profile",
        choices=get_args(Profile),
        default="none",
        help="a model of the time that SAP takes (default: none)",
    )
    add("--time-scale", type=float, default=1.0, metavar="X", help="multiplies every modelled time")
    add(
        "--compression",
        choices=get_args(Compression),
        default="fast",
        help="fast saves CPU; sap gives SAP's reply sizes (default: fast)",
    )
    add("--seed", type=int, default=0, help="chooses the demo tables' rows")
    add(
        "--websocket",
        type=int,
        nargs="?",
        const=0,
        metavar="PORT",
        help="also serve WebSocket RFC over TLS (default port: any free one)",
    )
    add("--cert-file", metavar="FILE", help="its certificate in PEM (default: a new self-signed one)")
    add("--key-file", metavar="FILE", help="its key, unless that is in the same file")
    add(
        "--snc",
        metavar="NAME",
        help="also accept SNC with MIT Kerberos as this name, whose key is in KRB5_KTNAME",
    )
    add("--json", action="store_true", help="print the logon as one line of JSON when ready")
    add(
        "--control",
        action="store_true",
        help="answer the lines 'counters', 'reset' and 'day' on standard input, and stop at its end",
    )


def run(args: argparse.Namespace) -> int:
    try:
        system = Simulator(**{name: getattr(args, name) for name in _SETTINGS})
        encrypted = _add_encryption(system, args)
    except ValueError as error:
        print(f"erpl simulate: {error}", file=sys.stderr)
        return 2
    # SIGINT too, because a shell starts background jobs with it ignored.
    stopping = [signal.SIGINT, signal.SIGTERM]
    if sys.platform == "win32":
        stopping.append(signal.SIGBREAK)
    handlers = {number: signal.signal(number, signal.default_int_handler) for number in stopping}
    try:
        _announce(system, encrypted, args.json)
        if args.control:
            _answer_commands(system)
        else:
            if _has_terminal():
                _pass_days_on_enter(system)
            while True:
                time.sleep(0.2)
    except KeyboardInterrupt:
        pass
    finally:
        system.close()
        for number, handler in handlers.items():
            signal.signal(number, handler)
    print(json.dumps(system.counters), flush=True)
    return 0


def _add_encryption(system: Simulator, args: argparse.Namespace) -> dict[str, str]:
    """Returns the URL of each kind."""
    urls = {}
    if args.websocket is not None or args.cert_file or args.key_file:
        urls["websocket"] = system.add_websocket(
            cert_file=args.cert_file, key_file=args.key_file, port=args.websocket or 0
        )
    if args.snc:
        urls["snc"] = system.add_snc(args.snc)
    return urls


def _announce(system: Simulator, encrypted: dict[str, str], as_json: bool) -> None:
    logon = {
        "ashost": "127.0.0.1",
        "sysnr": "00",
        "gwhost": "127.0.0.1",
        "gwserv": str(system.port),
        "client": CLIENT,
        "user": USER,
        "passwd": PASSWORD,
    }
    if as_json:
        print(json.dumps({"url": system.url, "port": system.port, "logon": logon, **encrypted}), flush=True)
        return
    keywords = " ".join(f"{name.upper()}={value}" for name, value in logon.items())
    print("A simulated SAP system is running. Ctrl-C stops it.\n")
    for label, url in {"erpl": system.url, **{f"by {kind}": url for kind, url in encrypted.items()}}.items():
        print(f"  {label + ':':16}{'$env:' if _console.IS_WINDOWS else 'export '}ERPL_URL='{url}'")
    print(f"  other clients:  {keywords}\n", flush=True)


def _has_terminal() -> bool:
    """A background job has none, since the shell would stop it for reading."""
    try:
        return _console.is_terminal(sys.stdin) and (
            sys.platform == "win32" or os.tcgetpgrp(0) == os.getpgrp()
        )
    except OSError:
        return False


def _pass_days_on_enter(system: Simulator) -> None:
    """Returns at the end of the input, or when the job is moved to the background."""
    if sys.platform != "win32":
        # Reading in the background then fails, and does not stop the process.
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    print("Press Enter to let a business day pass.", file=sys.stderr, flush=True)
    with suppress(OSError):
        for day, _ in enumerate(sys.stdin.buffer, 1):
            lines = [
                f"  {table:6}" + "".join(f"{count:6,} {what}" for what, count in counts.items())
                for table, counts in system.pass_day().items()
            ]
            print(f"Day {day} has passed:", *lines, sep="\n", file=sys.stderr, flush=True)


def _answer_commands(system: Simulator) -> None:
    """Each command gets one line of JSON: for `reset`, the counters as they were before it."""
    for line in sys.stdin:
        answer: object
        match command := line.strip():
            case "counters":
                answer = system.counters
            case "reset":
                answer = system.counters
                system.reset_counters()
            case "day":
                answer = system.pass_day()
            case _:
                answer = {"error": f"{command!r} is not 'counters', 'reset' or 'day'"}
        print(json.dumps(answer), flush=True)
