"""ERPL, the DuckDB extension, logs on to the simulator and gets what is stored there."""

import subprocess

import pyarrow as pa
import pytest
from outside import peer_environment, peer_python

from erpl.testing._simulator import CLIENT, PASSWORD, USER, Simulator

pytestmark = pytest.mark.heavy

SCRIPT = """
import sys, duckdb, erpl_extensions, pyarrow as pa

config = {"allow_unsigned_extensions": "true", "autoinstall_known_extensions": "false"}
database = duckdb.connect(config={"extension_directory": erpl_extensions.extension_dir(), **config})
database.execute("LOAD erpl_rfc; SET erpl_telemetry_enabled=false")
database.execute(sys.argv[1])
table = pa.table(database.sql(sys.argv[2]))
with pa.ipc.new_file("rows.arrow", table.schema) as file:
    file.write_table(table)
"""


def read_with_erpl(system, arguments, folder):
    secret = (
        f"CREATE SECRET (TYPE sap_rfc, ASHOST '127.0.0.1', SYSNR '00', GWHOST '127.0.0.1', "
        f"GWSERV '{system.port}', CLIENT '{CLIENT}', USER '{USER}', PASSWD '{PASSWORD}', LANG 'EN')"
    )
    command = [peer_python(), "-c", SCRIPT, secret, f"SELECT * FROM sap_read_table({arguments})"]
    environment = peer_environment()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return pa.ipc.open_file((folder / "rows.arrow").read_bytes()).read_all()


@pytest.mark.parametrize(
    ("table", "columns", "max_rows", "compression"),
    [
        ("T000", None, 100, "fast"),
        ("SFLIGHT", None, 100, "fast"),
        ("BKPF", None, 3000, "fast"),
        ("BKPF", None, 3000, "sap"),
        ("REPOSRC", ["PROGNAME", "DATALG", "DATA"], 5000, "fast"),
    ],
)
def test_erpl_reads_the_stored_rows(table, columns, max_rows, compression, tmp_path):
    with Simulator(compression=compression) as system:
        arguments = f"'{table}', MAX_ROWS={max_rows}" + (f", COLUMNS={columns}" if columns else "")
        rows = read_with_erpl(system, arguments, tmp_path)
        stored = system.rows(table, columns, max_rows=max_rows).to_pylist()
        # ERPL returns an empty blob as NULL.
        assert rows.to_pylist() == [{k: None if v == b"" else v for k, v in row.items()} for row in stored]
        assert any(call["et_data"] for call in system.calls) == (table == "REPOSRC")
        assert system.counters["dumps"] == system.counters["audit_events"] == 0
