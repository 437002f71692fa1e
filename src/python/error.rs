//! One error type into the package's exception classes.

use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::{Error, Kind};

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let class = match error.kind {
            Kind::Config => "ConfigError",
            Kind::Logon => "LogonError",
            Kind::Authorization => "AuthorizationError",
            Kind::TableNotFound => "TableNotFoundError",
            Kind::ColumnNotFound => "ColumnNotFoundError",
            Kind::Filter => "FilterError",
            Kind::Data => "DataError",
            Kind::Server => "ServerError",
            Kind::Communication => "CommunicationError",
            Kind::Storage | Kind::Extract => "ExtractError",
            Kind::Cancelled | Kind::Internal => "Error",
        };
        let raise = |py: Python<'_>| -> PyResult<PyErr> {
            let details = *error.details;
            let keywords = PyDict::new(py);
            keywords.set_item("sap_key", details.sap_key)?;
            keywords.set_item("sap_message", details.sap_message)?;
            keywords.set_item("table", details.table)?;
            keywords.set_item("column", details.column)?;
            keywords.set_item("key", Some(details.key).filter(|key| !key.is_empty()))?;
            keywords.set_item("raw", details.raw)?;
            if matches!(error.kind, Kind::Storage | Kind::Extract) {
                keywords.set_item("retryable", error.kind == Kind::Storage)?;
            }
            let exception =
                py.import("erpl._errors")?.getattr(class)?.call((error.message,), Some(&keywords))?;
            if details.is_transient {
                exception.setattr("retryable", true)?;
            }
            Ok(PyErr::from_value(exception))
        };
        Python::attach(|py| raise(py).unwrap_or_else(|failure| failure))
    }
}
