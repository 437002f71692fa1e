//! The simulator's binding. Structured arguments and results cross as JSON, and mistakes as `ValueError`.

use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3_arrow::{PyRecordBatch, PyTable};
use serde::Deserialize;
use serde_json::json;

use crate::runtime::Monitor;
use crate::simulator::data::{Class, Collation, Column, Definition};
use crate::simulator::{self, Call, ServerSettings, Settings, System, User};
use crate::wire::Secret;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TableArguments {
    name: String,
    description: String,
    kind: TableKind,
    cross_client: bool,
    replacement_object: String,
    access_control: String,
    collation: Collation,
    columns: Vec<ColumnArguments>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum TableKind {
    Table,
    View,
    Cds,
    Structure,
    Pool,
    Cluster(String, usize),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ColumnArguments {
    name: String,
    sap_type: String,
    key: bool,
    description: Option<String>,
    data_element: Option<String>,
    conversion_exit: Option<String>,
    lowercase: bool,
    reference: Option<(String, String)>,
}

impl TableArguments {
    fn definition(self) -> Result<Definition, String> {
        let Self {
            name,
            description,
            kind,
            cross_client,
            replacement_object,
            access_control,
            collation,
            columns,
        } = self;
        let columns = columns.into_iter().map(|given| {
            let column = Column::new(&given.name, &given.sap_type)
                .map_err(|reason| format!("Cannot add table {name}: {reason}."))?;
            Ok(Column {
                key: given.key,
                description: given.description.unwrap_or_default(),
                data_element: given.data_element.unwrap_or(column.data_element),
                conversion_exit: given.conversion_exit.unwrap_or_default(),
                lowercase: given.lowercase,
                reference: given.reference,
                ..column
            })
        });
        let columns = columns.collect::<Result<_, String>>()?;
        let class = match kind {
            TableKind::Table => Class::Transparent,
            TableKind::View => Class::View,
            TableKind::Cds => Class::Entity,
            TableKind::Pool => Class::Pool,
            TableKind::Structure => Class::Structure,
            TableKind::Cluster(physical, key_columns) => Class::Cluster { physical, key_columns },
        };
        Ok(Definition {
            name,
            description,
            class,
            columns,
            cross_client,
            replacement_object,
            access_control,
            collation,
        })
    }
}

fn invalid(reason: impl ToString) -> PyErr {
    PyValueError::new_err(reason.to_string())
}

#[pyclass(frozen, module = "erpl._core")]
pub struct Simulator(simulator::Simulator);

impl Simulator {
    /// Runs without the GIL, which a call's hook may be waiting for.
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        action: impl FnOnce(&Arc<System>) -> Result<T, String> + Send,
    ) -> PyResult<T> {
        let system = self
            .0
            .system()
            .ok_or_else(|| invalid("A simulator is controlled only by the process that started it."))?;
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
        simulator::Simulator::start(Settings::from_pairs(&options).map_err(invalid)?)
            .map(Self)
            .map_err(invalid)
    }

    #[getter]
    fn port(&self) -> u16 {
        self.0.port()
    }

    fn close(&self, py: Python<'_>) {
        if let Some(system) = self.0.system() {
            py.detach(|| system.stop());
            system.before_read.lock().take();
        }
    }

    fn change(&self, py: Python<'_>, name: &str, value: &str) -> PyResult<()> {
        self.with(py, |system| system.settings.lock().change(name, value))
    }

    fn counters(&self, py: Python<'_>) -> PyResult<String> {
        self.with(py, |system| Ok(json!(system.ledger.total()).to_string()))
    }

    fn calls(&self, py: Python<'_>) -> PyResult<String> {
        self.with(py, |system| Ok(json!(system.ledger.calls()).to_string()))
    }

    fn reset_counters(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |system| {
            system.ledger.reset();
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

    fn add_table(&self, py: Python<'_>, table: &str, rows: PyRecordBatch) -> PyResult<()> {
        let table: TableArguments = serde_json::from_str(table).map_err(invalid)?;
        self.with(py, |system| system.add_table(table.definition()?, rows.as_ref()))
    }

    fn upsert(&self, py: Python<'_>, table: &str, rows: PyRecordBatch) -> PyResult<()> {
        self.with(py, |system| system.upsert(table, rows.as_ref()))
    }

    fn delete(&self, py: Python<'_>, table: &str, client: &str, filter: &str) -> PyResult<()> {
        self.with(py, |system| system.delete(table, client, filter))
    }

    /// The hook gets the call as JSON, and must not raise.
    fn before_read(&self, py: Python<'_>, hook: Option<Py<PyAny>>) -> PyResult<()> {
        let hook = hook.map(|hook| {
            // One at a time, so that a hook that counts calls needs no lock of its own.
            let turn = Monitor::new(());
            Arc::new(move |call: &Call| {
                let _turn = turn.lock();
                Python::try_attach(|py| hook.call1(py, (json!(call).to_string(),)).is_ok());
            }) as _
        });
        self.with(py, |system| Ok(std::mem::replace(&mut *system.before_read.lock(), hook))).map(drop)
    }

    fn inject(&self, py: Python<'_>, injection: &str) -> PyResult<()> {
        let injection = serde_json::from_str(injection).map_err(invalid)?;
        self.with(py, |system| system.faults.inject(injection))
    }

    fn clear_faults(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |system| {
            system.faults.clear();
            Ok(())
        })
    }

    fn add_read_function(&self, py: Python<'_>, name: &str, generation: Option<&str>) -> PyResult<()> {
        self.with(py, |system| system.add_read_function(name, generation.map(str::parse).transpose()?))
    }

    fn add_user(
        &self,
        py: Python<'_>,
        client: &str,
        name: &str,
        password: &str,
        number_format: &str,
    ) -> PyResult<()> {
        self.with(py, |system| {
            User::new(client, name, password, number_format).map(|user| system.add_user(user))
        })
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
        let settings = ServerSettings { port: 0, work_processes, speed, groups };
        self.with(py, |system| {
            Ok(system.add_server(settings).map_err(|error| error.to_string())?.name.clone())
        })
    }

    fn add_message_server(&self, py: Python<'_>, group: String) -> PyResult<u16> {
        self.with(py, |system| system.add_message_server(group).map_err(|error| error.to_string()))
    }

    fn add_router(&self, py: Python<'_>, password: &str) -> PyResult<u16> {
        self.with(py, |system| system.add_router(Secret::new(password)).map_err(|error| error.to_string()))
    }

    fn visits(&self, py: Python<'_>, port: u16) -> PyResult<Option<u32>> {
        self.with(py, |system| Ok(system.visits(port)))
    }

    fn stop_server(&self, py: Python<'_>, name: &str) -> PyResult<()> {
        self.with(py, |system| {
            let server = system.servers().into_iter().find(|server| server.name == name);
            server.map(|server| server.stop()).ok_or_else(|| format!("The simulator has no server {name:?}."))
        })
    }

    fn servers(&self, py: Python<'_>) -> PyResult<String> {
        self.with(py, |system| {
            let servers = system.servers().into_iter().map(|server| {
                let counters = system.ledger.of_server(server.number);
                json!({"name": server.name, "port": server.port, "stopped": server.is_stopped(), "counters": counters})
            });
            Ok(servers.collect::<serde_json::Value>().to_string())
        })
    }
}
