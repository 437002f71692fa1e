"""A nightly copy of SAP tables as Delta tables, deletes included.

It needs erpl's extra `delta`, the Airflow connection `sap_prd`, and the variable `sap_lake`: a folder that all workers
share, or a cloud URL. To try it without SAP, set AIRFLOW_CONN_SAP_PRD=demo:// and AIRFLOW_VAR_SAP_LAKE=/tmp/lake.
"""

from datetime import datetime, timedelta

try:
    from airflow.sdk import Variable, dag, task
except ImportError:  # Airflow 2
    from airflow.decorators import dag, task
    from airflow.models import Variable
try:
    from airflow.sdk.exceptions import AirflowFailException
except ImportError:  # Airflow 3.1 and earlier
    from airflow.exceptions import AirflowFailException

# The zone in which SAP writes dates and times, such as "Europe/Berlin". With None, a run misses nothing but rereads up
# to 26 hours of changes. A zone that is east of the real one can miss changes.
TIMEZONE = None
TABLES = {
    # A new order has a creation date and time (ERDAT, ERZET) but no change date (AEDAT) yet, so name all three.
    "VBAK": {"watermark": ["ERDAT", "ERZET", "AEDAT"]},
    "VBAP": {"follows": "VBAK"},
    # These have no hint, so each run reads them in full.
    "ACDOCA": {
        "columns": ["RLDNR", "RBUKRS", "GJAHR", "BELNR", "DOCLN", "RACCT", "HSL", "RHCUR"],
        "filter": [("GJAHR", ">=", 2025)],
    },
    "TCURX": {},
}


@dag(schedule="0 1 * * *", start_date=datetime(2026, 1, 1), catchup=False, max_active_runs=1)
def sap_nightly():
    # One task reads all tables, so that `partitions` limits their calls together.
    # A retry resumes a first load or a long run where the failed attempt stopped.
    @task(retries=3, retry_delay=timedelta(minutes=5), execution_timeout=timedelta(hours=4))
    def sync():
        import erpl

        try:
            with erpl.airflow.connect("sap_prd") as sap:
                return sap.sync(TABLES, Variable.get("sap_lake"), timezone=TIMEZONE, partitions=4)
        except (erpl.LogonError, erpl.ConfigError) as error:
            # Each retry with a wrong password brings the SAP user closer to being locked.
            raise AirflowFailException(str(error)) from error
        except erpl.ExtractError as error:
            if error.retryable:
                raise
            raise AirflowFailException(str(error)) from error

    # If your warehouse reads Delta tables itself, leave this task out. It loads all current rows, not only
    # tonight's changes, so it catches up after a failed night.
    @task(retries=3)
    def load(report):
        from deltalake import DeltaTable

        loaded = {}
        for table, copy in report.items():
            batches = DeltaTable(copy["path"], version=copy["version"]).scan()
            # Put your warehouse's load here, and let it replace the table.
            loaded[table] = sum(batch.num_rows for batch in batches)
        return loaded

    load(sync())


nightly = sap_nightly()
