"""The flags that name a system and give its password, for every command that logs on."""

import argparse
import getpass
import os
import sys
import warnings
from contextlib import suppress

import erpl
from erpl import _console
from erpl._errors import ConfigError


def add(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-v", "--verbose", action="store_true", help="log each step, and not only warnings")
    group = parser.add_argument_group(
        "connecting",
        "Without --url or --dest, ERPL_URL or ERPL_ASHOST names the system.\n"
        "Keep the password out of the URL: other users of this machine can see a command line.",
    )
    group.add_argument(
        "--url", help="sap://USER@host?sysnr=00&client=100, saps://USER@host:44300?client=100, or demo://"
    )
    group.add_argument("--dest", metavar="NAME", help="a destination in sapnwrfc.ini")
    add = group.add_mutually_exclusive_group().add_argument
    add("--password-prompt", action="store_true", help="ask for the password on the terminal")
    add(
        "--password-stdin",
        action="store_true",
        help="take the password from the first line of standard input",
    )
    add("--password-env", metavar="VARIABLE", help="take the password from this environment variable")


def connect(args: argparse.Namespace) -> erpl.Connection:
    return erpl.connect(args.url, dest=args.dest, passwd=_password(args))


def _password(args: argparse.Namespace) -> str | None:
    """An empty password is refused, since the one in the URL or the destination would take its place."""
    if args.password_env is not None:
        password = os.environ.get(args.password_env)
        # The variable is not named, because `--password-env $PASSWORD` is an easy slip.
        lack = "The variable of --password-env is empty or not exported. Give its name, without a $."
    elif args.password_prompt or args.password_stdin:
        try:
            password = _prompt() if args.password_prompt or _console.is_terminal(sys.stdin) else _first_line()
        except (EOFError, OSError):
            password = None
        except UnicodeError:
            raise ConfigError("The password is not in this system's encoding. Give it in UTF-8.") from None
        lack = "No password was typed." if args.password_prompt else "Standard input holds no password."
    else:
        return None
    if not password:
        raise ConfigError(lack)
    return password


def _prompt() -> str:
    """Without a terminal, getpass would only warn, and go on with the echo on. On Windows it would wait for ever."""
    if not _console.IS_WINDOWS or _console.is_terminal(sys.stdin):
        with (
            suppress(getpass.GetPassWarning),
            warnings.catch_warnings(action="error", category=getpass.GetPassWarning),
        ):
            return getpass.getpass("SAP password: ")
    raise ConfigError("--password-prompt needs a terminal. Use --password-stdin or --password-env.")


def _first_line() -> str | None:
    """Windows programs put a byte order mark before what they write."""
    return sys.stdin.readline().removeprefix("\ufeff").rstrip("\r\n") if sys.stdin else None
