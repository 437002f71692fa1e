"""The plugin, as another project's pytest finds it."""

import os
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "test_data_checks.py"


def run_pytest(folder, tests, **variables):
    (folder / "test_theirs.py").write_text(tests)
    command = [sys.executable, "-m", "pytest", "-q"]
    return subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True
    ).stdout


def test_a_run_that_uses_no_fixture_imports_neither_erpl_nor_pyarrow(tmp_path):
    tests = "import sys\ndef test(): assert {'_erpl_pytest', 'erpl', 'pyarrow'} & {*sys.modules} == {'_erpl_pytest'}"
    assert "1 passed" in run_pytest(tmp_path, tests)


def test_the_example_suite_passes_on_the_demo(tmp_path):
    assert "4 passed" in run_pytest(tmp_path, EXAMPLE.read_text(), ERPL_URL="demo://")


def test_failures_show_the_differing_rows_and_the_way_to_connect(tmp_path):
    tests = """
from erpl.testing import assert_same_rows

def test_rows(sap_simulator):
    sap_simulator.add_table("ZT", {"ID": ["A", "B"], "N": [1, 2]}, key="ID")
    assert_same_rows(sap_simulator.connect().scan_table("ZT"), {"ID": ["A", "B"], "N": [1, 3]})

def test_without_a_system(sap): ...
"""
    output = " ".join(run_pytest(tmp_path, tests).replace("\nE ", " ").split())
    assert "1 only on the left: ID N 'B' 2 1 only on the right: ID N 'B' 3" in output
    assert "ERPL_URL" in output
    assert "1 failed, 1 error" in output
