"""Installs that compile the crate: from the sdist, and from a git URL. `make test-sources` runs these."""

import shutil

import pytest
from installs import ROOT, assert_installs_and_runs, build


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("kind", ["sdist", "git"])
def test_an_install_from_source_runs_the_headline_read_and_the_demo(kind, tmp_path):
    source = build(tmp_path / "dist", "sdist") if kind == "sdist" else f"git+{ROOT.as_uri()}"
    # Only the dependencies are lent. Cargo would take the checkout's own build for that of older sources.
    ours = shutil.ignore_patterns("incremental", "erpl*", "liberpl*")
    target = shutil.copytree(ROOT / "target" / "release", tmp_path / "target" / "release", ignore=ours).parent
    assert_installs_and_runs(source, tmp_path / "environment", CARGO_TARGET_DIR=str(target))
    shutil.rmtree(target)
