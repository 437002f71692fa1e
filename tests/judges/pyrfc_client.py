"""Makes calls through pyrfcx, in the environment that has it.

It reads a pickle of the logon and of each call's name and parameters, and writes one of their results.
"""

import pickle
import sys

import pyrfc

logon, calls = pickle.load(sys.stdin.buffer)
results = []
with pyrfc.Connection(config={"dtime": True}, **logon) as connection:
    for name, parameters in calls:
        try:
            results.append(connection.call(name, **parameters))
        except pyrfc.RFCError as error:
            results.append({"error": [type(error).__name__, error.key, error.msg_class, error.msg_number]})
pickle.dump(results, sys.stdout.buffer)
