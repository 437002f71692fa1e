"""Loads SAP tables with dlt, and merges them into the destination by SAP's primary key.

It needs `pip install 'dlt[duckdb]'`. To try it without SAP, run `ERPL_URL=demo:// python dlt_pipeline.py`. dlt reports
its use to its makers unless you set RUNTIME__DLTHUB_TELEMETRY=false.
"""

import dlt
import pyarrow as pa

import erpl


def sap_table(sap, table, **keywords):
    """A dlt resource for a table. `keywords` are those of `scan_table`, and `columns` must include the whole key.

    A merge adds and updates rows, but keeps those that were deleted in SAP. It also keeps only one row for each key.
    So load a view, whose key need not be unique, with `write_disposition="replace"`.
    """
    key = [field for field in sap.scan_table(table).schema if field.metadata[b"sap.key"] == b"true"]
    # An empty date would be null, which a primary key cannot hold. As text it is "00000000".
    dates = [field.name for field in key if pa.types.is_temporal(field.type)]
    scan = sap.scan_table(table, as_text=dates, **keywords)
    return dlt.resource(
        scan.batches(), name=table, primary_key=[field.name for field in key], write_disposition="merge"
    )


if __name__ == "__main__":
    pipeline = dlt.pipeline("sap", destination="duckdb", dataset_name="erp")
    with erpl.connect() as sap:
        print(pipeline.run([sap_table(sap, "SFLIGHT"), sap_table(sap, "BKPF", filter={"GJAHR": 2026})]))
