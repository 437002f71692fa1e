"""MODELLED: the real planner against a model server in virtual time, at sizes that no test could read."""

import json
import subprocess
from collections.abc import Iterator

from benchmarks.figures import Figure
from benchmarks.harness import cargo_bench


def measure(quick: bool) -> Iterator[Figure]:
    results = subprocess.run(cargo_bench("planner"), stdout=subprocess.PIPE, text=True, check=True)
    for line in results.stdout.splitlines():
        result = json.loads(line)
        least, most = (None, result["target"]) if result["at_most"] else (result["target"], None)
        yield Figure(result["measure"], result["value"], least, most)
