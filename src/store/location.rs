//! Where a store lies.

/// A local folder, or the URL of a folder in an object store.
#[derive(Clone)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct Location {
    pub path: String,
}

impl Location {
    pub fn new(path: &str) -> Self {
        Self { path: path.to_owned() }
    }
}
