//! The dynamic WHERE clause: its grammar, its literals, the screen in front of it, and the rows it selects.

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
