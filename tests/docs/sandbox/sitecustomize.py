"""Points every Python process of a page at the simulator, whichever system it names."""

import os

from erpl import _core

_OWN_OPTIONS = ("partitions", "fetch_size", "max_connections", "timeout", "connect_timeout", "retries")
_Client = _core.Client


def _redirected(url, options, environment, is_generated):
    """A client checks its arguments when it is made, and connects only later."""
    client = _Client(url, options, environment, is_generated)
    demo, settings = client.arguments()
    named = dict(settings)
    hosts = {value for name, value in settings if name.endswith("host") or name == "saprouter"}
    if demo or (hosts == {"127.0.0.1"} and "gwserv" in named):
        return client
    kept = [(name, value) for name, value in settings if name in _OWN_OPTIONS]
    return _Client(os.environ["SIMULATOR_URL"], [*kept, ("transport", "native")], {}, False)


_core.Client = _redirected
