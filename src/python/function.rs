//! Calls of any function module. A call's outcome crosses as a pair: its dict or its exception, and its warnings.

use std::sync::Arc;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3_arrow::PyTable;

use super::client::Client;
use super::process::{ThisProcess, detached, interruptible_with};
use super::values::Converter;
use crate::error::{Error, Result};
use crate::function::{
    self, CallOptions, DescribedField, ManyOptions, ManyStats, Outcome, Ran, TextSelection,
};
use crate::runtime::CancelToken;

type Returned<'py> = (Bound<'py, PyAny>, Vec<String>);

#[derive(FromPyObject)]
pub struct Keywords {
    skip: Vec<String>,
    arrow: bool,
    check: bool,
    invalid_as_null: bool,
    timeout: Option<Duration>,
    idempotent: bool,
}

impl From<Keywords> for CallOptions {
    fn from(Keywords { skip, arrow, check, invalid_as_null, timeout, idempotent }: Keywords) -> Self {
        Self { skip, arrow, check, invalid_as_null, timeout, idempotent }
    }
}

fn as_flag(ran: Ran) -> Option<bool> {
    (ran != Ran::Maybe).then_some(ran == Ran::Yes)
}

fn returned<'py>(py: Python<'py>, outcome: &Outcome) -> PyResult<Returned<'py>> {
    let mut converter = Converter::new(py)?;
    let failed = match outcome {
        Ok(outputs) => return Ok((converter.outputs(&outputs.values)?.into_any(), outputs.warnings.clone())),
        Err(failed) => failed,
    };
    let exception = PyErr::from(failed.error.clone()).into_value(py).into_bound(py).into_any();
    exception.setattr("ran", as_flag(failed.ran))?;
    exception
        .setattr("result", failed.result.as_ref().map(|it| converter.outputs(&it.values)).transpose()?)?;
    if let Some(fault) =
        failed.fault.as_ref().filter(|fault| !fault.class.is_empty() || !fault.severity.is_empty())
    {
        exception.setattr("message_type", &fault.severity)?;
        exception.setattr("message_class", &fault.class)?;
        exception.setattr("message_number", &fault.number)?;
        exception.setattr("message_variables", <(_, _, _, _)>::from(fault.variables.each_ref()))?;
    }
    Ok((exception, Vec::new()))
}

/// Runs `work` so that Ctrl-C ends it, while `log` passes the log records on.
fn run<T: Send + 'static>(
    log: &Bound<'_, PyAny>,
    work: impl FnOnce(&CancelToken) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    interruptible_with(log.py(), || log.call0().map(drop), work)
}

#[pyfunction]
pub fn describe_function(
    client: &Client,
    name: String,
    fields: bool,
    log: &Bound<'_, PyAny>,
) -> PyResult<Vec<DescribedField>> {
    let client = client.core()?;
    run(log, move |cancel| Ok(function::list_fields(&*function::describe(&client, &name, cancel)?, fields)))
}

#[pyfunction]
pub fn call<'py>(
    client: &Client,
    name: String,
    parameters: &Bound<'py, PyDict>,
    keywords: Keywords,
    log: &Bound<'py, PyAny>,
) -> PyResult<Returned<'py>> {
    let (client, inputs) = (client.core()?, Converter::new(log.py())?.inputs(parameters)?);
    returned(
        log.py(),
        &run(log, move |cancel| Ok(function::call(&client, &name, &inputs, &keywords.into(), cancel)))?,
    )
}

#[derive(FromPyObject)]
pub struct Texts {
    object: String,
    names: Option<Vec<String>>,
    ids: Option<Vec<String>>,
    languages: Option<Vec<String>>,
    partitions: Option<String>,
}

#[pyfunction]
pub fn read_texts(client: &Client, texts: Texts, log: &Bound<'_, PyAny>) -> PyResult<PyTable> {
    let (client, Texts { object, names, ids, languages, partitions }) = (client.core()?, texts);
    let selection = TextSelection {
        object,
        names,
        ids,
        languages,
        partitions: partitions.map(|it| it.parse()).transpose()?,
    };
    let batches = run(log, move |cancel| function::read_long_texts(&client, &selection, cancel))?;
    let schema = batches[0].schema();
    PyTable::try_new(batches, schema)
}

#[pyclass(frozen, module = "erpl._core")]
pub struct Session(ThisProcess<Arc<function::Session>>);

#[pymethods]
impl Session {
    #[new]
    fn new(client: &Client) -> PyResult<Self> {
        Ok(Self(ThisProcess::new(Arc::new(function::Session::new(client.core()?)))))
    }

    fn has_connection(&self) -> PyResult<bool> {
        Ok(self.0.get()?.has_connection())
    }

    fn call<'py>(
        &self,
        name: String,
        parameters: &Bound<'py, PyDict>,
        keywords: Keywords,
        log: &Bound<'py, PyAny>,
    ) -> PyResult<Returned<'py>> {
        let (session, thread) = (self.0.get()?.clone(), std::thread::current().id());
        let inputs = Converter::new(log.py())?.inputs(parameters)?;
        returned(
            log.py(),
            &run(log, move |cancel| Ok(session.call(&name, &inputs, &keywords.into(), thread, cancel)))?,
        )
    }

    fn end_transaction<'py>(&self, commit: bool, log: &Bound<'py, PyAny>) -> PyResult<Returned<'py>> {
        let (session, thread) = (self.0.get()?.clone(), std::thread::current().id());
        let end = if commit { function::Session::commit } else { function::Session::rollback };
        returned(log.py(), &run(log, move |cancel| Ok(end(&session, thread, cancel)))?)
    }

    /// In the child of a fork it does nothing.
    fn close(&self, log: &Bound<'_, PyAny>) -> PyResult<()> {
        let Ok(session) = self.0.get().cloned() else { return Ok(()) };
        run(log, move |cancel| {
            session.close(cancel);
            Ok(())
        })
    }
}

#[pyclass(frozen, module = "erpl._core")]
pub struct ManyCalls(ThisProcess<function::ManyCalls>);

#[pymethods]
impl ManyCalls {
    #[new]
    fn new(
        client: &Client,
        name: String,
        keywords: Keywords,
        partitions: Option<String>,
        has_weights: bool,
        commit: bool,
        log: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let (client, partitions) = (client.core()?, partitions.map(|text| text.parse()).transpose()?);
        let options = ManyOptions { call: keywords.into(), partitions, has_weights, commit };
        Ok(Self(ThisProcess::new(run(log, move |cancel| {
            function::ManyCalls::new(client, &name, options, cancel)
        })?)))
    }

    fn function(&self) -> PyResult<&str> {
        Ok(self.0.get()?.function())
    }

    fn has_room(&self) -> PyResult<bool> {
        Ok(self.0.get()?.has_room())
    }

    fn push(&self, parameters: &Bound<'_, PyDict>, weight: f64) -> PyResult<()> {
        let inputs = Converter::new(parameters.py())?.inputs(parameters)?;
        detached(parameters.py(), || self.0.get()?.push(Ok(inputs), weight))
    }

    /// Takes the place of a call that is not valid.
    fn refuse(&self, message: &str) -> PyResult<()> {
        Ok(self.0.get()?.push(Err(Error::config(message)), 0.0)?)
    }

    fn poll<'py>(&self, py: Python<'py>, index: usize) -> PyResult<Option<Returned<'py>>> {
        detached(py, || Ok(self.0.get()?.poll(index)))?.map(|outcome| returned(py, &outcome)).transpose()
    }

    fn stop(&self, cancel: bool) -> PyResult<()> {
        self.0.get()?.stop(cancel);
        Ok(())
    }

    fn is_idle(&self, py: Python<'_>) -> PyResult<bool> {
        detached(py, || Ok(self.0.get()?.is_idle()))
    }

    fn taken(&self) -> PyResult<usize> {
        Ok(self.0.get()?.taken())
    }

    fn ran(&self) -> PyResult<Vec<Option<bool>>> {
        Ok(self.0.get()?.ran().into_iter().map(as_flag).collect())
    }

    fn stats(&self) -> PyResult<ManyStats> {
        Ok(self.0.get()?.stats())
    }
}
