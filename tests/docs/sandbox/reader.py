"""Runs blocks. Python's share their names, and a shell's variables last for all later blocks."""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path


def shell(place, code):
    with tempfile.NamedTemporaryFile() as variables:
        script = f"source '{Path(__file__).with_name('commands.sh')}'\n{code}\nenv -0 > {variables.name}"
        subprocess.run(["bash", "-e", "-c", script, place], check=True)
        os.environ.clear()
        os.environ.update(pair.split("=", 1) for pair in variables.read().decode().split("\0") if pair)


names = {"__name__": "__main__"}
for place, language, text in json.loads(sys.argv[1]):
    print(f"Running {place}", file=sys.stderr, flush=True)
    # A bucket becomes a folder, which takes no options.
    code = re.sub(r"\b(s3|abfss|az|gs)://", r"\1/", text)
    code = re.sub(r",\s*storage_options=\w+| --storage-option \S+", "", code)
    if language == "sh":
        shell(place, code)
    else:
        exec(compile(code, place, "exec"), names)
