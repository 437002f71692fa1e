//! ABAP's types and values, for functions whose interface is known only at run time.
//!
//! A [`Value`] lies in memory as it does in ABAP on a little-endian Unicode system, which is also how flat values
//! travel. So a table that arrives needs no conversion before its columns are read.

mod decfloat;
mod interface;
mod literal;
mod notation;
pub mod packed;
mod types;
mod value;

pub use decfloat::DecFloat;
pub use interface::{Direction, Interface, Parameter};
pub use literal::Literal;
pub use types::{Field, Kind, MAX_DEPTH, Placement, Scalar, Structure, TableType, Type};
pub use value::{Heap, MAX_VALUE_BYTES, Value, View};
