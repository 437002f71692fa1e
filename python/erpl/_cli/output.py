"""Where a command's rows go: standard output, a device, or a file that gets its name only when it is complete."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from erpl import _console
from erpl._errors import Error


@contextmanager
def opened(output: Path | None) -> Iterator[BinaryIO]:
    try:
        if output is None:
            yield sys.stdout.buffer
        elif output.exists() and not output.is_file():
            with output.open("wb") as device:
                yield device
        else:
            with _replacing(output.resolve()) as file:
                yield file
    except OSError as error:
        if _console.is_closed_pipe(error) and (output is None or isinstance(error, BrokenPipeError)):
            raise
        is_in_use = _console.IS_WINDOWS and isinstance(error, PermissionError)
        advice = " If a program such as Excel has it open, close it there." if is_in_use else ""
        raise Error(f"Cannot write {output or 'the output'}: {error.strerror or error}.{advice}") from error


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """The file appears whole or not at all, and one that it replaces lends it its permissions."""
    if _console.IS_WINDOWS and path.exists():
        # Windows replaces no file that is open elsewhere or read-only. This finds out before the table is read.
        path.open("r+b").close()
    partial = path.with_name(f".erpl-{os.urandom(6).hex()}.partial")
    try:
        with partial.open("xb") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
