"""The flag that configures the cloud of a command that stores files."""

import argparse

from erpl._arguments import storage
from erpl._errors import ConfigError
from erpl._storage.options import SECRET_VARIABLES, Options

_VISIBLE = "Other users of this machine can see a command line"


def add(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--storage-option",
        dest="storage_options",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a setting of the cloud, such as region=eu-central-1; repeat it, and put secrets in the environment",
    )


def options(path: str, args: argparse.Namespace) -> Options:
    """The `storage_options` for `path`."""
    names = storage.option_names(path)
    found = Options()
    for argument in args.storage_options:
        key, equals, value = argument.partition("=")
        if not (equals and value.strip("=")):
            raise ConfigError("--storage-option takes KEY=VALUE, such as region=eu-central-1.")
        name = (names and names.canonical(key)) or ""
        if name in SECRET_VARIABLES or (name == "proxy_url" and "@" in value):
            variable = SECRET_VARIABLES.get(name, "HTTPS_PROXY")
            raise ConfigError(f"{_VISIBLE}, so --storage-option takes no {key}. Set {variable} instead.")
        if found.setdefault(key, value) != value:
            raise ConfigError("--storage-option gives one key two values. Keep one.")
    return found
