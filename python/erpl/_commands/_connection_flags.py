"""The flags that name a system, for every command that logs on."""

import argparse

import erpl


def add(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "connecting", "Without --url or --dest, ERPL_URL or ERPL_ASHOST names the system."
    )
    group.add_argument("--url", help="sap://USER:password@host?sysnr=00&client=100, or demo://")
    group.add_argument("--dest", metavar="NAME", help="a destination in sapnwrfc.ini")


def connect(args: argparse.Namespace) -> erpl.Connection:
    return erpl.connect(args.url, dest=args.dest)
