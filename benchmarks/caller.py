"""Calls Z_TABLE with erpl or with pyrfcx, in a process of its own, and prints the CPU time and a digest of the rows.

Its arguments are the form ("arrow", "dicts" or "pyrfcx") and the logon as JSON.
"""

import hashlib
import importlib
import json
import sys
import time
from typing import Any


def main() -> None:
    form, logon = sys.argv[1], json.loads(sys.argv[2])
    if form == "pyrfcx":
        connection, keywords = importlib.import_module("pyrfc").Connection({"dtime": True}, **logon), {}
    else:
        connection, keywords = importlib.import_module("erpl").connect(**logon), {"arrow": form == "arrow"}
    # This loads the libraries, logs on and describes the function.
    connection.call("Z_TABLE", WITH_ROWS="", **keywords)
    started = time.process_time()
    rows: Any = connection.call("Z_TABLE", WITH_ROWS="X", **keywords)["ROWS"]
    cpu = time.process_time() - started
    digest = hashlib.sha256(repr(rows.to_pylist() if form == "arrow" else rows).encode()).hexdigest()
    print(json.dumps({"cpu": cpu, "digest": digest}), flush=True)


main()
