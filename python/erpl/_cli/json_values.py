"""A function's parameters from JSON, and its results as JSON. Numbers keep every digit both ways."""

import json
import math
import sys
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from erpl._arguments.call import JsonText
from erpl._errors import ConfigError


def load(argument: str) -> Any:
    """`argument` is JSON itself, the name of a file, or - for standard input."""
    try:
        if argument.lstrip().startswith(("{", "[")):
            source: str | bytes = argument
        else:
            source = sys.stdin.buffer.read() if argument == "-" else Path(argument).read_bytes()
        return _marked(_parse(source))
    except OSError as error:
        # The argument is not quoted, in case it is a password.
        raise ConfigError(
            f"The file of parameters cannot be read: {error.strerror}. Name a file, or give the JSON itself in quotes."
        ) from None
    except UnicodeDecodeError as error:
        raise ConfigError(
            f"The parameters are not in UTF-8 (byte {error.start}). Save them as UTF-8."
        ) from None
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise ConfigError(
            f"The parameters are not valid JSON: {error}. Give one object, or an array of them for many calls."
        ) from None


def _parse(source: str | bytes) -> Any:
    """JSON Lines give a list, as an array does."""
    try:
        return json.loads(source, parse_float=Decimal, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        lines = [line for line in error.doc.split("\n") if line.strip()]
        if error.msg != "Extra data" or len(lines) < 2:
            raise
    return [_parse(line) for line in lines]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    names = [name for name, _ in pairs]
    if len(set(names)) < len(names):
        raise ValueError(f"an object has {max(names, key=names.count)} twice")
    return dict(pairs)


def _marked(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _marked(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_marked(item) for item in value]
    return JsonText(value) if isinstance(value, str) else value


def dump(value: Any, indent: str | None = None) -> str:
    """On one line, unless there is an `indent`. `json` itself cannot write a Decimal as a number."""
    match value:
        case dict() | list() if value:
            inner = None if indent is None else indent + "  "
            if isinstance(value, dict):
                brackets, items = (
                    "{}",
                    [f"{json.dumps(name)}: {dump(item, inner)}" for name, item in value.items()],
                )
            else:
                brackets, items = "[]", [dump(item, inner) for item in value]
            body = (
                ", ".join(items)
                if inner is None
                else f"\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}"
            )
            return brackets[0] + body + brackets[1]
        case Decimal():
            return str(value)
        case float() if not math.isfinite(value):
            value = str(value)
        case bytes():
            value = value.hex().upper()
        case date() | time():
            value = value.isoformat()
    return json.dumps(value, ensure_ascii=sys.stdout.encoding.lower() != "utf-8")
