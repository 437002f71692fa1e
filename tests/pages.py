"""Runs the blocks of a page as a reader would, in order and in one folder, but only ever against a simulator."""

import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parent.parent
SANDBOX = Path(__file__).parent / "docs" / "sandbox"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

_FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
_TOOLS = {"spark": r"erpl\.spark|pyspark", "airflow": r"erpl\.airflow|AIRFLOW_"}
_NOT_CODE = ("text", "ini", "json", "toml")


def blocks(page, tool=None):
    """The place, language and code of the blocks that need this tool's environment, or none."""
    text = page.read_text()
    for fence in _FENCE.finditer(text):
        place = f"{page.name}:{text.count(chr(10), 0, fence.start()) + 1}"
        assert fence[1] in ("python", "sh", *_NOT_CODE), f"{place}: name the block's language"
        needs = next((name for name, sign in _TOOLS.items() if re.search(sign, fence[2])), None)
        if fence[1] not in _NOT_CODE and needs == tool:
            yield place, fence[1], textwrap.dedent(fence[2])


def run(blocks, system, folder):
    environment = {
        **os.environ,
        "ERPL_URL": system.url,
        "SIMULATOR_URL": system.url,
        "CHECKOUT": str(ROOT),
        "PYTHONPATH": str(SANDBOX),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
    }
    command = [sys.executable, str(SANDBOX / "reader.py"), json.dumps(list(blocks))]
    done = subprocess.run(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{done.stdout[-2000:]}\n{done.stderr[-4000:]}"
    return done.stdout
