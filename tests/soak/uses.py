"""What a program does with a read: takes it whole, in pieces, or gives it up. Each use judges the rows that it got.

A use takes a function that opens a connection, a lasting connection to the same system, the read and a source of
chance.
"""

import datetime
import itertools
import os
import signal
import tempfile
import threading
import time
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq

import erpl


def whole(connect, sap, read, chance):
    read.judge(sap.read_table(read.table, **read.keywords), in_order=True)


def streamed(connect, sap, read, chance):
    scan = sap.scan_table(read.table, **read.keywords)
    read.judge(pa.Table.from_batches(scan.batches(), scan.schema), in_order=read.keywords["partitions"] == 1)


def handed_to_arrow(connect, sap, read, chance):
    scan = sap.scan_table(read.table, **read.keywords)
    try:
        rows = pa.table(scan)
    except pa.ArrowException as error:
        # The C stream keeps only the text of an error.
        raise erpl.Error(str(error)) from error
    read.judge(rows)


def split(connect, sap, read, chance):
    read.keywords["max_rows"] = None
    scan = sap.scan_table(read.table, **read.keywords)
    batches = (batch for part in scan.split(chance.randint(2, 5)) for batch in part.batches())
    read.judge(pa.Table.from_batches(batches, scan.schema))


def on_a_new_connection(connect, sap, read, chance):
    with connect() as own:
        whole(connect, own, read, chance)


def on_a_forgotten_connection(connect, sap, read, chance):
    whole(connect, connect(), read, chance)


def extracted_and_resumed(connect, sap, read, chance):
    # Times are text in Parquet, and the stored rows have them typed.
    keywords = read.keywords | {"run": "soak", "time_as": "time"}
    with tempfile.TemporaryDirectory() as folder:
        try:
            sap.extract(read.table, folder, deadline=datetime.timedelta(seconds=_moment(chance)), **keywords)
        except erpl.ExtractError as error:
            if error.__cause__:
                raise
        files = sap.extract(read.table, folder, **keywords)[read.table]["files"]
        read.judge(pa.concat_tables(pq.ParquetFile(file).read(use_threads=False) for file in files))


def abandoned(connect, sap, read, chance):
    scan = sap.scan_table(read.table, **read.keywords)
    batches = scan.batches() if chance.random() < 0.5 else pa.RecordBatchReader.from_stream(scan)
    try:
        taken = list(itertools.islice(batches, chance.randint(0, 2)))
    except pa.ArrowException as error:
        raise erpl.Error(str(error)) from error
    read.judge_part(pa.Table.from_batches(taken, scan.schema))


def ended_by_its_callback(connect, sap, read, chance):
    def enough(stats):
        if stats["rows"]:
            raise InterruptedError

    with suppress(InterruptedError):
        read.judge(sap.read_table(read.table, **read.keywords | {"progress": enough}), in_order=True)


def closed_meanwhile(connect, sap, read, chance):
    own = connect()
    closing = threading.Timer(_moment(chance), own.close)
    closing.start()
    try:
        whole(connect, own, read, chance)
    except erpl.Error as error:
        if "closed" not in str(error):
            raise
    finally:
        closing.join()


def interrupted(connect, sap, read, chance):
    """Reads until Ctrl-C. Only the main thread can."""
    use, moment = chance.choice([whole, streamed, on_a_new_connection]), _moment(chance)
    with suppress(KeyboardInterrupt):
        threading.Timer(moment, os.kill, (os.getpid(), signal.SIGINT)).start()
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            with suppress(erpl.Error):
                use(connect, sap, read, chance)
        raise AssertionError("Ctrl-C was lost")


def _moment(chance):
    """From inside a logon to after the end of most reads."""
    return 0.002 * 200 ** chance.random()


ON_ANY_THREAD = (
    *[whole, streamed] * 3,
    *[abandoned, closed_meanwhile] * 2,
    handed_to_arrow,
    split,
    on_a_new_connection,
    on_a_forgotten_connection,
    extracted_and_resumed,
    ended_by_its_callback,
)
