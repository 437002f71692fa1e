"""A first build compiles each dependency once."""

import subprocess
from pathlib import Path


def features(*flags):
    """The features of each package that a build compiles."""
    command = ["cargo", "tree", "--locked", "--prefix", "none", "--format", "{p};{f}", "--no-dedupe", *flags]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    found = {}
    for line in output.splitlines()[1:]:
        package, _, names = line.partition(";")
        found.setdefault(package, set()).add(names)
    return found


def test_the_rust_tests_use_the_same_features_as_the_python_module():
    module = features("--edges", "normal,build", "--features", "python")
    tests = features("--edges", "normal,build,dev")
    shared = module.keys() & tests.keys()
    assert any(package.startswith("parquet ") for package in shared)
    assert {package: module[package] for package in shared if module[package] != tests[package]} == {}
