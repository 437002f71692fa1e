"""SAP's SDK as a WebSocket RFC server, which passes each call on to the simulator. So SAP's code reads every request
and writes every reply.

It listens on every address, and must run in a network namespace of its own. Its argument is the SDK's folder. It reads
one line of JSON with its `port`, the `logon` to the simulator and the `functions`, and serves until its input ends.
"""

import ctypes
import json
import os
import sys
import threading
from ctypes import c_void_p
from pathlib import Path

from sdk_client import Sdk, wide


def main():
    sdk, job, one_at_a_time = Sdk(Path(sys.argv[1])), json.loads(sys.stdin.readline()), threading.Lock()
    simulator = sdk.open(job["logon"])

    @ctypes.CFUNCTYPE(ctypes.c_int, c_void_p, c_void_p, c_void_p)
    def forward(_, call, error):
        with one_at_a_time:
            sdk.library.RfcInvoke(simulator, c_void_p(call), c_void_p(error))
        return ctypes.c_int.from_address(error).value

    for name in job["functions"]:
        sdk("InstallServerFunction", None, sdk("GetFunctionDesc", simulator, wide(name)), forward)
    settings = {"WSPORT": job["port"], "USE_TLS": 0, "REG_COUNT": 4, "MAX_REG_COUNT": 16, "LANG": "EN"}
    sdk("LaunchServer", sdk.open(settings, "CreateServer"))
    print("ready", flush=True)
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    main()
