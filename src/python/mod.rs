//! The binding: arguments in, Arrow out. It holds no logic.

mod simulator;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<simulator::Simulator>()?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))
}
