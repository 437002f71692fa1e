//! Turns the core's error into the package's exception.

use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::Error;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let raise = |py: Python<'_>| -> PyResult<PyErr> {
            let details = *error.details;
            let keywords = PyDict::new(py);
            keywords.set_item("sap_key", details.sap_key)?;
            keywords.set_item("sap_message", details.sap_message)?;
            keywords.set_item("table", details.table)?;
            keywords.set_item("column", details.column)?;
            keywords.set_item("key", Some(details.key).filter(|key| !key.is_empty()))?;
            keywords.set_item("raw", details.raw)?;
            let class = py.import("erpl._errors")?.getattr(error.kind.class_name())?;
            let exception = class.call((error.message,), Some(&keywords))?;
            if let Some(retryable) = details.retryable {
                exception.setattr("retryable", retryable)?;
            }
            Ok(PyErr::from_value(exception))
        };
        Python::attach(|py| raise(py).unwrap_or_else(|failure| failure))
    }
}
