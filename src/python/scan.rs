//! A planned read, and a run of it. Batches cross by the Arrow C interface, without a copy.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3_arrow::{PyRecordBatch, PySchema, PyTable};

use super::process::{ThisProcess, detached, interruptible};
use crate::error::{Error, Result};
use crate::scan::{self, Poll};
use crate::transport::Patience;

pub fn json(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}

#[pyclass(frozen, module = "erpl._core")]
pub struct Options(pub scan::Options);

#[pymethods]
impl Options {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        Ok(Self(scan::Options::from_json(json)?))
    }
}

#[pyclass(frozen, module = "erpl._core")]
pub struct Scan(pub ThisProcess<Arc<scan::Scan>>);

impl Scan {
    pub fn new(scan: scan::Scan) -> Self {
        Self(ThisProcess::new(Arc::new(scan)))
    }
}

#[pymethods]
impl Scan {
    fn schema(&self) -> PyResult<PySchema> {
        Ok(PySchema::new(self.0.get()?.schema.clone()))
    }

    fn explain(&self, py: Python<'_>) -> PyResult<String> {
        detached(py, || Ok(self.0.get()?.explain()))
    }

    /// The scan's fingerprint, and the pieces of each share.
    fn split(&self, py: Python<'_>, parts: usize) -> PyResult<String> {
        let scan = self.0.get()?.clone();
        interruptible(py, move |stop| json(&(scan.fingerprint(), scan::Run::split(scan, parts, stop)?)))
    }

    fn start(&self, py: Python<'_>) -> PyResult<Run> {
        detached(py, || Ok(Run(ThisProcess::new(scan::Run::start(self.0.get()?.clone())?))))
    }
}

#[pyclass(frozen, module = "erpl._core")]
pub struct Run(ThisProcess<scan::Run>);

#[pymethods]
impl Run {
    /// Waits for a moment. Returns the pages that came, none or one, or `None` at the end.
    fn poll(&self, py: Python<'_>) -> PyResult<Option<Vec<PyRecordBatch>>> {
        Ok(match detached(py, || self.0.get()?.poll(Patience::TICK))? {
            Poll::Page(_, batch) => Some(vec![PyRecordBatch::new(batch)]),
            Poll::Pending => Some(Vec::new()),
            Poll::End => None,
        })
    }

    fn gather(&self, py: Python<'_>, one_at_a_time: bool) -> PyResult<bool> {
        detached(py, || self.0.get()?.gather(one_at_a_time))
    }

    fn gathered(&self) -> PyResult<PyTable> {
        let run = self.0.get()?;
        PyTable::try_new(run.gathered(), run.schema())
    }

    fn stats(&self) -> PyResult<String> {
        Ok(json(&self.0.get()?.stats())?)
    }

    fn events(&self) -> PyResult<String> {
        Ok(json(&self.0.get()?.events())?)
    }

    fn warnings(&self) -> PyResult<Vec<String>> {
        Ok(self.0.get()?.warnings())
    }

    /// Ends the workers, and frees the pages that nobody will take.
    fn close(&self, py: Python<'_>) {
        py.detach(|| self.0.get().iter().for_each(|run| run.discard()));
    }
}
