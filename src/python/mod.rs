//! The binding: arguments in, Arrow out. It holds no logic. Structured arguments and results cross as JSON.

mod client;
mod compare;
mod error;
mod extract;
mod process;
mod scan;
mod simulator;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<client::Client>()?;
    module.add_class::<scan::Options>()?;
    module.add_class::<scan::Scan>()?;
    module.add_class::<scan::Run>()?;
    module.add_class::<compare::Difference>()?;
    module.add_class::<extract::Extract>()?;
    module.add_class::<extract::TableSpec>()?;
    module.add_class::<extract::CurrentRows>()?;
    module.add_function(wrap_pyfunction!(extract::parse_duration, module)?)?;
    module.add_function(wrap_pyfunction!(extract::verify, module)?)?;
    module.add_class::<simulator::Simulator>()?;
    module.add_function(wrap_pyfunction!(client::settle, module)?)?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))
}
