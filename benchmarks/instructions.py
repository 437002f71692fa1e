"""Counts instructions with valgrind. A count is the same on every processor with AVX2, under any load."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.harness import ROOT, Server, cargo_bench

# valgrind would count each byte of a `rep movsb` or `rep stosb` as an instruction.
NO_STRING_INSTRUCTIONS = ":".join(f"glibc.cpu.x86_rep_{it}_threshold={1 << 40}" for it in ("movsb", "stosb"))


def _count(command: list[str], lines: list[str], *options: str) -> int:
    if not shutil.which("valgrind"):
        raise SystemExit(
            "Counting instructions needs valgrind. Install it, as with `apt-get install valgrind`."
        )
    environment = os.environ | {"GLIBC_TUNABLES": NO_STRING_INSTRUCTIONS, "PYTHONHASHSEED": "0"}
    with TemporaryDirectory() as folder:
        counts = Path(folder, "counts")
        valgrind = ["valgrind", "--quiet", "--tool=callgrind", f"--callgrind-out-file={counts}", *options]
        text = "".join(f"{line}\n" for line in lines)
        subprocess.run(
            valgrind + command, input=text, text=True, stdout=subprocess.DEVNULL, env=environment, check=True
        )
        return int(re.findall(r"^totals: (\d+)", counts.read_text(), re.MULTILINE)[0])


def of_read(server: Server, **request: Any) -> int:
    """What one native read adds to a process that has made a small one."""
    logon = json.dumps(server.logon | {"transport": "native"})
    command = [sys.executable, "-P", str(ROOT / "benchmarks" / "reader.py"), "native", logon]
    small, large = (json.dumps({"action": "table", **it}) for it in ({"table": "T000"}, request))
    return _count(command, [small, large]) - _count(command, [small])


def of_floor(streams: Path) -> int:
    command = [*cargo_bench("libdeflate"), "--no-run", "--message-format=json"]
    messages = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    [program] = filter(None, (json.loads(message).get("executable") for message in messages))
    return _count([program], [str(streams)], "--toggle-collect=libdeflate_deflate_decompress")
