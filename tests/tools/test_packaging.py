"""What the wheel and the sdist hold."""

import email
import re
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from installs import assert_installs_and_runs, build, run

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build(tmp_path_factory.mktemp("wheel"), "build", "--release", "--locked", "-i", sys.executable)


def test_the_wheel_runs_the_headline_read_and_the_demo(wheel, tmp_path):
    assert_installs_and_runs(wheel, tmp_path)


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
    assert [need for need in metadata.get_all("Requires-Dist") if "extra" not in need] == [
        "pyarrow>=17",
        "tzdata ; sys_platform == 'win32'",
    ]
    assert all(
        metadata[field] for field in ("Summary", "License-Expression", "Requires-Python", "Classifier")
    )


def test_the_sdist_holds_no_ignored_file_and_no_library(tmp_path):
    with tarfile.open(build(tmp_path, "sdist")) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert names - set(run("git", "ls-files", "--cached", "--others", "--exclude-standard").splitlines()) == {
        "PKG-INFO"
    }
    assert {"Cargo.lock", "python/erpl/_core.pyi", "python/erpl/py.typed"} <= names
    assert not [name for name in names if re.search(r"\.(so|dll|dylib|h)\b", name)]


def test_the_stubs_match_the_compiled_module():
    run(sys.executable, "-m", "mypy.stubtest", "erpl._core", "--mypy-config-file", "pyproject.toml")
