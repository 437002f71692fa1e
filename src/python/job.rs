//! Binds a job in progress, which is an extract or a sync.

use std::time::Duration;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use super::arguments::Options;
use super::process::{ThisProcess, detached};
use crate::error::Result;
use crate::job::{Job, Request, TableStatus};
use crate::runtime::POLL_INTERVAL;
use crate::scan::Stats;
use crate::store::Location;

#[derive(FromPyObject)]
pub struct JobRequest<'py> {
    location: Location,
    possible_table_name: Option<String>,
    limits: Bound<'py, Options>,
    first_checkpoint: Duration,
    count_after: Option<Duration>,
}

impl From<JobRequest<'_>> for Request {
    fn from(request: JobRequest<'_>) -> Self {
        let JobRequest { location, possible_table_name, limits, first_checkpoint, count_after } = request;
        Self { location, possible_table_name, limits: limits.get().0.clone(), first_checkpoint, count_after }
    }
}

/// A table's name, report, statistics and error.
type Table = (String, Py<PyAny>, Option<Stats>, Option<PyErr>);

/// A job, whatever the type of its reports.
trait Running: Send + Sync {
    fn wait(&self) -> Result<bool>;
    fn tables(&self, py: Python<'_>) -> PyResult<Vec<Table>>;
    fn warnings(&self) -> Vec<String>;
    fn cancel(&self);
}

impl<R: Clone + Default + Send + for<'py> IntoPyObject<'py> + 'static> Running for Job<R> {
    fn wait(&self) -> Result<bool> {
        self.wait(POLL_INTERVAL)
    }

    fn tables(&self, py: Python<'_>) -> PyResult<Vec<Table>> {
        let table = |TableStatus::<R> { table, report, stats, error }| {
            Ok((table, report.into_py_any(py)?, stats, error.map(Into::into)))
        };
        self.tables().into_iter().map(table).collect()
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings()
    }

    fn cancel(&self) {
        self.cancel();
    }
}

#[pyclass(frozen, module = "erpl._core", name = "Job")]
pub struct AnyJob(ThisProcess<Box<dyn Running>>);

impl AnyJob {
    pub fn new<R: Clone + Default + Send + for<'py> IntoPyObject<'py> + 'static>(job: Job<R>) -> Self {
        Self(ThisProcess::new(Box::new(job)))
    }
}

#[pymethods]
impl AnyJob {
    /// Waits for a moment, and says whether it has ended.
    fn wait(&self, py: Python<'_>) -> PyResult<bool> {
        detached(py, || self.0.get()?.wait())
    }

    fn tables(&self, py: Python<'_>) -> PyResult<Vec<Table>> {
        self.0.get()?.tables(py)
    }

    fn warnings(&self) -> PyResult<Vec<String>> {
        Ok(self.0.get()?.warnings())
    }

    fn stop(&self) -> PyResult<()> {
        self.0.get()?.cancel();
        Ok(())
    }
}
