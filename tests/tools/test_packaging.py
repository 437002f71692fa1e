"""The wheel, the sdist and a git URL, each installed in a fresh environment outside the checkout."""

import email
import os
import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(900)]
ROOT = Path(__file__).parents[2]
HEADLINE = "import erpl; print(erpl.read_table('REPOSRC', columns=['PROGNAME'], partitions=8).num_rows, erpl.__file__)"


def run(*command, cwd=ROOT, **variables):
    # With the checkout's build folder, only this crate is compiled again.
    environment = os.environ | {"CARGO_TARGET_DIR": str(ROOT / "target"), **variables}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(
        sys.executable,
        "-m",
        "maturin",
        "build",
        "--release",
        "--locked",
        "-i",
        sys.executable,
        "--out",
        folder,
    )
    return next(folder.iterdir())


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    run(sys.executable, "-m", "maturin", "sdist", "--out", folder)
    return next(folder.iterdir())


@pytest.fixture
def git_url():
    return f"git+{ROOT.as_uri()}"


def test_the_wheel_is_abi3_typed_and_holds_no_library_but_its_own(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
        metadata = email.message_from_bytes(
            archive.read(next(name for name in names if name.endswith("/METADATA")))
        )
    assert "-cp311-abi3-" in wheel.name
    others = {name for name in names if not name.endswith(".py") and ".dist-info/" not in name}
    assert others == {"erpl/_core.abi3.so", "erpl/_core.pyi", "erpl/py.typed"}
    assert {"LICENSE-MIT", "LICENSE-APACHE"} <= {Path(name).name for name in names}
    assert [need for need in metadata.get_all("Requires-Dist") if "extra" not in need] == ["pyarrow>=18"]
    assert all(
        metadata[field] for field in ("Summary", "License-Expression", "Requires-Python", "Classifier")
    )


def test_the_sdist_holds_no_ignored_file_and_no_library(sdist):
    with tarfile.open(sdist) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert names - set(run("git", "ls-files", "--cached", "--others", "--exclude-standard").splitlines()) == {"PKG-INFO"}
    assert {"Cargo.lock", "python/erpl/_core.pyi", "python/erpl/py.typed"} <= names
    assert not [name for name in names if re.search(r"\.(so|dll|dylib|h)\b", name)]


def test_the_stubs_match_the_compiled_module():
    run(sys.executable, "-m", "mypy.stubtest", "erpl._core", "--mypy-config-file", "pyproject.toml")


@pytest.mark.parametrize("source", ["wheel", "sdist", "git_url"])
def test_a_fresh_install_runs_the_headline_read_and_the_demo(source, request, tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path)
    python = tmp_path / "bin" / "python"
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-compile",
        request.getfixturevalue(source),
    )
    assert run(python, "-c", HEADLINE, cwd=tmp_path, ERPL_URL="demo://").startswith(f"2870000 {tmp_path}")
    assert "partitions=8" in run(python.with_name("erpl"), "demo", "--max-rows", "20000", cwd=tmp_path)
    run(python, "-c", "import importlib.util; assert importlib.util.find_spec('_erpl_pytest')", cwd=tmp_path)
