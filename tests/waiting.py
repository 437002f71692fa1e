"""Waits for what another thread or process is about to do."""

import time


def eventually(condition, seconds=60):
    """Returns the condition's value once that is true, and fails if it does not come."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.002)
    return value
