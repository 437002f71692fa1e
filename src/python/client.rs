//! A connection's core.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_schema::Schema;
use pyo3::prelude::*;
use pyo3_arrow::PySchema;

use super::process::{ThisProcess, attended, detached, interruptible};
use super::scan::{Options, Scan, json};
use crate::config::Config;
use crate::decode::{Column, Form};
use crate::dictionary::Field;
use crate::error::{Error, Result};
use crate::simulator::{DEMO_CLIENT, DEMO_PASSWORD, DEMO_USER, Settings, Simulator};
use crate::{scan, transport};

type Pairs = Vec<(String, String)>;

#[pyclass(frozen, module = "erpl._core")]
pub struct Client {
    /// As the user gave it, so without the demo's port.
    config: Config,
    pub(super) client: ThisProcess<Arc<scan::Client>>,
    demo: Option<Simulator>,
}

/// Starts the simulator that `demo://` names, and points `config` at it.
fn start_demo(config: &mut Config) -> Result<Option<Simulator>> {
    let Some(pairs) = &config.demo else { return Ok(None) };
    let simulator = Simulator::start(Settings::from_pairs(pairs).map_err(Error::config)?)
        .map_err(|cause| Error::config(format!("The demo system cannot listen on 127.0.0.1: {cause}.")))?;
    let port = simulator.port().to_string();
    for (name, value) in
        [("ashost", "127.0.0.1"), ("sysnr", "00"), ("gwhost", "127.0.0.1"), ("gwserv", &port)]
    {
        config.set_parameter(name, value);
    }
    for (name, value) in [("client", DEMO_CLIENT), ("user", DEMO_USER), ("passwd", DEMO_PASSWORD)] {
        if config.parameter(name).is_none() {
            config.set_parameter(name, value);
        }
    }
    Ok(Some(simulator))
}

#[pymethods]
impl Client {
    #[new]
    fn new(
        py: Python<'_>,
        url: Option<String>,
        options: Pairs,
        environment: BTreeMap<String, String>,
    ) -> PyResult<Self> {
        detached(py, || {
            let config = Config::resolve(url.as_deref(), &options, &environment)?;
            let mut effective = config.clone();
            let demo = start_demo(&mut effective)?;
            Ok(Self { config, client: ThisProcess::new(Arc::new(scan::Client::new(effective)?)), demo })
        })
    }

    /// The URL and options that give the same client again, with the password.
    fn arguments(&self) -> (Option<String>, Pairs) {
        self.config.to_options()
    }

    /// Whether both send the same logon to the same system, whatever their options.
    fn logs_on_like(&self, other: &Self) -> bool {
        (&self.config.demo, &self.config.parameters) == (&other.config.demo, &other.config.parameters)
    }

    /// Why SAP refused a logon of this client, if it has.
    fn refusal(&self, py: Python<'_>) -> Option<PyErr> {
        py.detach(|| self.client.get().ok()?.pool().ok()?.refusal()).map(Into::into)
    }

    fn __str__(&self) -> String {
        self.config.to_string()
    }

    /// `log` is called while this waits, as it may for minutes during an outage.
    fn prepare(&self, py: Python<'_>, options: &Options, log: &Bound<'_, PyAny>) -> PyResult<Scan> {
        let (client, options) = (self.client.get()?.clone(), options.0.clone());
        attended(py, || log.call0().map(drop), move |stop| scan::Scan::prepare(&client, options, stop))
            .map(Scan::new)
    }

    /// A table's fields as JSON, and the schema in which they are read.
    fn describe(&self, py: Python<'_>, table: String) -> PyResult<(String, PySchema)> {
        let client = self.client.get()?.clone();
        let table = interruptible(py, move |stop| scan::describe(&client, &table, stop))?;
        let typed = |field: &Arc<Field>| Column { field: field.clone(), form: Form::Typed }.arrow_field();
        let schema = Schema::new(table.fields.iter().map(typed).collect::<Vec<_>>());
        Ok((json(&table.fields)?, PySchema::new(Arc::new(schema))))
    }

    /// SAP's one-letter key of the logon language.
    fn language(&self, py: Python<'_>) -> PyResult<String> {
        let client = self.client.get()?.clone();
        interruptible(py, move |stop| Ok(client.system(stop)?.language))
    }

    /// The findings, as JSON.
    fn check(&self, py: Python<'_>) -> PyResult<String> {
        let client = self.client.get()?.clone();
        let findings = interruptible(py, move |stop| scan::check(&client, stop))?;
        Ok(json(&findings)?)
    }

    /// The log records since the last call, as level and text.
    fn journal(&self) -> Vec<(u8, String)> {
        let records = self.client.get().map(|client| client.journal.take()).unwrap_or_default();
        records.into_iter().map(|(level, text)| (level as u8, text)).collect()
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        detached(py, || {
            self.client.get().iter().for_each(|client| client.close());
            self.demo.iter().filter_map(Simulator::system).for_each(|system| system.stop());
            Ok(())
        })
    }
}

/// Waits for the threads that are inside SAP's SDK, which crashes if the process exits under them.
#[pyfunction]
pub fn settle(py: Python<'_>) {
    py.detach(transport::settle);
}
