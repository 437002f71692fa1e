"""Takes every path of the SDK's binding once, for `make valgrind`. The simulator runs outside valgrind."""

import threading

import pytest
from outside import sdk_directory
from soak.server import Server
from waiting import eventually

import erpl


def main():
    server = Server()
    options = {"transport": "sdk", "sdk_path": sdk_directory(), "connect_timeout": 300}
    with erpl.connect(server.url("late"), **options) as sap:
        # Rows of characters in several blocks; several column groups; and ET_DATA's strings, with long ones.
        for table, rows in (("BKPF", 600), ("ZWIDE_BSEG", 40), ("REPOSRC", 200)):
            read = sap.read_table(table, max_rows=rows, partitions=1, package_size=rows // 2)
            assert read.equals(server.rows(table, rows)), table
        assert sap.read_table("MARA", filter={"ERNAM": "NOBODY"}, partitions=2).num_rows == 0
        assert sap.check().ok

        # An exception keeps the session, and the others end it, each with the handle in another state.
        with pytest.raises(erpl.TableNotFoundError):
            sap.describe("ZNONE")
        for fault in ("dump", "message"):
            server.inject("late", fault, times=1)
            with pytest.raises(erpl.ServerError):
                sap.read_table("SFLIGHT")
        for fault in ("drop", "drop_mid_reply"):
            server.inject("late", fault, times=1)
            assert sap.read_table("SFLIGHT").equals(server.rows("SFLIGHT"))

        # A call that is left behind.
        server.inject("late", "stall")
        calls = server.count("read_calls")
        cancel = threading.Thread(
            target=lambda: eventually(lambda: server.count("read_calls") > calls) and sap.close()
        )
        cancel.start()
        with pytest.raises(erpl.ConfigError, match="closed"):
            sap.read_table("SFLIGHT")
        cancel.join()

    with erpl.connect(server.url("late"), passwd="wrong", **options) as sap, pytest.raises(erpl.LogonError):
        sap.read_table("SFLIGHT")
    eventually(lambda: server.count("open_connections") == 0)
    print("The SDK's binding has been through tables, strings, errors and a cancel.")


if __name__ == "__main__":
    main()
