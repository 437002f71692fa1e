"""The command `erpl`. Each subcommand is a module of `commands`, and the other modules are what they share."""

import argparse
import importlib
import os
import sys
import textwrap
from collections.abc import Sequence
from typing import Any

from erpl import _console
from erpl._cli import log
from erpl._cli.examples import EXAMPLES
from erpl._cli.parser import Parser
from erpl._core import __version__
from erpl._errors import ConfigError, Error
from erpl._secrets import hides_variables

_COMMANDS = (
    "demo",
    "check",
    "tables",
    "describe",
    "count",
    "read",
    "sql",
    "call",
    "sync",
    "extract",
    "verify",
    "simulate",
    "completion",
)


def parser() -> Parser:
    top = Parser(prog="erpl", **_help("erpl", "Reads SAP tables into Arrow, in parallel."))
    top.add_argument("--version", action="version", version=f"erpl {__version__}")
    commands = top.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name in _COMMANDS:
        module = importlib.import_module(f"erpl._cli.commands.{name}")
        text = module.__doc__ or ""
        command = commands.add_parser(name, help=text.partition("\n")[0], **_help(name, text))
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    top.set_defaults(commands=commands.choices)
    return top


def _help(name: str, description: str) -> dict[str, Any]:
    examples = textwrap.indent(textwrap.dedent(EXAMPLES[name]), "  ")
    return {
        "description": description,
        "epilog": f"examples:{examples}",
        "formatter_class": argparse.RawDescriptionHelpFormatter,
    }


@hides_variables
def main(arguments: Sequence[str] | None = None) -> int:
    """Exits with 1 if the work failed, 2 if the arguments are wrong, and 130 on Ctrl-C."""
    _console.prepare_streams()
    args = parser().parse(sys.argv[1:] if arguments is None else arguments)
    try:
        with log.to_standard_error(getattr(args, "verbose", False)):
            status: int = args.run(args)
        sys.stdout.flush()
    except Error as error:
        print(f"erpl {args.command}: {error}", file=sys.stderr)
        return 2 if isinstance(error, ConfigError) else 1
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        if not _console.is_closed_pipe(error):
            raise
        # The reader has had enough, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status
