"""Finds the outside judges: SAP's SDK, the environment that holds ERPL, and programs."""

import os
import shutil
from pathlib import Path
from typing import NoReturn

import pytest

PEER = Path(__file__).parent.parent / ".venv-peer"
_PEER_SDK = "lib/*/site-packages/erpl_extensions/**/libsapnwrfc.so"


def _missing(what: str) -> NoReturn:
    """In CI a judge that is missing is a failure, so that no test passes there by being skipped."""
    if os.environ.get("CI"):
        pytest.fail(what)
    pytest.skip(what)


def program(name: str) -> str:
    return shutil.which(name) or _missing(f"{name} is not installed; `.ci/run` installs it on Debian")


def peer_python() -> Path:
    """The interpreter that has ERPL and its version of DuckDB."""
    if not any(PEER.glob("lib/*/site-packages/erpl_extensions")):
        _missing("ERPL is not installed; `make test-all` installs it on Linux x86-64")
    return PEER / "bin" / "python"


def peer_environment() -> dict[str, str]:
    """The variables for a process that loads ERPL: no telemetry, and the way to its own copy of ICU."""
    libraries = os.pathsep.join(str(path.parent) for path in PEER.glob(_PEER_SDK))
    return {**os.environ, "DATAZOO_DISABLE_TELEMETRY": "1", "LD_LIBRARY_PATH": libraries}


def sdk_directory() -> Path:
    """The folder that holds the SDK's libraries: under SAPNWRFC_HOME, or else the copy inside ERPL."""
    if home := os.environ.get("SAPNWRFC_HOME"):
        found = [*Path(home).glob("lib/*sapnwrfc.*"), *Path(home).glob("*sapnwrfc.*")]
    else:
        found = sorted(PEER.glob(_PEER_SDK))
    if not found:
        _missing("SAP's SDK was not found; set SAPNWRFC_HOME, or run `make test-all` on Linux x86-64")
    return found[0].parent


def seaweedfs() -> Path:
    """The program that serves as S3."""
    program = PEER.with_name(".venv-s3") / "bin" / "weed"
    if not program.exists():
        _missing("SeaweedFS is not installed; `make test-all` installs it with micromamba")
    return program


def azurite() -> list[str | Path]:
    """The command that serves as Azure Blob Storage."""
    script = PEER.with_name(".venv-azure") / "node_modules" / ".bin" / "azurite-blob"
    node = shutil.which("node")
    if not (node and script.exists()):
        _missing("Azurite is not installed; `make test-all` installs it with npm")
    return [node, script]
