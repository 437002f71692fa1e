"""One call of a function module, its description, and long texts."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from erpl import _core
from erpl._arguments import call as call_arguments
from erpl._arguments.call import CallKeywords, function_name, texts
from erpl._display.listing import Listing
from erpl._errors import ConfigError, Error
from erpl._handle import ClientHandle

Result = dict[str, Any]

_DESCRIPTION = pa.schema(
    (name, pa.bool_() if name == "optional" else pa.string())
    for name in ("name", "direction", "optional", "type", "default", "description")
)


def call(handle: ClientHandle, name: object, parameters: dict[str, Any], keywords: CallKeywords) -> Result:
    with before_sending(), handle.use() as client:
        function = function_name(name)
        return result_of(function, lambda: _core.call(client, function, parameters, keywords, handle.log))


@contextmanager
def before_sending() -> Iterator[None]:
    """An error that does not say whether its function ran comes from before anything was sent."""
    try:
        yield
    except Error as error:
        vars(error).setdefault("ran", False)
        raise


def result_of(function: str, send: Callable[[], tuple[Result | Error, list[str]]]) -> Result:
    try:
        outcome, remarks = send()
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"erpl: {function} was interrupted, and may have run.")
        raise
    if isinstance(outcome, Error):
        raise outcome
    for remark in remarks:
        warnings.warn(remark, stacklevel=5)
    return outcome


def describe(handle: ClientHandle, name: object, fields: object) -> Listing:
    with handle.use() as client:
        rows = _core.describe_function(
            client, function_name(name), call_arguments.flag("fields", fields), handle.log
        )
    return Listing(pa.Table.from_pylist(rows, _DESCRIPTION))


@dataclass(frozen=True)
class _TextSelection:
    """See `function::TextSelection` in the core."""

    object: str
    names: list[str] | None
    ids: list[str] | None
    languages: list[str] | None
    partitions: str | None


def read_texts(handle: ClientHandle, kind: object, partitions: object, **lists: object) -> pa.Table:
    if not isinstance(kind, str) or not kind.strip():
        raise ConfigError(f"The object is a text such as 'VBBK' or 'MATERIAL', not {kind!r}.")
    selection = _TextSelection(
        texts("object", kind)[0],
        **{name: None if value is None else texts(name, value) for name, value in lists.items()},
        partitions=None if partitions is None else str(partitions),
    )
    with handle.use() as client:
        return call_arguments.as_table(_core.read_texts(client, selection, handle.log))
