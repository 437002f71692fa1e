//! The simulator's binding. Dataclasses come in, dicts go out, and every mistake is a `ValueError`.

use std::collections::BTreeMap;
use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3_arrow::{PyRecordBatch, PyTable};

use super::simulated_function::custom_function;
use crate::simulator::{
    self, Call, Counters, Injection, NewTable, Proof, ReadHook, ReplyHook, RowCounts, ServerConfig,
    ServerInfo, SimulatorConfig, System, TextKey, TextLines, User, WebSocketConfig,
};
use crate::tls;
use crate::wire::Secret;

fn invalid(reason: impl ToString) -> PyErr {
    PyValueError::new_err(reason.to_string())
}

/// Turns the `TypeError` for a dataclass with a field of the wrong type into a `ValueError`. PyO3 names the field in
/// the error and the reason in its cause, so the message holds the whole chain.
fn invalid_field(py: Python<'_>, error: PyErr) -> PyErr {
    let chain = std::iter::successors(Some(error), |error| error.cause(py));
    invalid(chain.map(|error| error.value(py).to_string()).collect::<Vec<_>>().join(": "))
}

#[pyclass(frozen, module = "erpl._core")]
pub struct Simulator(simulator::Simulator);

impl Simulator {
    /// Runs `action` without the GIL, which the read hook of a running call may be waiting for.
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        action: impl FnOnce(&System) -> Result<T, String> + Send,
    ) -> PyResult<T> {
        let system = self.0.system().map_err(invalid)?;
        py.detach(|| action(system)).map_err(invalid)
    }
}

#[pymethods]
impl Simulator {
    #[classattr]
    const LOGON: (&'static str, &'static str, &'static str) =
        (simulator::DEMO_USER, simulator::DEMO_PASSWORD, simulator::DEMO_CLIENT);

    #[new]
    fn new(options: Vec<(String, String)>) -> PyResult<Self> {
        simulator::Simulator::start(SimulatorConfig::from_pairs(&options).map_err(invalid)?)
            .map(Self)
            .map_err(invalid)
    }

    #[getter]
    fn port(&self) -> u16 {
        self.0.port()
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| self.0.stop());
        if let Ok(system) = self.0.system() {
            system.replace_read_hook(None);
            drop(system.reply_hook.lock().take());
            system.functions.remove_custom();
        }
    }

    fn change(&self, py: Python<'_>, name: &str, value: &str) -> PyResult<()> {
        self.with(py, |system| system.config.lock().change(name, value))
    }

    fn counters(&self, py: Python<'_>) -> PyResult<Counters> {
        self.with(py, |system| Ok(system.statistics.total()))
    }

    fn calls(&self, py: Python<'_>) -> PyResult<Vec<Call>> {
        self.with(py, |system| Ok(system.statistics.calls()))
    }

    fn reset_counters(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |system| {
            system.statistics.reset();
            Ok(())
        })
    }

    fn rows(
        &self,
        py: Python<'_>,
        table: &str,
        columns: Option<Vec<String>>,
        client: &str,
        limit: usize,
    ) -> PyResult<PyTable> {
        let batches = self.with(py, |system| system.rows(table, columns.as_deref(), client, limit))?;
        let schema = batches[0].schema();
        PyTable::try_new(batches, schema)
    }

    fn add_table(&self, py: Python<'_>, table: &Bound<'_, PyAny>, rows: PyRecordBatch) -> PyResult<()> {
        let table: NewTable = table.extract().map_err(|error| invalid_field(py, error))?;
        self.with(py, |system| system.add_table(table.into_definition()?, rows.as_ref()))
    }

    fn upsert(&self, py: Python<'_>, table: &str, rows: PyRecordBatch) -> PyResult<()> {
        self.with(py, |system| system.upsert(table, rows.as_ref()))
    }

    fn delete(&self, py: Python<'_>, table: &str, client: &str, filter: &str) -> PyResult<()> {
        self.with(py, |system| system.delete(table, client, filter))
    }

    fn pass_day(&self, py: Python<'_>) -> PyResult<BTreeMap<&'static str, RowCounts>> {
        self.with(py, System::pass_day)
    }

    /// The hook gets the call as a dict, and must not raise.
    fn before_read(&self, py: Python<'_>, hook: Option<Py<PyAny>>) -> PyResult<()> {
        let hook = hook.map(|hook| {
            ReadHook::new(move |call| {
                Python::try_attach(|py| hook.call1(py, (call.clone(),)).is_ok());
            })
        });
        // The previous hook holds a Python object, so it is dropped here, with the GIL.
        self.with(py, |system| Ok(system.replace_read_hook(hook))).map(drop)
    }

    /// The hook gets a request and its reply, returns the reply to send, and must not raise.
    fn change_replies(&self, py: Python<'_>, hook: Option<Py<PyAny>>) -> PyResult<()> {
        let hook = hook.map(|hook| -> ReplyHook {
            Arc::new(move |request, reply| {
                let call = |py: Python<'_>| hook.call1(py, (request, reply))?.extract(py);
                Python::try_attach(call).and_then(Result::ok).unwrap_or_default()
            })
        });
        self.with(py, |system| Ok(std::mem::replace(&mut *system.reply_hook.lock(), hook))).map(drop)
    }

    fn inject(&self, py: Python<'_>, injection: &Bound<'_, PyAny>) -> PyResult<()> {
        let injection: Injection = injection.extract().map_err(|error| invalid_field(py, error))?;
        self.with(py, |system| system.faults.inject(injection))
    }

    fn clear_faults(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |system| {
            system.faults.clear();
            Ok(())
        })
    }

    fn add_read_function(&self, py: Python<'_>, name: &str, generation: Option<&str>) -> PyResult<()> {
        self.with(py, |system| system.functions.add_copy(name, generation.map(str::parse).transpose()?))
    }

    fn add_function(
        &self,
        py: Python<'_>,
        name: &str,
        parameters: Vec<(String, String, Bound<'_, PyAny>)>,
        optional: Vec<String>,
        code: Py<PyAny>,
    ) -> PyResult<()> {
        let function = custom_function(name, parameters, &optional, code)?;
        self.with(py, |system| {
            system.functions.add(function);
            Ok(())
        })
    }

    fn add_texts(&self, py: Python<'_>, texts: Vec<(TextKey, TextLines)>) -> PyResult<()> {
        self.with(py, |system| system.add_texts(texts))
    }

    fn add_user(
        &self,
        py: Python<'_>,
        client: &str,
        name: &str,
        password: &str,
        number_format: &str,
        other_logons: (Option<String>, Option<String>, Option<String>),
    ) -> PyResult<()> {
        let (alias, snc_name, cert_file) = other_logons;
        self.with(py, |system| {
            let mut user = User::new(client, name, password, number_format)?;
            let certificates = cert_file.map(|path| tls::certificates("cert_file", &path)).transpose()?;
            user.alias = alias.map(|alias| alias.to_uppercase());
            user.proofs.extend(snc_name.map(Proof::SncName));
            user.proofs.extend(certificates.map(|chain| Proof::Certificate(chain[0].to_vec())));
            system.add_user(user);
            Ok(())
        })
    }

    fn add_websocket(
        &self,
        py: Python<'_>,
        port: u16,
        tls: bool,
        cert_file: Option<String>,
        key_file: Option<String>,
        allowed: Option<Vec<String>>,
    ) -> PyResult<(u16, Option<String>)> {
        py.detach(|| self.0.add_websocket(WebSocketConfig { port, tls, cert_file, key_file, allowed }))
            .map_err(invalid)
    }

    fn add_snc(&self, py: Python<'_>, library: &str, name: &str, least: u16) -> PyResult<()> {
        self.with(py, |system| system.add_snc(library, name, least))
    }

    fn add_snc_ports(&self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| self.0.add_snc_ports()).map_err(invalid)
    }

    fn deny(&self, py: Python<'_>, user: &str, functions: Vec<String>, tables: Vec<String>) -> PyResult<()> {
        self.with(py, |system| system.users.deny(user, &functions, &tables))
    }

    fn add_server(
        &self,
        py: Python<'_>,
        work_processes: usize,
        speed: f64,
        groups: Vec<String>,
    ) -> PyResult<String> {
        let config = ServerConfig { port: 0, work_processes, speed, groups };
        Ok(py.detach(|| self.0.add_server(config)).map_err(invalid)?.name.clone())
    }

    fn add_message_server(&self, py: Python<'_>, group: String) -> PyResult<u16> {
        py.detach(|| self.0.add_message_server(group)).map_err(invalid)
    }

    fn add_router(&self, py: Python<'_>, password: &str) -> PyResult<u16> {
        py.detach(|| self.0.add_router(Secret::new(password))).map_err(invalid)
    }

    fn visits(&self, py: Python<'_>, port: u16) -> PyResult<Option<u32>> {
        self.with(py, |system| Ok(system.accepted_connections(port)))
    }

    fn stop_server(&self, py: Python<'_>, name: &str) -> PyResult<()> {
        self.with(py, |system| system.stop_server(name))
    }

    fn servers(&self, py: Python<'_>) -> PyResult<Vec<ServerInfo>> {
        self.with(py, |system| Ok(system.server_infos()))
    }
}
