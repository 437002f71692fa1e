"""Builds the package, and tries it in a fresh environment outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
_HEADLINE = (
    "import erpl; print(len(erpl.read_table('REPOSRC', columns=['PROGNAME'], partitions=8)), erpl.__file__)"
)


def run(*command, cwd=ROOT, **variables):
    done = subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(folder, *arguments):
    run(sys.executable, "-m", "maturin", *arguments, "--out", folder)
    return next(folder.iterdir())


def assert_installs_and_runs(source, folder, **variables):
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    python = folder / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", source, **variables)
    assert run(python, "-c", _HEADLINE, cwd=folder, ERPL_URL="demo://").startswith(f"2870000 {folder}")
    assert "partitions=8" in run(python.with_name("erpl"), "demo", "--max-rows", "20000", cwd=folder)
    assert any(folder.glob("lib/*/site-packages/_erpl_pytest"))
