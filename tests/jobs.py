"""Extracts and syncs in other processes."""

import multiprocessing
import os
import warnings

from platforms import IS_WINDOWS

import erpl

if IS_WINDOWS:
    _PROCESSES = multiprocessing.get_context("spawn")
else:
    _PROCESSES = multiprocessing.get_context("forkserver")
    _PROCESSES.set_forkserver_preload(["erpl.testing", "pyarrow.parquet", "pytest", "deltalake"])
# The exit code after `kill`.
KILLED = -15 if IS_WINDOWS else -9


def start(method, url, *arguments, before=None, **keywords):
    """Calls `extract` or `sync` in a process of its own. The pipe brings its report, or its error."""
    ours, theirs = _PROCESSES.Pipe(duplex=False)
    call = method, url, arguments, keywords
    process = _PROCESSES.Process(target=_run, args=(theirs, dict(os.environ), before, *call), daemon=True)
    process.start()
    theirs.close()
    return process, ours


def _run(pipe, environment, before, method, url, arguments, keywords):
    os.environ.clear()
    os.environ.update(environment)
    warnings.simplefilter("error")
    erpl._arguments.job.FIRST_CHECKPOINT /= 200
    if before:
        before()
    try:
        pipe.send(getattr(erpl.connect(url, transport="native"), method)(*arguments, **keywords))
    except erpl.Error as error:
        pipe.send(error)
