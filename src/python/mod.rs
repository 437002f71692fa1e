//! The binding, `erpl._core`: typed arguments in, Arrow and plain dicts out. It converts, and holds no logic.
//! `python/erpl/_core.pyi` declares it for mypy.

mod arguments;
mod client;
mod compare;
mod error;
mod extract;
mod function;
mod job;
mod process;
mod scan;
mod simulated_function;
mod simulator;
mod storage;
mod sync;
mod values;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<client::Client>()?;
    module.add_class::<arguments::Options>()?;
    module.add_class::<scan::Scan>()?;
    module.add_class::<scan::Run>()?;
    module.add_class::<function::Session>()?;
    module.add_class::<function::ManyCalls>()?;
    module.add_function(wrap_pyfunction!(function::call, module)?)?;
    module.add_function(wrap_pyfunction!(function::describe_function, module)?)?;
    module.add_function(wrap_pyfunction!(function::read_texts, module)?)?;
    module.add_class::<compare::Difference>()?;
    module.add_class::<job::AnyJob>()?;
    module.add_function(wrap_pyfunction!(extract::start_extract, module)?)?;
    module.add_function(wrap_pyfunction!(sync::start_sync, module)?)?;
    module.add_class::<sync::CopySpec>()?;
    module.add_class::<extract::TableSpec>()?;
    module.add_class::<extract::CurrentRows>()?;
    module.add_function(wrap_pyfunction!(extract::parse_duration, module)?)?;
    module.add_function(wrap_pyfunction!(extract::verify, module)?)?;
    module.add_function(wrap_pyfunction!(storage::storage_address, module)?)?;
    module.add_function(wrap_pyfunction!(storage::storage_option_name, module)?)?;
    module.add_function(wrap_pyfunction!(storage::is_storage_endpoint, module)?)?;
    module.add_function(wrap_pyfunction!(storage::redact, module)?)?;
    module.add_class::<simulator::Simulator>()?;
    module.add_function(wrap_pyfunction!(client::wait_for_sdk_threads, module)?)?;
    module.add_function(wrap_pyfunction!(client::is_connection_keyword, module)?)?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))
}
