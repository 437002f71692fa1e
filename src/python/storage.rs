//! Binds what the package needs to make a [`crate::store::Location`], and calls it back for credentials.

use std::sync::Arc;

use pyo3::prelude::*;

use crate::error::Error;
use crate::store::{self, Address, CredentialSource, Redactor, Scheme};

impl FromPyObject<'_, '_> for CredentialSource {
    type Error = PyErr;

    /// Takes an object whose method `current` returns a credential, or raises an error that is safe to print.
    fn extract(source: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let source = source.to_owned().unbind();
        let current = move |py: Python<'_>| {
            source.call_method0(py, "current").and_then(|it| it.extract(py)).map_err(|error: PyErr| {
                let retryable = error.value(py).getattr("retryable").and_then(|it| it.is_truthy());
                Error::storage(error.value(py).to_string()).retryable(retryable.unwrap_or(false))
            })
        };
        Ok(Self(Arc::new(move || Python::try_attach(&current).unwrap_or_else(|| Err(Error::cancelled())))))
    }
}

/// The scheme, the bucket, Azure's account with its domain, and the prefix.
type AddressFields = (&'static str, String, Option<(String, String)>, String);

/// `None` for a local folder.
#[pyfunction]
pub fn storage_address(path: &str) -> PyResult<Option<AddressFields>> {
    Ok(Address::parse(path)?.map(|it| (it.scheme.name(), it.bucket, it.account, it.prefix)))
}

#[pyfunction]
pub fn storage_option_name(scheme: &str, name: &str) -> PyResult<Option<String>> {
    Ok(store::option_name(Scheme::parse(scheme)?, name))
}

#[pyfunction]
pub fn is_storage_endpoint(text: &str) -> bool {
    store::is_endpoint(text)
}

#[pyfunction]
pub fn redact(text: &str, secrets: Vec<String>) -> String {
    Redactor::new(&secrets).redact(text)
}
