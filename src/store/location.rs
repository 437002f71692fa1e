//! Where a store lies, and how to be let in. The Python package has merged the caller's options with the
//! environment, so nothing here reads a variable.

use std::collections::HashMap;

use super::credentials::CredentialSource;

/// A local folder, or the URL of a folder in an object store. It has no `Debug`, since it holds secrets.
#[derive(Clone, Default)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct Location {
    /// Safe to print.
    pub path: String,
    /// `object_store`'s settings, with `max_retries` and `retry_timeout`.
    pub options: HashMap<String, String>,
    /// The texts that no error may show.
    pub secrets: Vec<String>,
    /// Gives the credentials, if `options` do not say how to get them.
    pub credentials: Option<CredentialSource>,
}

impl Location {
    pub fn new(path: &str) -> Self {
        Self { path: path.to_owned(), ..Self::default() }
    }
}
