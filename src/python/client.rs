//! A connection in this process.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_schema::Schema;
use pyo3::prelude::*;
use pyo3_arrow::PySchema;

use super::arguments::Options;
use super::process::{ThisProcess, detached, interruptible, interruptible_with};
use super::scan::Scan;
use crate::check::{self, CheckOptions};
use crate::config::Config;
use crate::connection::Connection;
use crate::decode::{Column, Form};
use crate::error::Result;
use crate::runtime::CancelToken;
use crate::schema::Field;
use crate::simulator::RowCounts;
use crate::{catalog, client, scan, transport};

type Pairs = Vec<(String, String)>;

#[pyclass(frozen, module = "erpl._core")]
pub struct Client {
    /// As the user gave it, so without the demo's port. The child of a fork makes its own client from it.
    config: Config,
    connection: ThisProcess<Connection>,
}

#[derive(IntoPyObject)]
struct ColumnDescription {
    name: String,
    key: bool,
    r#type: String,
    length: usize,
    decimals: usize,
    description: String,
    reference: String,
    conversion_exit: String,
    domain: String,
    check_table: String,
}

#[derive(IntoPyObject)]
struct CheckReport {
    /// Each finding's topic, status, text and lacking authorization.
    findings: Vec<(String, &'static str, String, Option<String>)>,
    ok: bool,
    conclusion: String,
}

impl Client {
    pub(super) fn core(&self) -> Result<Arc<client::Client>> {
        Ok(self.connection.get()?.client.clone())
    }

    /// Runs work that can wait for minutes, as it does during an outage. Meanwhile `log` passes the log records on.
    fn run<T: Send + 'static>(
        &self,
        log: &Bound<'_, PyAny>,
        work: impl FnOnce(&Arc<client::Client>, &CancelToken) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let client = self.core()?;
        interruptible_with(log.py(), || log.call0().map(drop), move |cancel| work(&client, cancel))
    }
}

#[pymethods]
impl Client {
    /// Error messages do not mention a URL that `is_generated`.
    #[new]
    fn new(
        py: Python<'_>,
        url: Option<String>,
        options: Pairs,
        environment: BTreeMap<String, String>,
        is_generated: bool,
    ) -> PyResult<Self> {
        detached(py, || {
            let config = match url.as_deref() {
                Some(url) if is_generated => Config::resolve_generated(url, &options, &environment)?,
                url => Config::resolve(url, &options, &environment)?,
            };
            Ok(Self { connection: ThisProcess::new(Connection::open(config.clone())?), config })
        })
    }

    /// The URL and options that give the same client again, with the password.
    fn arguments(&self) -> (Option<String>, Pairs) {
        self.config.to_options()
    }

    fn logs_on_like(&self, other: &Self) -> bool {
        self.config.logs_on_like(&other.config)
    }

    /// Why SAP refused a logon of this client, if it has.
    fn refusal(&self, py: Python<'_>) -> Option<PyErr> {
        py.detach(|| self.core().ok()?.pool().ok()?.refusal()).map(Into::into)
    }

    fn check_room(&self) -> PyResult<()> {
        Ok(self.core()?.check_room()?)
    }

    fn most_calls(&self, options: &Options) -> PyResult<usize> {
        Ok(self.core()?.most_calls(options.0.partitions))
    }

    fn __str__(&self) -> String {
        self.config.to_string()
    }

    fn prepare(&self, options: &Options, log: &Bound<'_, PyAny>) -> PyResult<Scan> {
        let options = options.0.clone();
        let prepare = move |client: &_, cancel: &_| {
            scan::Scan::prepare(client, catalog::describe(client, &options.table, cancel)?, &options, cancel)
        };
        self.run(log, prepare).map(Scan::new)
    }

    fn count(&self, options: &Options, log: &Bound<'_, PyAny>) -> PyResult<usize> {
        let options = options.0.clone();
        self.run(log, move |client, cancel| {
            scan::count(client, catalog::describe(client, &options.table, cancel)?, &options, cancel)
        })
    }

    /// A table's columns, and the schema in which they are read.
    fn describe(&self, py: Python<'_>, table: String) -> PyResult<(Vec<ColumnDescription>, PySchema)> {
        let client = self.core()?;
        let table = interruptible(py, move |cancel| catalog::describe(&client, &table, cancel))?;
        let describe = |field: &Arc<Field>| ColumnDescription {
            name: field.name.clone(),
            key: field.key,
            r#type: field.datatype.clone(),
            length: field.length,
            decimals: field.decimals,
            description: field.description.clone(),
            reference: field
                .reference
                .as_ref()
                .map(|to| format!("{}.{}", to.table, to.field))
                .unwrap_or_default(),
            conversion_exit: field.conversion_exit.clone(),
            domain: field.domain.clone(),
            check_table: field.check_table.clone(),
        };
        let typed = |field: &Arc<Field>| Column { field: field.clone(), form: Form::Typed }.arrow_field();
        let schema = Schema::new(table.fields.iter().map(typed).collect::<Vec<_>>());
        Ok((table.fields.iter().map(describe).collect(), PySchema::new(Arc::new(schema))))
    }

    /// The name, kind and description of each table that is found.
    fn search_tables(
        &self,
        name: String,
        text: String,
        log: &Bound<'_, PyAny>,
    ) -> PyResult<Vec<(String, &'static str, String)>> {
        let found =
            self.run(log, move |client, cancel| catalog::search_tables(client, &name, &text, cancel))?;
        Ok(found.into_iter().map(|table| (table.name, table.kind, table.description)).collect())
    }

    fn check(
        &self,
        versions: String,
        paging_proof: Option<(String, usize)>,
        log: &Bound<'_, PyAny>,
    ) -> PyResult<CheckReport> {
        let options = CheckOptions { versions, paging_proof };
        let report = self.run(log, move |client, cancel| check::check(client, &options, cancel))?;
        let (ok, conclusion) = (report.is_ok(), report.conclusion());
        let findings = report
            .findings
            .into_iter()
            .map(|it| (it.topic.to_string(), it.status.name(), it.text, it.authorization));
        Ok(CheckReport { findings: findings.collect(), ok, conclusion })
    }

    /// The log records since the last call, as level and text.
    fn take_log(&self) -> Vec<(u8, String)> {
        let records = self.core().map(|client| client.log.take()).unwrap_or_default();
        records.into_iter().map(|(level, text)| (level as u8, text)).collect()
    }

    fn pass_day(&self, py: Python<'_>) -> PyResult<BTreeMap<&'static str, RowCounts>> {
        detached(py, || self.connection.get()?.pass_day())
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        detached(py, || {
            self.connection.get().into_iter().for_each(Connection::close);
            Ok(())
        })
    }
}

#[pyfunction]
pub fn is_connection_keyword(name: &str) -> bool {
    crate::config::is_connection_keyword(name)
}

/// Waits for the threads that are inside SAP's SDK, which crashes if the process exits under them.
#[pyfunction]
pub fn wait_for_sdk_threads(py: Python<'_>) {
    py.detach(transport::wait_for_sdk_threads);
}
