//! An extract in progress, and the check of a finished one.

use pyo3::prelude::*;
use pyo3_arrow::PyRecordBatch;

use super::client::Client;
use super::process::{ThisProcess, detached, interruptible};
use super::scan::{Options, json};
use crate::extract::{self, Job, Request};
use crate::transport::Patience;

#[pyclass(frozen, module = "erpl._core")]
pub struct Extract(ThisProcess<Job>);

#[pymethods]
impl Extract {
    #[new]
    fn new(py: Python<'_>, client: &Client, request: &str) -> PyResult<Self> {
        let client = client.client.get()?.clone();
        detached(py, || Ok(Self(ThisProcess::new(Job::start(client, Request::from_json(request)?)?))))
    }

    /// Waits for a moment, and says whether it has ended.
    fn wait(&self, py: Python<'_>) -> PyResult<bool> {
        detached(py, || self.0.get()?.wait(Patience::TICK))
    }

    /// Each table's name, report and statistics.
    fn tables(&self) -> PyResult<String> {
        let tables = self.0.get()?.tables();
        Ok(json(
            &tables.iter().map(|status| (&status.table, &status.report, &status.stats)).collect::<Vec<_>>(),
        )?)
    }

    fn errors(&self) -> PyResult<Vec<(String, PyErr)>> {
        let tables = self.0.get()?.tables().into_iter();
        Ok(tables.filter_map(|status| Some((status.table, status.error?.into()))).collect())
    }

    fn warnings(&self) -> PyResult<Vec<String>> {
        Ok(self.0.get()?.warnings())
    }

    fn stop(&self) -> PyResult<()> {
        self.0.get()?.stop();
        Ok(())
    }
}

/// A side's rows, those of them that the other side lacks, and examples of these.
type Side = (usize, usize, PyRecordBatch);

/// Returns the run, the extract's side and SAP's.
#[pyfunction]
pub fn verify(
    py: Python<'_>,
    client: &Client,
    path: String,
    run: Option<String>,
    options: &Options,
    examples: usize,
) -> PyResult<(String, Side, Side)> {
    let (client, options) = (client.client.get()?.clone(), options.0.clone());
    let verdict =
        interruptible(py, move |stop| extract::verify(&client, &path, run, options, examples, stop))?;
    let [stored, live] =
        verdict.sides.map(|side| (side.rows, side.unmatched, PyRecordBatch::new(side.examples)));
    Ok((verdict.run, stored, live))
}
