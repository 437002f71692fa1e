"""Loads SAP tables with dlt, and merges them into the destination by SAP's primary key.

It needs `pip install 'dlt[duckdb]'`. To try it without SAP, run `ERPL_URL=demo:// python dlt_pipeline.py`. dlt reports
its use to its makers unless you set RUNTIME__DLTHUB_TELEMETRY=false.
"""

import dlt
import pyarrow as pa

import erpl


def sap_table(sap, table, as_text=(), **keywords):
    """A dlt resource for a table. The keywords are those of `scan_table`.

    A merge adds and updates rows, but keeps those that were deleted in SAP. It would keep only one row for each key,
    so a result without a primary key, such as a view's, replaces the destination's table instead.
    """
    fields = sap.scan_table(table).schema
    # An empty date would be null, which a primary key cannot hold. As text it is "00000000".
    dates = [it.name for it in fields if it.metadata[b"sap.key"] == b"true" and pa.types.is_temporal(it.type)]
    scan = sap.scan_table(table, as_text=[*dates, *as_text], **keywords)
    key = scan.primary_key
    return dlt.resource(
        scan.batches(), name=table, primary_key=key, write_disposition="merge" if key else "replace"
    )


if __name__ == "__main__":
    pipeline = dlt.pipeline("sap", destination="duckdb", dataset_name="erp")
    with erpl.connect() as sap:
        print(pipeline.run([sap_table(sap, "SFLIGHT"), sap_table(sap, "BKPF", filter={"GJAHR": 2026})]))
