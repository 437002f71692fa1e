"""What a terminal and a pipe need on Windows. Elsewhere these functions do what Python would."""

import errno
import io
import os
import sys
from typing import IO, Any, TextIO

# A variable, unlike `sys.platform`, lets the tests of every system reach both branches.
IS_WINDOWS = sys.platform == "win32"
_ENABLE_VIRTUAL_TERMINAL_PROCESSING = 4


def is_terminal(stream: IO[Any] | None) -> bool:
    """On Windows `isatty` is also true of NUL, which schedulers give to their jobs."""
    return stream is not None and stream.isatty() and (not IS_WINDOWS or _add_console_mode(stream, 0))


def enable_escapes(stream: TextIO | None) -> bool:
    """Whether the stream is a terminal that obeys escape sequences. A console of Windows must be told to."""
    return (
        stream is not None
        and stream.isatty()
        and (not IS_WINDOWS or _add_console_mode(stream, _ENABLE_VIRTUAL_TERMINAL_PROCESSING))
    )


def prepare_streams() -> None:
    """Makes a command read and write the same bytes on every system.

    On Windows, Python would use the ANSI code page for a pipe or a file, and end lines with CR LF. A password with an
    umlaut would reach SAP as another one, and a shell could not run the script of `erpl completion`.
    """
    if IS_WINDOWS and not os.environ.get("PYTHONIOENCODING"):
        for stream in (sys.stdin, sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper) and stream.encoding != "utf-8":
                stream.reconfigure(encoding="utf-8", errors=stream.errors)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # SAP's text may hold characters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace", newline="\n")


def is_closed_pipe(error: OSError) -> bool:
    """Windows reports a write to a pipe without a reader as EINVAL, as it does a file name that it forbids."""
    return isinstance(error, BrokenPipeError) or (
        IS_WINDOWS and error.errno == errno.EINVAL and error.filename is None
    )


def _add_console_mode(stream: IO[Any], flags: int) -> bool:
    """False if the stream is no console, or the console refuses the flags."""
    if sys.platform == "win32":
        import ctypes
        import msvcrt
        from ctypes import wintypes

        kernel, mode = ctypes.WinDLL("kernel32"), wintypes.DWORD()
        try:
            handle = wintypes.HANDLE(msvcrt.get_osfhandle(stream.fileno()))
        # An IDE's stream can call itself a terminal, and have no file behind it.
        except OSError:
            return False
        is_console = kernel.GetConsoleMode(handle, ctypes.byref(mode))
        return bool(is_console and (not flags or kernel.SetConsoleMode(handle, mode.value | flags)))
    else:
        return False
