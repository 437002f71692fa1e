//! Binds a sync in progress, and lets it reach the Delta log through Python.

use pyo3::prelude::*;

use super::arguments::Options;
use super::client::Client;
use super::job::{AnyJob, JobRequest};
use super::process::detached;
use crate::error::{Error, Result};
use crate::sync::{self, Commit, DeltaLog, Keywords, Snapshot};

#[pyclass(frozen, module = "erpl._core")]
pub struct CopySpec(sync::TableSpec);

#[pymethods]
impl CopySpec {
    #[new]
    fn new(options: &Options, keywords: Keywords) -> PyResult<Self> {
        Ok(Self(sync::TableSpec::new(options.0.clone(), keywords)?))
    }
}

#[pyfunction]
pub fn start_sync(
    py: Python<'_>,
    client: &Client,
    request: JobRequest<'_>,
    tables: Vec<PyRef<'_, CopySpec>>,
    log: Py<PyAny>,
) -> PyResult<AnyJob> {
    let (client, request, tables) =
        (client.core()?, request.into(), tables.iter().map(|it| it.0.clone()).collect());
    detached(py, || sync::start(client, request, tables, PythonLog(log)).map(AnyJob::new))
}

/// An `erpl._delta.DeltaLog`. Its methods are called on the job's threads, and raise only `ExtractError`.
pub struct PythonLog(pub Py<PyAny>);

impl PythonLog {
    fn call<T>(&self, method: impl for<'py> FnOnce(&Bound<'py, PyAny>) -> PyResult<T>) -> Result<T> {
        let call = |py: Python<'_>| {
            method(self.0.bind(py)).map_err(|error| {
                let error = error.value(py);
                match error.getattr("retryable").and_then(|it| it.extract()) {
                    Ok(retryable) => Error::storage(error.to_string()).retryable(retryable),
                    Err(_) => Error::internal(error),
                }
            })
        };
        Python::try_attach(call).unwrap_or_else(|| Err(Error::cancelled()))
    }
}

impl DeltaLog for PythonLog {
    fn snapshot(&self, folder: &str) -> Result<Option<Snapshot>> {
        self.call(|log| log.call_method1("snapshot", (folder,))?.extract())
    }

    fn commit(&self, folder: &str, commit: Commit) -> Result<u64> {
        self.call(|log| log.call_method1("commit", (folder, commit))?.extract())
    }
}
