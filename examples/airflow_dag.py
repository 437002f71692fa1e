"""A nightly extract of what has changed in SAP.

It needs the Airflow connection `sap_prd`, and the variable `sap_lake`: a folder that all workers share, or an
s3:// URL. To try it without SAP, set AIRFLOW_CONN_SAP_PRD=demo:// and AIRFLOW_VAR_SAP_LAKE=/tmp/lake.
"""

from datetime import timedelta

from airflow.sdk import Variable, dag, task

TABLES = {
    "ACDOCA": {
        "columns": ["RLDNR", "RBUKRS", "GJAHR", "BELNR", "DOCLN", "RACCT", "HSL", "RHCUR", "TIMESTAMP"],
        "watermark": "TIMESTAMP",
    },
    "BKPF": {"watermark": ("CPUDT", "CPUTM"), "timezone": "Europe/Berlin"},
    "TCURX": {},
}


@dag(schedule="0 1 * * *", max_active_runs=1)
def sap_nightly():
    # One task for all tables keeps them under one cap. A retry has the same run_id, so it resumes.
    @task(retries=3, retry_delay=timedelta(minutes=5), execution_timeout=timedelta(hours=4))
    def extract(run_id=None):
        import erpl

        with erpl.airflow.connect("sap_prd") as sap:
            return sap.extract(TABLES, Variable.get("sap_lake"), run=run_id, partitions=4)

    @task
    def load(report):
        """Put your warehouse's load here."""
        for table, result in report.items():
            print(f"{table}: {result['rows']:,} rows in {result['path']}, up to {result['watermark']}")
        return report

    load(extract())


nightly = sap_nightly()
