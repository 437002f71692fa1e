"""MODELLED: the real planner against a model server in virtual time, at sizes that no test could read."""

import json
import subprocess
from collections.abc import Iterator

from benchmarks.figures import Figure
from benchmarks.harness import ROOT


def measure(quick: bool) -> Iterator[Figure]:
    command = ["cargo", "bench", "--locked", "--quiet", "--bench", "planner"]
    for line in subprocess.run(
        command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True
    ).stdout.splitlines():
        result = json.loads(line)
        least, most = (None, result["target"]) if result["at_most"] else (result["target"], None)
        yield Figure(result["measure"], result["value"], least, most)
