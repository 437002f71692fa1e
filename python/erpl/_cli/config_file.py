"""`--config tables.toml`: each table's keywords from a file, for every command that takes several tables."""

import argparse
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from erpl import _core
from erpl._arguments import job as job_arguments
from erpl._arguments import read as read_arguments
from erpl._errors import ConfigError, Error
from erpl._secrets import hides_variables

Keywords = dict[str, Any]

_READ = [name for name in read_arguments.ReadKeywords.__annotations__ if name != "progress"]
_FLAGS = {"deadline": "--deadline", "storage_options": "--storage-option KEY=VALUE"}
_LAYOUT = "Give each SAP table a section such as [VBAK], with its keywords below it."


class Selection(NamedTuple):
    """The arguments for `extract` or `sync`: each table's own keywords, and those beside the tables."""

    tables: dict[str, Keywords]
    keywords: Keywords


def add(parser: argparse.ArgumentParser) -> None:
    """Adds `TABLE ... PATH` and `--config`. Read the former with `tables_and_path`."""
    parser.usage = (
        "%(prog)s TABLE [TABLE ...] PATH [options]\n       %(prog)s [TABLE ...] --config FILE PATH [options]"
    )
    parser.add_argument(
        "tables_and_path",
        nargs="+",
        metavar="TABLE ... PATH",
        help="the tables (with --config, default: all of the file), then a folder, or an s3, abfss or gs URL",
    )
    parser.add_argument("--config", metavar="FILE", help="a TOML file with each table's keywords")


def tables_and_path(args: argparse.Namespace) -> tuple[list[str], str]:
    *tables, path = args.tables_and_path
    if not tables and args.config is None:
        raise ConfigError("Give at least one TABLE and then the PATH, or --config FILE and the PATH.")
    return tables, path


@hides_variables
def select(
    file: str, names: Sequence[str], flags: Mapping[str, Any], kind: job_arguments.Kind[Any]
) -> Selection:
    """Checks the whole file, and returns the tables in `names`, or all if there are none.

    `flags` are the keywords that the command line gives, which override the file's.
    """
    shared, tables = _checked(file, _parsed(file), kind)
    overridden = flags.keys() - job_arguments.LIMITS
    chosen = {}
    wanted = [name.strip().upper() for name in names] or list(tables)
    for name in wanted:
        # A table needs the one that it follows.
        if (parent := tables.get(name, {}).get("follows", "").strip().upper()) in tables.keys() - wanted:
            wanted.append(parent)
        if name not in tables:
            raise ConfigError(
                f"{file} has no table {name}. Add [{name}], or name one of {', '.join(tables)}."
            )
        chosen[name] = {key: value for key, value in tables[name].items() if key not in overridden}
    return Selection(chosen, {**shared, **flags})


def _parsed(file: str) -> Keywords:
    try:
        return tomllib.loads(Path(file).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"Cannot read {file}: {error.strerror}. --config takes a TOML file.") from None
    except UnicodeDecodeError:
        raise ConfigError(
            f'{file} is not in UTF-8. Save it as UTF-8, not as UTF-16 ("Unicode") or ANSI.'
        ) from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(
            f"{file} is not valid TOML: {error}. Each table and key may occur once. Texts need straight quotes, "
            'and so does a name with a slash, as in ["/BIC/AZSALES"].'
        ) from None


def _checked(
    file: str, document: Keywords, kind: job_arguments.Kind[Any]
) -> tuple[Keywords, dict[str, Keywords]]:
    """The top-level keywords, and each table's."""
    shared: Keywords = {}
    tables: dict[str, Keywords] = {}
    for key, value in document.items():
        if key in (*kind.keywords, *_READ, *_FLAGS) or not isinstance(value, dict):
            _check_key(f"{file}, top level", key, value, kind)
            shared[key] = value
            continue
        place, name = f"{file}, table {key}", key.strip().upper()
        if name in tables:
            raise ConfigError(f"{place}: {name} is named twice, since case does not matter. Merge the two.")
        for keyword, setting in value.items():
            _check_key(place, keyword, setting, kind)
        try:
            job_arguments.specs(kind, [name], {})
        except Error as error:
            raise ConfigError(f"{place}: {_reason(error)}") from None
        tables[name] = value
    if not tables:
        raise ConfigError(f"{file} names no table. {_LAYOUT}")
    for section, keywords in [("top level", shared), *((f"table {name}", it) for name, it in tables.items())]:
        if (parent := keywords.get("follows", "").strip().upper()) and parent not in tables:
            raise ConfigError(
                f"{file}, {section}, key follows: the file has no table {parent}. Add [{parent}], or correct the name."
            )
    return shared, tables


def _check_key(place: str, key: str, value: object, kind: job_arguments.Kind[Any]) -> None:
    if key not in (known := [*kind.keywords, *_READ]):
        advice = kind.advice.get(key)
        why = f"{kind.name} has no such key. {advice}" if advice else _why_unknown(key, value, known)
        raise ConfigError(f"{place}, key {key}: {why}")
    try:
        _check_value(key, value, kind)
    except Error as error:
        raise ConfigError(f"{place}, key {key}: {_reason(error)}") from None


def _reason(error: Error) -> str:
    return str(error).removeprefix(f"{error.table}: ")


def _why_unknown(key: str, value: object, known: Sequence[str]) -> str:
    """Never quotes the value, which may be a password."""
    if key in _FLAGS:
        return f"the file does not take this key. Pass {_FLAGS[key]}."
    nearest = read_arguments.nearest_keyword(key, known)
    is_about_logon = key.lower() in ("url", "secret", "token") or "passw" in key.lower()
    if is_about_logon or (_core.is_connection_keyword(key) and nearest not in job_arguments.LIMITS):
        return (
            "the file takes neither connection settings nor a password. Name the system with --url, --dest or "
            "ERPL_URL, and pass the password with --password-env."
        )
    if nearest:
        return f"there is no such key. Use {nearest} instead."
    is_nested = isinstance(value, dict) or (
        isinstance(value, list) and any(isinstance(it, dict) for it in value)
    )
    return f"there is no such key. {_LAYOUT if is_nested else 'The keys are ' + ', '.join(known) + '.'}"


def _check_value(key: str, value: Any, kind: job_arguments.Kind[Any]) -> None:
    """Checks one keyword on its own, so that the message can say where it stands."""
    if isinstance(value, dict) and key != "filter":
        raise ConfigError(f"{key} takes one value or a list, not keys of its own.")
    if value in ("", []) and key in ("columns", "watermark"):
        raise ConfigError(f"{key} is empty. Name a column, or remove the key.")
    # An extract looks at these only if there is a watermark.
    needed = {"watermark": "ERDAT"} if key in ("overlap", "since", "timezone") else {}
    job_arguments.specs(kind, ["TABLE"], {**needed, key: value})
