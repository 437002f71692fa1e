//! Binds the comparison of two streams of rows.

use pyo3::prelude::*;
use pyo3_arrow::{PyRecordBatch, PySchema};

use super::process::detached;
use crate::compare::{self, Comparison, Side};
use crate::error::Error;
use crate::runtime::CancelToken;

#[pyclass(module = "erpl._core")]
pub struct Difference(Option<compare::Difference>);

fn finished() -> Error {
    Error::internal("a comparison was used after its end")
}

#[pymethods]
impl Difference {
    #[new]
    fn new(schema: PySchema) -> PyResult<Self> {
        Ok(Self(Some(compare::Difference::new(schema.into_inner(), usize::MAX)?)))
    }

    fn add(&mut self, py: Python<'_>, batch: PyRecordBatch, left: bool) -> PyResult<()> {
        let side = if left { Side::Left } else { Side::Right };
        detached(py, || self.0.as_mut().ok_or_else(finished)?.add(side, batch.as_ref()))
    }

    /// The rows that only the left has, and those that only the right has.
    fn finish(&mut self, py: Python<'_>) -> PyResult<[PyRecordBatch; 2]> {
        let difference = self.0.take().ok_or_else(finished)?;
        let Comparison { left, right } =
            detached(py, || difference.finish(usize::MAX, &CancelToken::default()))?;
        Ok([left, right].map(|side| PyRecordBatch::new(side.examples)))
    }
}
