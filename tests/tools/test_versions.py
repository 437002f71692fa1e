"""The lowest versions that erpl declares are the ones that `make test-all` runs, and an extra brings all it needs."""

import tomllib
from pathlib import Path

import polars as pl
from packaging.requirements import Requirement

from erpl.testing import assert_same_rows

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
EXTRAS = PROJECT["project"]["optional-dependencies"]


def versions(requirements, operator):
    """Each package with its version as three numbers."""
    parsed = [Requirement(text) for text in requirements if isinstance(text, str)]
    return {
        (need.name, tuple(map(int, f"{bound.version}.0.0".split(".")[:3])))
        for need in parsed
        for bound in need.specifier
        if bound.operator == operator
    }


def test_the_pins_of_the_oldest_groups_equal_the_declared_floors():
    optional = [need for extra in EXTRAS.values() for need in extra]
    groups = [group for name, group in PROJECT["dependency-groups"].items() if name.startswith("oldest")]
    floors = versions([*PROJECT["project"]["dependencies"], *optional], ">=")
    assert versions([need for group in groups for need in group], "==") == floors
    assert {Requirement(need).name for need in optional} | {"pyarrow"} == {name for name, _ in floors}


def test_the_polars_extra_suffices_for_a_python_function_in_a_filter(system):
    assert "cloudpickle" in {Requirement(need).name for need in EXTRAS["polars"]}
    wanted = pl.col("CARRID").map_elements(
        lambda carrier: "".join(reversed(carrier)) == "HL", return_dtype=pl.Boolean
    )
    with system.connect() as sap:
        found = sap.scan_polars("SFLIGHT").filter(wanted).select("CARRID", "FLDATE").collect()
    stored = system.rows("SFLIGHT", ["CARRID", "FLDATE"])
    assert found.height
    assert_same_rows(found, stored.filter([carrier == "LH" for carrier in stored["CARRID"].to_pylist()]))
