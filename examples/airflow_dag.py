"""A nightly extract of what has changed in SAP.

It needs the Airflow connection `sap_prd`, and the variable `sap_lake`: a folder that all workers share, or an
s3:// URL. To try it without SAP, set AIRFLOW_CONN_SAP_PRD=demo:// and AIRFLOW_VAR_SAP_LAKE=/tmp/lake.
"""

from datetime import timedelta

from airflow.sdk import Variable, dag, task
from airflow.sdk.exceptions import AirflowFailException

TABLES = {
    # A new material has a creation date (ERSDA) but no change date (LAEDA) yet, so name both.
    "MARA": {"watermark": ["ERSDA", "LAEDA"], "timezone": "Europe/Berlin"},
    # No date column records every change to these tables, so each run reads them in full.
    "ACDOCA": {
        "columns": ["RLDNR", "RBUKRS", "GJAHR", "BELNR", "DOCLN", "RACCT", "HSL", "RHCUR"],
        "filter": [("GJAHR", ">=", 2025)],
    },
    "TCURX": {},
}


@dag(schedule="0 1 * * *", max_active_runs=1)
def sap_nightly():
    # One task reads all tables, so that `partitions` limits their calls together.
    # A retry has the same run_id, so it resumes where the failed attempt stopped.
    @task(retries=3, retry_delay=timedelta(minutes=5), execution_timeout=timedelta(hours=4))
    def extract(run_id=None, logical_date=None):
        import erpl

        # Only a full run notices deleted rows, so make one every Sunday.
        is_sunday = logical_date is not None and logical_date.isoweekday() == 7
        try:
            with erpl.airflow.connect("sap_prd") as sap:
                return sap.extract(TABLES, Variable.get("sap_lake"), run=run_id, full=is_sunday, partitions=4)
        except (erpl.LogonError, erpl.ConfigError) as error:
            # Each retry with a wrong password brings the SAP user closer to being locked.
            raise AirflowFailException(str(error)) from error
        except erpl.ExtractError as error:
            if error.retryable:
                raise
            raise AirflowFailException(str(error)) from error

    # This task loads all current rows, not only tonight's changes, so it catches up after a failed night.
    @task(retries=3)
    def load(report):
        import erpl

        loaded = {}
        for table in report:
            batches = erpl.read_extract(Variable.get("sap_lake"), table)
            # Put your warehouse's load here, and let it replace the table.
            loaded[table] = sum(batch.num_rows for batch in batches)
        return loaded

    load(extract())


nightly = sap_nightly()
