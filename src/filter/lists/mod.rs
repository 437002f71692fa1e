//! Lists of wanted values and tables of keys, which can be too long for one call.
//!
//! A list on key columns is cut into several calls (`list`). A list on other columns must not be cut, so SAP gets a
//! shorter condition that selects more rows (`superset`), and the client drops the extra ones (`residual`).

pub mod budget;
pub mod list;
pub mod residual;
pub mod superset;
