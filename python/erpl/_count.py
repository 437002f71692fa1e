"""Counts the rows of a read."""

from erpl import _core
from erpl._arguments import read as read_arguments
from erpl._handle import ClientHandle


def count(handle: ClientHandle, table: object, **keywords: object) -> int:
    options = _core.Options(read_arguments.parse(table, keywords))
    with handle.use() as client:
        return client.count(options, handle.log)
