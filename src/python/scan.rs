//! A planned read, and a run of it. Batches cross by the Arrow C interface, without a copy.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3_arrow::{PyRecordBatch, PySchema, PyTable};

use super::arguments::PieceTuple;
use super::process::{ThisProcess, detached, interruptible};
use crate::plan::PageId;
use crate::runtime::POLL_INTERVAL;
use crate::scan::{self, Event, Poll, Stats};

#[pyclass(frozen, module = "erpl._core")]
pub struct Scan(ThisProcess<Arc<scan::Scan>>);

impl Scan {
    pub fn new(scan: scan::Scan) -> Self {
        Self(ThisProcess::new(Arc::new(scan)))
    }
}

#[pymethods]
impl Scan {
    fn schema(&self) -> PyResult<PySchema> {
        Ok(PySchema::new(self.0.get()?.schema().clone()))
    }

    fn explain(&self, py: Python<'_>, last_run: Option<&Run>) -> PyResult<String> {
        let stats = last_run.map(Run::stats).transpose()?;
        detached(py, || Ok(self.0.get()?.explain(stats.as_ref())))
    }

    /// The key columns, if SAP has confirmed that they identify a row.
    fn unique_key(&self) -> PyResult<Option<Vec<String>>> {
        let scan = self.0.get()?;
        Ok(scan.has_unique_key().then(|| scan.key_names().to_vec()))
    }

    fn is_limited_to_client(&self) -> PyResult<bool> {
        Ok(self.0.get()?.is_limited_to_client())
    }

    fn fingerprint(&self, py: Python<'_>) -> PyResult<String> {
        detached(py, || Ok(self.0.get()?.fingerprint()))
    }

    /// The pieces of each share.
    fn split(&self, py: Python<'_>, shares: usize) -> PyResult<Vec<Vec<PieceTuple>>> {
        let scan = self.0.get()?.clone();
        let shares = interruptible(py, move |cancel| scan.split(shares, cancel))?;
        Ok(shares.into_iter().map(|pieces| pieces.into_iter().map(Into::into).collect()).collect())
    }

    #[pyo3(signature = (count_after=None))]
    fn start(&self, py: Python<'_>, count_after: Option<Duration>) -> PyResult<Run> {
        detached(py, || Ok(Run(ThisProcess::new(self.0.get()?.start_with_total(count_after)?))))
    }
}

#[pyclass(frozen, module = "erpl._core")]
pub struct Run(ThisProcess<scan::Run>);

#[pymethods]
impl Run {
    /// Waits for one poll interval at most. Returns the pages that came by their id, none or one, or `None` at the end.
    fn poll(&self, py: Python<'_>) -> PyResult<Option<HashMap<PageId, PyRecordBatch>>> {
        Ok(match detached(py, || self.0.get()?.poll(POLL_INTERVAL))? {
            Poll::Page(id, batch, _) => Some([(id, PyRecordBatch::new(batch))].into()),
            Poll::Pending => Some(HashMap::new()),
            Poll::End => None,
        })
    }

    /// Puts the pages that `poll` has returned into key order.
    fn to_table(&self, pages: HashMap<PageId, Py<PyRecordBatch>>) -> PyResult<PyTable> {
        let run = self.0.get()?;
        let batches =
            run.page_order().into_iter().filter_map(|id| Some(pages.get(&id)?.get().as_ref().clone()));
        PyTable::try_new(batches.collect(), run.schema())
    }

    fn stats(&self) -> PyResult<Stats> {
        Ok(self.0.get()?.stats())
    }

    fn events(&self) -> PyResult<Vec<Event>> {
        Ok(self.0.get()?.events())
    }

    fn warnings(&self) -> PyResult<Vec<String>> {
        Ok(self.0.get()?.warnings())
    }

    /// Ends the workers, and frees the pages that nobody will take.
    fn close(&self, py: Python<'_>) {
        py.detach(|| self.0.get().iter().for_each(|run| run.discard()));
    }
}
