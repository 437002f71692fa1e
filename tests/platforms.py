"""Markers for the tests that need what Windows lacks, and Ctrl-C for every system."""

import os
import signal
import sys

import pytest

IS_WINDOWS = sys.platform == "win32"


def posix_only(needed):
    return pytest.mark.skipif(IS_WINDOWS, reason=f"Windows has no {needed}")


def signal_this_process(number=signal.SIGINT):
    """On Windows `os.kill` would end the process, whatever the signal."""
    if IS_WINDOWS:
        signal.raise_signal(number)
    else:
        os.kill(os.getpid(), number)
