//! Binds an extract, the reading of its stored rows, and their check against SAP, which also takes a copy.

use std::time::Duration;

use chrono::NaiveDateTime;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3_arrow::{PyRecordBatch, PySchema};

use super::arguments::Options;
use super::client::Client;
use super::job::{AnyJob, JobRequest};
use super::process::{ThisProcess, detached, interruptible};
use super::sync::PythonLog;
use crate::error::Error;
use crate::extract::format::Since;
use crate::extract::watermark::Watermark;
use crate::runtime::Monitor;
use crate::store::Location;
use crate::{extract, sync};

#[derive(FromPyObject)]
struct WatermarkArguments {
    columns: Vec<String>,
    overlap: Duration,
    /// ISO text, and whether it is in UTC.
    since: Option<(String, bool)>,
    timezone: Option<String>,
}

#[pyclass(frozen, module = "erpl._core")]
pub struct TableSpec(extract::TableSpec);

#[pymethods]
impl TableSpec {
    #[new]
    fn new(
        options: &Options,
        run: Option<String>,
        watermark: Option<WatermarkArguments>,
        full: bool,
    ) -> PyResult<Self> {
        let since = |(text, is_utc): (String, bool)| {
            let moment = text.parse::<NaiveDateTime>().map_err(Error::internal);
            moment.map(if is_utc { Since::Utc } else { Since::AsStored })
        };
        let watermark = watermark.map(|it| {
            Watermark::new(it.columns, it.overlap, it.since.map(since).transpose()?, it.timezone.as_deref())
        });
        Ok(Self(extract::TableSpec::new(options.0.clone(), run, watermark.transpose()?, full)?))
    }
}

#[pyfunction]
pub fn start_extract(
    py: Python<'_>,
    client: &Client,
    request: JobRequest<'_>,
    tables: Vec<PyRef<'_, TableSpec>>,
) -> PyResult<AnyJob> {
    let (client, request, tables) =
        (client.core()?, request.into(), tables.iter().map(|it| it.0.clone()).collect());
    detached(py, || extract::start(client, request, tables).map(AnyJob::new))
}

#[pyclass(frozen, module = "erpl._core")]
pub struct CurrentRows(ThisProcess<Monitor<extract::CurrentRows>>);

#[pymethods]
impl CurrentRows {
    #[new]
    fn new(py: Python<'_>, location: Location, table: String) -> PyResult<Self> {
        let rows = interruptible(py, move |cancel| extract::CurrentRows::open(&location, &table, cancel))?;
        Ok(Self(ThisProcess::new(Monitor::new(rows))))
    }

    fn schema(&self) -> PyResult<PySchema> {
        Ok(PySchema::new(self.0.get()?.lock().schema.clone()))
    }

    fn warnings(&self) -> PyResult<Vec<String>> {
        Ok(self.0.get()?.lock().warnings.clone())
    }

    fn next_batch(&self, py: Python<'_>) -> PyResult<Option<PyRecordBatch>> {
        Ok(detached(py, || self.0.get()?.lock().next_batch())?.map(PyRecordBatch::new))
    }
}

/// The fields of the verdict. Each of `sides` has its rows, those that the other side lacks, and examples of these.
#[pyfunction]
pub fn verify<'py>(
    py: Python<'py>,
    client: &Client,
    location: Location,
    run: Option<String>,
    options: &Options,
    examples: usize,
    log: Py<PyAny>,
) -> PyResult<Bound<'py, PyDict>> {
    let (client, options) = (client.core()?, options.0.clone());
    let verification = interruptible(py, move |cancel| match run {
        Some(_) if sync::is_copy(&location, &options.table, cancel)? => {
            Err(Error::config("A copy has no named runs. Leave --run out."))
        }
        None if sync::is_copy(&location, &options.table, cancel)? => {
            sync::verify(&client, &location, &PythonLog(log), options, examples, cancel)
        }
        run => extract::verify(&client, &location, run, options, examples, cancel),
    })?;
    let fields = PyDict::new(py);
    fields.set_item("runs", verification.runs)?;
    fields.set_item("version", verification.version)?;
    fields.set_item("key", verification.key)?;
    // A tuple for the extract and one for SAP: its rows, how many of them the other side lacks, and examples.
    fields.set_item(
        "sides",
        [verification.extract, verification.sap]
            .map(|side| (side.rows, side.unmatched, PyRecordBatch::new(side.examples))),
    )?;
    fields.set_item("not_checked", verification.not_checked)?;
    fields.set_item("strays", verification.foreign_files)?;
    Ok(fields)
}

/// The seconds of a span such as `1h30m`.
#[pyfunction]
pub fn parse_duration(text: &str) -> Option<f64> {
    crate::config::parse_duration(text).map(|span| span.as_secs_f64())
}
