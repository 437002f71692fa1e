//! The multiset comparison.

use pyo3::prelude::*;
use pyo3_arrow::{PyRecordBatch, PySchema};

use super::process::detached;
use crate::compare;
use crate::error::Error;

fn refused(cause: arrow_schema::ArrowError) -> Error {
    Error::config(format!(
        "These tables cannot be compared: {cause}. Cast the column to a plain type, or leave it out."
    ))
}

#[pyclass(module = "erpl._core")]
pub struct Difference(compare::Difference);

#[pymethods]
impl Difference {
    #[new]
    fn new(schema: PySchema) -> PyResult<Self> {
        Ok(Self(compare::Difference::new(schema.into_inner()).map_err(refused)?))
    }

    fn add(&mut self, py: Python<'_>, batch: PyRecordBatch, left: bool) -> PyResult<()> {
        detached(py, || self.0.add(batch.as_ref(), left).map_err(refused))
    }

    fn only(&self, py: Python<'_>, left: bool) -> PyResult<PyRecordBatch> {
        detached(py, || self.0.only(left).map_err(refused)).map(PyRecordBatch::new)
    }
}
