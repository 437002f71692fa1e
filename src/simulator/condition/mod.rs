//! The dynamic WHERE clause of a read: its grammar and literals, SAP's check for injected SQL, and the search for
//! the rows that match.

mod dialect;
mod literal;
mod parser;
pub mod screen;
mod select;
mod tokens;
mod tree;

pub use dialect::{Dialect, Rejection};
pub use parser::{parse, with_access_control};
pub use select::select;
pub use tree::Condition;
