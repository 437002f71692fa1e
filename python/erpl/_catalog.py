"""`describe` and `search_tables`: the core's answers as small tables."""

import pyarrow as pa

from erpl._arguments.read import table_name
from erpl._display.listing import Listing
from erpl._errors import ConfigError
from erpl._handle import ClientHandle

_FOUND = pa.schema((column, pa.string()) for column in ("name", "kind", "description"))


def describe(handle: ClientHandle, table: str) -> Listing:
    with handle.use() as client:
        columns, schema = client.describe(table_name(table))
    types = [str(kind).replace("[day]", "").replace("double", "float64") for kind in pa.schema(schema).types]
    listed = pa.Table.from_pylist(columns)
    return Listing(listed.add_column(listed.column_names.index("description"), "arrow_type", [types]))


def search_tables(handle: ClientHandle, name: str | None, text: str | None) -> Listing:
    for keyword, value in (("name", name), ("text", text)):
        if not isinstance(value, str | None):
            raise ConfigError(f"{keyword} is a text such as 'FLIGHT', not {type(value).__name__}.")
    name, text = ((value or "").encode(errors="replace").decode() for value in (name, text))
    with handle.use() as client:
        found = client.search_tables(name, text, handle.log)
    return Listing(pa.Table.from_pylist([dict(zip(_FOUND.names, row, strict=True)) for row in found], _FOUND))
