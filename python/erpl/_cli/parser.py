"""An argument parser whose errors do not repeat a stray argument, which may be a password."""

import argparse
import re
from collections.abc import Sequence
from typing import NoReturn

_URL_WITH_SECRET = re.compile(r"(?i)\s*(--[\w-]+=)?((sap|demo):/|\w+://[^/\s]*:[^/\s]*@)")
_SIGNATURE = re.compile(r"://.*[?&]sig=")
# Where argparse quotes what no flag of ours has claimed.
_QUOTATION = re.compile(
    r"(?<=: invalid choice).*(?= \(choose from )"
    r"|(?<=ignored explicit argument).*"
    r"|=.*(?= could match --)",
    re.DOTALL,
)


class Parser(argparse.ArgumentParser):
    def parse(self, arguments: Sequence[str]) -> argparse.Namespace:
        # Any later error could quote it, as a table's name for example.
        for before, argument in zip(["", *arguments], arguments, strict=False):
            url = _URL_WITH_SECRET.match(argument)
            if url and not re.fullmatch("--u(r|rl)?=?", url[1] or before):
                self.error("the URL of an SAP system goes after --url, and no other URL may hold a password")
            if _SIGNATURE.search(argument):
                self.error(
                    "other users of this machine can see a command line, so put the shared access signature "
                    "in AZURE_STORAGE_SAS_TOKEN"
                )
        commands: dict[str, Parser] = self.get_default("commands")
        if arguments and arguments[0] in commands:
            # This allows flags between the positional arguments, but not in a parser that has subcommands.
            known = argparse.Namespace(command=arguments[0], commands=commands)
            args, stray = commands[arguments[0]].parse_known_intermixed_args(arguments[1:], known)
        else:
            args, stray = self.parse_known_args(arguments)
        if stray:
            flag = re.match(r"--[A-Za-z-]+(?==|$)", stray[0])
            what = (
                f"unrecognized flag {flag[0]}"
                if flag
                else "an argument too many, not shown in case it is a password"
            )
            self.error(f"{what}. `erpl {args.command} --help` lists what the command takes")
        return args

    def error(self, message: str) -> NoReturn:
        super().error(_QUOTATION.sub("", message))
