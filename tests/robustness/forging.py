"""Well-formed replies that say what the simulator never would. The connection must have `no_compression=1`."""

import re
import struct

from benchmarks.relay import joined, records

REPLY, TABLE, SIZE, ROWS, XML = 0x0500, 0x0301, 0x0302, (0x0303, 0x0304), 0x3C05
EXCEPTION, MESSAGE, DUMP, VARIABLE = 0x0401, 0x0402, 0x0403, 0x0411


def utf16(text):
    return text.encode("utf-16-le")


def fault(*parts):
    """A reply of these pairs of a tag and a text."""
    return lambda reply: reply.frames(joined([(REPLY, b""), *((tag, utf16(text)) for tag, text in parts)]))


def _rows_of(found, table):
    """The place of a table's rows among the records."""
    start = next((at for at, record in enumerate(found) if record == (TABLE, utf16(table))), None)
    if start is None:
        return slice(0, 0)
    start = end = next(at for at in range(start, len(found)) if found[at][0] == SIZE) + 1
    while end < len(found) and found[end][0] in ROWS:
        end += 1
    return slice(start, end)


def rows_changed(change, *, table="DATA", where=""):
    """`change` gets the rows as bytes, in each reply that has some, and whose WHERE clause holds `where`."""

    def spoil(reply):
        found = records(reply.message)
        lines = [line.decode("utf-16-le").rstrip() for _, line in found[_rows_of(found, "OPTIONS")]]
        place = _rows_of(found, table)
        if found[place] and where in "".join(lines):
            rows = change([row for _, row in found[place]])
            found[place.start - 1] = SIZE, found[place.start - 1][1][:4] + struct.pack(">I", len(rows))
            found[place] = [(found[place.start][0], row) for row in rows]
        return reply.frames(joined(found))

    return spoil


def replaced(old, new, *, in_rows=True):
    """Replaces the pattern `old` in ET_DATA, and the same text in all else, where `new` is filled up to its length."""

    def changed(tag, value):
        if tag == XML:
            return re.sub(old.encode(), new.encode(), value)
        return value.replace(utf16(old), utf16(new.ljust(len(old)))) if in_rows else value

    return lambda reply: reply.frames(
        joined((tag, changed(tag, value)) for tag, value in records(reply.message))
    )
