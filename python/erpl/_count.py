"""Counts the rows of a read."""

from erpl import _core
from erpl._arguments import read as read_arguments
from erpl._handle import ClientHandle


def count(handle: ClientHandle, table: object, filter: object, partitions: object) -> int:
    options = _core.Options(read_arguments.parse(table, {"filter": filter, "partitions": partitions}))
    with handle.use() as client:
        return client.count(options, handle.log)
