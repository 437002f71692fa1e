"""Makes RFC calls through the public API of SAP's SDK, which takes all metadata from the server.

It runs as a process of its own, because a bad reply can crash the SDK. Its argument is the SDK's folder.
It reads `{"logon": {..}, "calls": [..]}` as JSON, and prints a list with the result of each call. A call
that is null only logs on.
"""

import ctypes
import json
import sys
import threading
from ctypes import byref, c_uint32, c_void_p
from pathlib import Path

ERROR_INFO_BYTES = 1752
LONGEST_VALUE = 2_200_000


class RfcError(Exception):
    pass


def wide(text):
    return text.encode("utf-16-le", "surrogatepass") + b"\0\0"


def narrow(buffer):
    return bytes(buffer).decode("utf-16-le", "replace").split("\0")[0]


class Sdk:
    def __init__(self, folder):
        for stem in ("icudata", "icuuc", "icui18n"):
            ctypes.CDLL(str(next(folder.glob(f"lib{stem}*"))))
        self.library = ctypes.CDLL(str(folder / "libsapnwrfc.so"))
        self.value = ctypes.create_string_buffer(2 * LONGEST_VALUE)

    def __call__(self, name, *arguments):
        error = ctypes.create_string_buffer(ERROR_INFO_BYTES)
        function = getattr(self.library, "Rfc" + name)
        function.restype = c_void_p
        result = c_void_p(function(*arguments, error))
        if code := int.from_bytes(error[:4], "little"):
            raise RfcError({"code": code, "key": narrow(error[8:264]), "message": narrow(error[264:1288])})
        return result

    def open(self, logon, function="OpenConnection"):
        texts = [ctypes.create_string_buffer(wide(str(text))) for pair in logon.items() for text in pair]
        return self(function, (c_void_p * len(texts))(*map(ctypes.addressof, texts)), len(logon))

    def table(self, container, name):
        table = c_void_p()
        self("GetTable", container, wide(name), byref(table))
        return table

    def structure(self, container, name):
        structure = c_void_p()
        self("GetStructure", container, wide(name), byref(structure))
        return structure

    def put(self, container, values):
        """A row without fields is a dict whose one key is empty."""
        for name, value in values.items():
            if isinstance(value, list):
                table = self.table(container, name)
                for row in value:
                    self.put(self("AppendNewRow", table), row)
            elif isinstance(value, dict):
                self.put(self.structure(container, name), value)
            else:
                text = wide(str(value))
                self("SetString", container, wide(name), text, len(text) // 2 - 1)

    def get(self, container, name, shape=None):
        """`shape` is None for a text, a dict of shapes for a structure, and for a table a list of its fields' names,
        or a list with one dict of their shapes.
        """
        if shape is None:
            length = c_uint32()
            self("GetString", container, wide(name), self.value, LONGEST_VALUE, byref(length))
            return ctypes.string_at(self.value, 2 * length.value).decode("utf-16-le", "surrogatepass")
        if isinstance(shape, dict):
            return self.fields(self.structure(container, name), shape)
        table, count, rows = self.table(container, name), c_uint32(), []
        self("GetRowCount", table, byref(count))
        for index in range(count.value):
            self("MoveTo", table, index)
            rows.append(self.fields(table, shape[0] if isinstance(shape[0], dict) else dict.fromkeys(shape)))
        return rows

    def fields(self, container, shapes):
        return {name: self.get(container, name, shape) for name, shape in shapes.items()}

    def invoke(self, connection, function, inputs, outputs, cancel_after=None):
        container = self("CreateFunction", self("GetFunctionDesc", connection, wide(function)))
        self.put(container, inputs)
        if cancel_after:
            threading.Timer(cancel_after, self, ("Cancel", connection)).start()
        self("Invoke", connection, container)
        return self.fields(container, outputs)


def main():
    sdk, job, results = Sdk(Path(sys.argv[1])), json.load(sys.stdin), []
    connection = None
    for call in job["calls"]:
        try:
            connection = connection or sdk.open(job["logon"])
            results.append(sdk.invoke(connection, **call) if call else {})
        except RfcError as error:
            results.append({"error": error.args[0]})
            # Only an ABAP exception leaves the connection open.
            connection = connection if error.args[0]["code"] == 5 else None
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main()
