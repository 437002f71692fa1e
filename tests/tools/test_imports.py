"""`import erpl` needs only pyarrow, and a missing extra is named."""

import subprocess
import sys

import pytest

import erpl


def test_importing_erpl_loads_no_package_that_pyarrow_does_not():
    code = """
import sys, pyarrow
before = set(sys.modules)
import erpl
erpl.spark, erpl.airflow
print(*{name for name in set(sys.modules) - before if name.partition(".")[0] not in sys.stdlib_module_names})
"""
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {name.partition(".")[0] for name in loaded.split()} == {"erpl"}


@pytest.mark.parametrize(
    ("package", "extra", "use"),
    [
        ("pandas", "pandas", lambda sap: sap.read_pandas("T000")),
        ("polars", "polars", lambda sap: sap.scan_polars("T000")),
        ("pyspark", "spark", lambda sap: erpl.spark.read(None, sap.scan_table("T000"))),
        ("airflow", "airflow", lambda sap: erpl.airflow.connect("sap_prd")),
    ],
)
def test_a_missing_extra_is_named(system, monkeypatch, package, extra, use):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ImportError, match=rf"needs {package}\. .*erpl-arrow\[{extra}\]"):
        use(system.connect())
